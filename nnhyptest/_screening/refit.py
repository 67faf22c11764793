"""One candidate's own null: the shared one, refitted with what the candidate adds to it."""

from dataclasses import replace

import numpy as np

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit, fit_additive
from .._base.arrays import Array
from .._base.bases import centred, hats, ranks
from .._hypotheses.asymptotic.saddlepoint import as_if_normal, two_sided
from .._hypotheses.nulls import HYPOTHESES
from .._null.noise.carrying import carrying
from .._null.noise.law import knows_variances
from .._null.null_model import Entry
from .null import Noise, SharedNull
from .scores import NOTHING_LEFT, Scores, are_notable

MANY_MISSING = 0.02  # of the rows; their being missing may then go with the response
STRONG = 1e-5  # a p-value of its own, past which a candidate may have bent the shared fit
KNOTS = 8  # of a candidate's curve, in the null of interaction
FAINT = 1e-3  # a penalty on added columns, which may repeat others


def lacks_many(scores: Scores) -> Array:
    is_known = scores.candidates.is_known
    if is_known is None:
        return np.zeros(len(scores.line), bool)
    return is_known.mean(axis=1) < 1 - MANY_MISSING


def own_pvalues(null: SharedNull, scores: Scores, at: int, hypothesis: str) -> tuple[Array, Array]:
    """The p-values of one candidate's directions, and their shares."""
    enter, shares = HYPOTHESES[hypothesis], scores.shares(hypothesis)[at]
    noise, shapes = null.noise, scores.shapes(at)
    if enter != "not at all" or lacks_many(scores)[at]:
        noise = _refitted(null, scores, at, enter, null.precision)[0]
    wanted, weights = np.flatnonzero(shares), noise.projection.weights
    line = shapes[0]
    if enter != "not at all":  # the refit has changed the weights
        is_known = line != 0
        line = line - is_known * (line @ weights) / (is_known @ weights)
    products = line * null.partners[wanted[wanted >= len(shapes)] - len(shapes)]
    directions = np.vstack([shapes[wanted[wanted < len(shapes)]], products])
    projected = noise.projected(directions)
    exist = projected**2 @ weights > NOTHING_LEFT * (directions**2 @ weights)
    wanted, projected = wanted[exist], projected[exist]
    pvalues, kept = np.ones(len(shares)), np.zeros(len(shares))
    if not len(wanted):
        return pvalues, kept
    kept[wanted] = shares[wanted] / shares[wanted].sum()

    rests_on_few = enter == "not at all" or not scores.candidates.can_curve[at]
    leading = projected[np.argsort(-shares[wanted], kind="stable")[: 1 if rests_on_few else 2]]
    noise = _with_own_law(noise, shapes[:1] if rests_on_few else None, leading)
    values, cumulants = projected @ noise.residuals.in_sample, noise.law.cumulants(projected)
    z = values / np.sqrt(np.maximum(cumulants.variances, np.finfo(float).tiny))
    found = as_if_normal(z * (cumulants.variances > 0), cumulants.degrees_of_freedom())
    if (notable := are_notable(found, kept[wanted])).any():
        found[notable] = two_sided(values[notable], cumulants.of(np.eye(len(z))[notable]))
    pvalues[wanted] = found
    return pvalues, kept


def own_estimate(null: SharedNull, scores: Scores, at: int) -> tuple[float, float]:
    """The coefficient of its standardised line, and the standard error."""
    noise, gam = _refitted(null, scores, at, "linearly", None)
    influence = gam.inverse[-1:] @ gam.matrix.T
    law = _with_own_law(noise, None, influence).law
    error, scale = np.sqrt(law.cumulants(influence).variances[0]), scores.candidates.x[at].std()
    return gam.coefficients[-1] / scale, error / scale


def _with_own_law(noise: Noise, lines: Array | None, leading: Array) -> Noise:
    """The few units that carry the `lines` get no say in what they are judged against."""
    response, units = noise.residuals.response, noise.residuals.units
    is_carrying = np.zeros(len(response.y), bool)
    if lines is not None and not knows_variances(response, units):
        is_carrying = carrying(lines, units)
    return noise.of_candidate(leading, is_carrying)


def _refitted(
    null: SharedNull, scores: Scores, at: int, enter: Entry, precision: Array | None
) -> tuple[Noise, AdditiveFit]:
    """The networks' part of the fit stays as it is. With many rows so do the covariates' curves,
    but for one factor on them all, unless the candidate's effect is strong."""
    fit, basis, units = null.fit, null.basis, null.units
    is_strong = enter != "not at all" and scores.pvalues[at, : scores.n_shapes].min() < STRONG
    if null.has_many_rows and not is_strong:
        curves = basis.matrix @ (fit.gam.coefficients * (basis.penalty > 0))
        basis, offset, shift = basis.unpenalised(), fit.fitted, fit.held_out - fit.fitted
        start = fixed = np.zeros(len(basis.penalty))
        guards = [curves]
    else:
        networks = fit.fitted - fit.gam.eta
        offset, shift = fit.response.offset + networks, fit.held_out - fit.gam_held_out - networks
        start, fixed, guards = fit.gam.coefficients, fit.gam.penalty * (not is_strong), []
        basis = basis if is_strong else replace(basis, penalty=0 * basis.penalty)
    own = _own_columns(null, scores, at, enter, guards)
    whole, none = basis.plus(own), np.zeros(len(own.penalty))
    gam = fit_additive(
        whole.matrix,
        whole.penalty,
        whole.block,
        replace(fit.response, offset=offset),
        np.append(fixed, none + FAINT * fit.gam.weights.mean()),
        start=np.append(start, none),
    )
    is_known = knows_variances(null.response, units) and not null.response.is_profiled
    held_out = (gam.eta if is_known else units.held_out(gam)) + shift
    return Noise.of(null.response, units, gam, (gam.eta, held_out), fit.is_outlying, precision), gam


def _own_columns(
    null: SharedNull, scores: Scores, at: int, enter: Entry, guards: list[Array]
) -> Basis:
    """With the candidate's line last, if it enters."""
    candidates = scores.candidates
    x, is_known = candidates.x[at].astype(float), np.ones(candidates.x.shape[1])
    if candidates.is_known is not None and not candidates.is_known[at].all():
        is_known = candidates.is_known[at].astype(float)
    if lacks_many(scores)[at]:  # those rows get a level and a spread of the fit of their own
        guards = [*guards, is_known, is_known * centred(null.fit.fitted)]
    free, curves = [*guards, x - scores.line[at]], np.empty((0, len(x)))
    if enter == "additively" and candidates.are_middle is not None:
        free.append(candidates.are_middle[at])
    elif enter == "additively":
        clipped = candidates.clipped[at]
        free += [clipped, np.hypot(1, clipped) * is_known]
        curves = hats(ranks(x) / len(x), KNOTS).T * is_known
    columns = centred(np.vstack([curves, *free, *[x] * (enter != "not at all")]))
    sizes = np.sqrt((columns**2).mean(axis=1))
    penalty, kept = 1.0 * (np.arange(len(columns)) < len(curves)), sizes > 1e-5
    block = np.full(kept.sum(), null.basis.block.max() + 1)
    return Basis((columns[kept] / sizes[kept, None]).T, penalty[kept], block, {})
