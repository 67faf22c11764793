"""A term's curve beside the null model of the others: a penalised spline, on the link scale."""

from dataclasses import replace

import numpy as np

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._base.bases import hats, products, ranks
from .._design import Term
from .._design.responses import profiled
from .._null.lines import lines
from .._null.null_model import most_relevant
from .._null.partial import OWN_BLOCKS, Nuisance, fit_beside, own_basis
from .._null.precision import relative_variances
from .._null.reference import Reference
from .._null.sample import Sample
from .bands import Curve
from .curve_basis import CurveBasis
from .groups import Groups

TINY = 1e-75
KNOTS, FEWEST_KNOTS, ROWS_FOR_A_KNOT = 16, 4, 6
# The curve is the roughest whose -2 log REML is near the best. REML's own choice is often a line
# where the truth bends a little, and rounds off a kink; its band then misses the truth. "Near" is
# from the first to the second, as the best one's lead over a line grows from 0 to the third.
NEAR, CLEARLY_BENT = (1.5, 3.0), 6.0
SMOOTHING = np.exp(np.linspace(-16, 8, 193))  # times the information on the smoothest column
SMOOTHEST = 4  # columns, whose noise stands for that of all
VARIANCE_KNOTS, VARIANCE_PRIOR = 6, 4.0  # of the noise's trend along x; rows that pull it to even


def n_knots(sample: Sample, term: Term, n_curves: int) -> int:
    asked = max(sample.design.covariates[f].written.k or 0 for f in term.covariates)
    room = sample.design.n_rows // (ROWS_FOR_A_KNOT * n_curves)
    return max(FEWEST_KNOTS, min(max(KNOTS, asked), room))


def basis_of(sample: Sample, term: Term, by: Term | None) -> CurveBasis:
    return CurveBasis.of(term, n_knots(sample, term, len(Groups.of(sample.design, by).labels)))


def curve(sample: Sample, term: Term, by: Term | None, basis: CurveBasis | None = None) -> Curve:
    design, groups = sample.design, Groups.of(sample.design, by)
    within, terms = groups.indicators, (term, by) if by else (term,)
    basis = basis or basis_of(sample, term, by)
    rotation, penalty = basis.rotated(term.values)
    groups.check_size(design, term, int((penalty == 0).sum()), len(penalty))

    # Each group has its own curve, and all but the first a constant.
    middle = basis(term.values).mean(axis=0)
    shapes = (basis(term.values) - middle) @ rotation
    blocks = np.repeat(np.arange(len(within)), len(penalty))
    own = own_basis(products(within, shapes.T).T, np.tile(penalty, len(within)), blocks)
    gaps = own_basis(within[1:].T)
    if by and by.position in design.absorbed:  # so are the gaps
        gaps = own_basis(within[:0].T)
    elif by and by.can_curve:  # it has an effect within its thirds too
        of_by = CurveBasis.of(by, n_knots(sample, by, 2))
        turn, roughness = of_by.rotated(by.values)
        gaps = gaps.plus(own_basis(of_by(by.values) @ turn, roughness, len(within)))

    def expected(x: list[Array]) -> Array:
        return groups.apart(np.vstack([x[0], np.hypot(1, x[0])]) if term.can_curve else x[0])

    key = sample.key.child("curve", *(each.position for each in terms))
    nuisance = fit_beside(sample, terms, own.plus(gaps), key, expected)
    fit, reference, prior = rough_fit(nuisance, term, within)

    # To each group's coefficients of `basis`, where a constant is the same for every spline.
    constant = 1.0 * (np.arange(len(rotation)) < len(basis.knots))
    heights = within @ gaps.matrix / within.sum(axis=1, keepdims=True)
    to_curves = np.hstack(
        [
            np.zeros((len(within) * len(rotation), 1)),
            np.kron(np.eye(len(within)), rotation - np.outer(constant, middle @ rotation)),
            np.kron(heights, constant[:, None]),
        ]
    )
    means = (within @ basis(term.values)).ravel() / design.n_rows
    to_curves -= np.outer(np.tile(constant, len(within)), means @ to_curves)

    to_errors = to_curves @ fit.inverse
    influence = (fit.matrix @ to_errors.T).T
    scaled = influence * np.sqrt(_variances(sample, reference, term, within))
    df = [
        reference.degrees_of_freedom(at @ part)
        for at in (basis(basis.places, derivative) for derivative in (False, True))
        for part in np.split(scaled, len(within))
    ]
    is_estimable = lines(sample, (term,)).is_estimable
    return Curve(
        basis,
        design.response.sign * to_curves @ fit.coefficients * (1 if is_estimable else np.nan),
        reference.sandwich(influence),
        reference.pooled(scaled),
        (to_errors * prior) @ to_errors.T,
        np.array(df) * (np.nan if any(map(design.is_unreplicated, terms)) else 1),
        np.array([design.response.sign * fit.residuals, fit.weights], np.float32),
    )


def rough_fit(
    nuisance: Nuisance, term: Term, within: Array
) -> tuple[AdditiveFit, Reference, Array]:
    """The fit, its noise, and the variance of the penalty's pull on each coefficient."""
    sample = nuisance.sample
    basis, response = nuisance.local(sample.response, nuisance.projection(sample.response))
    fit = basis.fit(response)
    penalty, dispersions = undersmoothed(
        sample, term, within, basis, nuisance.reference(response, fit), fit
    )
    fit = replace(basis, penalty=penalty).fit_as_penalised(response)
    return fit, nuisance.reference(response, fit), fit.penalty * dispersions


def undersmoothed(
    sample: Sample, term: Term, within: Array, basis: Basis, reference: Reference, fit: AdditiveFit
) -> tuple[Array, Array]:
    """Each column's penalty, which for the term's own is below REML's; and the dispersion."""
    variances = _variances(sample, reference, term, within)
    penalty, mean = fit.penalty * (basis.penalty > 0), fit.matrix[:, 1:2].T
    dispersions = np.full(len(penalty), _dispersion(mean, fit, reference, variances))
    for block in np.unique(basis.block[(basis.penalty > 0) & (basis.block >= OWN_BLOCKS)]):
        own = (basis.block == block) & (basis.penalty > 0)
        smoothing, dispersions[own] = _smoothing(basis, fit, own, reference, variances)
        penalty[own] = smoothing * basis.penalty[own]
    return penalty, dispersions


def _dispersion(
    directions: Array, fit: AdditiveFit, reference: Reference, variances: Array
) -> float:
    """Along these."""
    noise = np.diag(reference.pooled(directions * np.sqrt(variances)))
    information = directions * profiled(directions, fit.profiling) @ fit.weights + TINY**4
    return max(float(np.mean(noise / information)), TINY)


def _smoothing(
    basis: Basis, fit: AdditiveFit, own: Array, reference: Reference, variances: Array
) -> tuple[float, float]:
    """For the `own` columns, given the rest; and the dispersion along them."""
    places, scales = np.flatnonzero(own), np.sqrt(basis.penalty[own])
    columns = fit.matrix[:, places] / scales

    def weighted(functions: Array) -> Array:
        return fit.weights * profiled(functions, fit.profiling)

    # What the rest leave of them, by the inverse of a partitioned matrix.
    weights = np.linalg.solve(fit.inverse[np.ix_(places, places)], fit.inverse[places]).T
    left = fit.matrix @ (weights / scales)
    sizes, axes = np.linalg.eigh(weighted(left.T) @ columns)
    sizes, directions = np.maximum(sizes, 1e-12 * sizes[-1]) + TINY, (left @ axes).T
    (fitted,) = weighted((fit.matrix @ fit.coefficients)[None])
    scores = directions @ (fit.weights * fit.residuals + fitted)
    dispersion = _dispersion(directions[-SMOOTHEST:], fit, reference, variances)
    candidates = SMOOTHING[:, None] * sizes[-1]
    criterion = np.log1p(sizes / candidates) - scores**2 / (sizes + candidates) / dispersion
    criterion = criterion.sum(axis=1)
    near = np.interp(criterion[-1] - criterion.min(), (0, CLEARLY_BENT), NEAR)
    return candidates[np.argmax(criterion <= criterion.min() + near), 0], dispersion


def _variances(sample: Sample, reference: Reference, term: Term, within: Array) -> Array:
    """Each row's, as a multiple of the pooled one: a smooth trend in all inputs, times a finer one
    along the term in each group."""
    eta, weights, residuals = reference.eta, reference.weights, reference.residuals.adjusted
    # Scaled by rows, a direction would lose its balance within the groups.
    if sample.knows_variances or sample.response.has_groups or not residuals.any():
        return np.ones(len(eta))
    inputs = sample.clipped[:, sample.other_columns(())]
    inputs = inputs[:, most_relevant(inputs, eta, residuals)]
    smooth = relative_variances(inputs.astype(float), residuals, weights)
    squares = residuals**2 / smooth / (residuals @ residuals / weights.sum())
    x = term.standardised
    places = (ranks(x) / len(x) + (x - x.min()) / np.ptp(x)) / 2
    trends = products(within, hats(places, VARIANCE_KNOTS).T)
    sums = trends @ squares + VARIANCE_PRIOR * squares.mean()
    return smooth * (sums / (trends @ weights + VARIANCE_PRIOR * weights.mean()) @ trends)
