"""The response given a term and all the others, in a form that predicts at any value of the term.

It is the term's nuisance fit, refitted beside the term's own curve and its products with the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._base.bases import centred, products
from .._base.columns import Columns
from .._design import Response, Term
from .._design.responses import Absorbed
from .._design.terms import moments
from .._estimates.curve_basis import CurveBasis
from .._estimates.curves import n_knots, undersmoothed
from .._estimates.groups import Groups
from .._null.contrast import DETERMINED
from .._null.lines import columns_of
from .._null.partial import OWN_BLOCKS, Nuisance, fit_beside, own_basis
from .._null.reference import Reference, Residuals, choose_reference
from .._null.sample import Sample

MOST_PRODUCTS, ROWS_FOR_A_PRODUCT = 200, 4
# A curve's band is right on average along it, but a mean may be asked for just where it bends. This
# division of its penalty halves the smoother's bandwidth.
LOOSER = 16
Functions = Callable[[Array], Array]  # from each row's value of the term to ``(functions, rows)``


@dataclass(frozen=True)
class OutcomeModel:
    """The fit's last columns are the term's `own`."""

    nuisance: Nuisance
    response: Response
    fit: AdditiveFit
    reference: Reference
    own: Functions
    bias: Array  # the variance of the penalty's pull on each coefficient, where that is counted

    @property
    def is_estimable(self) -> bool:
        design, (term,) = self.nuisance.sample.design, self.nuisance.terms
        is_aliased = design.aliased_levels(term) or term.position in design.absorbed
        return self.nuisance.x.explained < 1 - DETERMINED and not is_aliased

    def at(self, value: float) -> tuple[Array, Array]:
        """The linear predictor and the fit's matrix, had every row that value."""
        own, matrix = self.own(np.full(len(self.fit.eta), value)), self.fit.matrix.dense.copy()
        matrix[:, matrix.shape[1] - len(own) :] = own.T
        eta = self.response.offset + matrix @ self.fit.coefficients
        if isinstance(self.response, Absorbed):
            eta += self.response.completed(self.fit.eta) - self.fit.eta
        return eta, matrix


def outcome_model(
    sample: Sample, term: Term, groups: Groups, with_baselines: Response | None = None
) -> OutcomeModel:
    """`with_baselines` is the response, if it has a baseline hazard for each group and level."""
    nuisance = _nuisance(sample, term)
    null, within = nuisance.fit, groups.indicators
    shapes, penalty = _shapes(sample, term, len(within))
    groups.check_size(sample.design, term, int((penalty == 0).sum()), len(penalty))
    n_shapes = 0 if with_baselines and not term.can_curve else len(penalty)
    lines, modifiers = _lines(term), _modifiers(nuisance, term)

    def own(values: Array) -> Array:
        main = products(within, shapes(values)[:n_shapes])
        return np.vstack([main, products(modifiers, lines(values))])

    columns = own(term.values)
    n_products = len(columns) - len(within) * n_shapes
    penalty = np.r_[np.tile(penalty[:n_shapes], len(within)), np.ones(n_products)]
    blocks = np.r_[np.repeat(np.arange(len(within)), n_shapes), np.full(n_products, len(within))]
    others = sample.basis.part(null.columns).plus(null.selected).plus(own_basis(within[1:].T))
    # The term's fit by the others undoes, to first order, what smoothing them would pass on to it.
    followed = own_basis(nuisance.x.cross_fitted[: len(modifiers) and None].T, 1.0, -1)
    basis = others.plus(followed).plus(
        Basis(Columns.of(columns.T), penalty, blocks + OWN_BLOCKS, {})
    )
    networks = np.broadcast_to(null.of_networks, (2, len(term.values)))[1]
    response = replace(with_baselines or sample.response, offset=sample.response.offset + networks)

    def reference(fit: AdditiveFit) -> Reference:
        outlying = null.is_outlying
        left = Residuals.of(response, sample.units, fit.eta, fit.hat, outlying, 1.0)
        return choose_reference(sample.steps.references, left)

    fit = basis.fit(response)
    penalty, bias = fit.penalty * (basis.penalty > 0), np.zeros(len(fit.penalty))
    if term.can_curve:  # a factor's propensities undo the bias of its products
        penalty, dispersions = undersmoothed(sample, term, within, basis, reference(fit), fit)
        looser = np.where(np.isin(basis.block - OWN_BLOCKS, range(len(within))), LOOSER, 1)
        penalty /= looser
        bias = penalty * dispersions / looser * (basis.block >= OWN_BLOCKS)
    penalty[basis.block == OWN_BLOCKS - 1] = fit.weights.mean()
    fit = replace(basis, penalty=penalty).fit_as_penalised(response)
    if not fit.profiling:  # its weights are a step behind, which shows where events are few
        fit = fit.reweighted(response.weights(fit.eta) / fit.weights)
    return OutcomeModel(nuisance, response, fit, reference(fit), own, bias)


def _nuisance(sample: Sample, term: Term) -> Nuisance:
    """That of the term's effect. It is large, so only the last term's is kept."""
    kept = sample.key.child("last nuisance")
    nuisance = sample.shared.get(kept)
    if nuisance is None or nuisance.terms[0] is not term:
        key, own = sample.key.child("lines", term.position), own_basis(columns_of(term).T)
        nuisance = sample.shared[kept] = fit_beside(sample, (term,), own, key)
    return nuisance


def _shapes(sample: Sample, term: Term, n_groups: int) -> tuple[Functions, Array]:
    """The term's main effect, and a penalty for each of its functions."""
    first, *more = (sample.design.covariates[f] for f in term.covariates)
    if term.can_curve and first.written.wrapper == "lin" and not more:
        centre, scale = moments(term.values)
        return (lambda values: (values[None] - centre) / scale), np.zeros(1)
    basis = CurveBasis.of(term, n_knots(sample, term, n_groups))
    (rotation, penalty), middle = basis.rotated(term.values), basis(term.values).mean(axis=0)
    return (lambda values: ((basis(values) - middle) @ rotation).T), penalty


def _lines(term: Term) -> Functions:
    """What the other terms may multiply. A factor has all its levels, so that none is favoured."""
    basis = CurveBasis.of(term, 2)
    if not term.can_curve:
        shares = basis(term.values).mean(axis=0)
        return lambda values: (basis(values) - shares).T
    centre, scale = moments(basis.axis(term.values))
    return lambda values: (basis.axis(values)[None] - centre) / scale


def _modifiers(nuisance: Nuisance, term: Term) -> Array:
    """``(functions, rows)``: the other terms' whole fit, and as many as there is room for."""
    inputs = nuisance.sample.clipped[:, nuisance.others].T.astype(float)
    if not len(inputs):
        return inputs
    fitted = centred(nuisance.fitted[None])
    room = min(MOST_PRODUCTS, nuisance.sample.response.size // ROWS_FOR_A_PRODUCT)
    count = max(1, room // (1 if term.can_curve else term.n_distinct))
    return np.vstack([fitted / (fitted.std() or 1), centred(inputs)])[:count]
