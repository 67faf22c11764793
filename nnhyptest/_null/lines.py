"""The one fit behind some terms' effects, slopes, and tests of association and nonlinearity: their
lines, beside any function of the other terms."""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .._base.bases import centred
from .._base.columns import Columns
from .._design import Term
from .contrast import Contrast, joint_pvalue
from .partial import Nuisance, Partial, fit_beside, own_basis
from .residual_null import ResidualNull
from .sample import Sample
from .soft_clip import SoftClip


@dataclass(frozen=True)
class Lines:
    partial: Partial  # of the response as it is, and so of the effects
    is_estimable: bool  # whether the other terms leave anything of them
    pvalue: float  # that all its coefficients are 0
    without_rough: float  # the same, had the nuisance model not been in doubt
    # With outlying responses winsorised, and the rows weighted by precision; and its p-value.
    weighted: Partial
    efficient: float
    beyond: ResidualNull  # that the lines are all there is


def columns_of(term: Term) -> Array:
    """``(columns, rows)``: the term, each level against the first, or the leading components."""
    if term.block:
        return term.block.scores.T[: term.block.n_leading]
    if term.levels:
        return 1.0 * (term.values == np.arange(1, len(term.levels))[:, None])
    return centred(term.standardised[None])


def centred_columns(term: Term) -> Columns:
    if term.levels:
        return Columns.of_levels(term.values, len(term.levels))
    return Columns.of(centred(columns_of(term)).T)


def winsorised(term: Term) -> Columns:
    """With far values drawn in. Those are where the other terms' fits miss most."""
    own = centred_columns(term)
    return Columns.of(SoftClip.of(own.dense).exact(own.dense)) if term.can_curve else own


def lines(sample: Sample, terms: tuple[Term, ...]) -> Lines:
    terms = tuple(sorted(terms, key=lambda term: term.position))
    key = sample.key.child("lines", *(term.position for term in terms))
    with sample.lock(key):
        if key not in sample.shared:
            own = own_basis(Columns.of(*map(centred_columns, terms)))
            nuisance = fit_beside(sample, terms, own, key)
            instruments = Columns.of(*map(winsorised, terms))
            sample.shared[key] = _lines(replace(nuisance, instruments=instruments))
    return sample.shared[key]


def _lines(nuisance: Nuisance) -> Lines:
    sample, response = nuisance.sample, nuisance.sample.response
    plain = weighted = nuisance.partial(response, projection := nuisance.projection(response))
    everywhere, unexplained = np.ones(len(response.y), bool), 1 - nuisance.x.explained
    columns = ((at + 1, nuisance.own.matrix[:, at]) for at in range(len(nuisance.start)))
    is_estimable = any(
        Contrast(plain, *each, everywhere, unexplained).is_estimable for each in columns
    )

    def of_all(partial: Partial) -> float:
        """What the other terms determine holds no evidence."""
        if not is_estimable:
            return 1.0
        if len(nuisance.start) > 1:
            return joint_pvalue(partial)
        return Contrast(partial, 1, nuisance.own.matrix[:, 0], everywhere, unexplained).pvalue

    pvalue = without_rough = efficient = of_all(plain)
    if nuisance.rough.strength:
        trusting = nuisance.projection(response, with_rough=False)
        without_rough = of_all(nuisance.partial(response, trusting))
    if (response := nuisance.efficient) is not sample.response:
        weighted = nuisance.partial(response, projection := nuisance.projection(response))
        efficient = of_all(weighted)
    beyond = ResidualNull.of(nuisance, weighted, projection)
    return Lines(plain, is_estimable, pvalue, without_rough, weighted, efficient, beyond)
