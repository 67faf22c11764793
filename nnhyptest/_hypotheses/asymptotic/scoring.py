"""The p-values of directions under a fitted null. Those of several imputations are pooled.

Each direction is pooled by itself: pooling the combined p-values would count evidence of either
sign, and be liberal.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Array
from ..._base.columns import Columns
from ..._base.threads import stop_if_cancelled
from ..._null import rubin
from ..._null.lines import lines
from ..._null.partial import Partial
from ..._null.residual_null import ResidualNull
from ..._null.sample import Sample
from ..nulls import fit_null
from ..question import Question
from .directions import directions, projected


@dataclass(frozen=True)
class Scoring:
    """A sample and a null for each imputation, or else one. A `block` has an array for each."""

    question: Question
    samples: list[Sample]
    nulls: list[ResidualNull]

    @classmethod
    def fitted(cls, first: Sample, question: Question) -> "Scoring":
        guide = fit_null(first, question)
        more = [replace(fit_null(own, question), others=guide.others) for own in first.imputations]
        return cls(question, [first, *first.imputations], [guide, *more])

    def line_pvalue(self, *, is_weighted: bool) -> float:
        found = [lines(own, self.question.terms(own.design)) for own in self.samples]
        fits = [(f.weighted, f.efficient) if is_weighted else (f.partial, f.pvalue) for f in found]
        return _of_lines(self.samples, self.question, fits) if fits[1:] else fits[0][1]

    def projected_directions(self) -> Iterator[tuple[str, list[Array], int]]:
        """Each kind, a block of it, and the number of directions that its shortlist passed over."""
        pairs = list(zip(self.samples, self.nulls, strict=True))
        each = (directions(sample, self.question, null, pairs[0]) for sample, null in pairs)
        for found in zip(*each, strict=True):
            stop_if_cancelled()
            left = [projected(*pair, own.block) for pair, own in zip(pairs, found, strict=True)]
            are_left = np.all([own for _, own in left], axis=0)
            yield found[0].kind, [own[are_left] for own, _ in left], found[0].n_passed_over

    def pvalues(self, block: list[Array]) -> list[float]:
        if not len(block[0]):
            return []
        each = list(zip(self.nulls, block, strict=True))
        pvalues = np.array([null.reference.pvalues(own, own @ null.observed) for null, own in each])
        if not each[1:]:
            return pvalues[0].tolist()
        informations = [n.projection.whitened(d) ** 2 @ n.projection.weights for n, d in each]
        return rubin.pooled_pvalues(self._signed_scores(block) / informations, pvalues).tolist()

    def joint_pvalue(self, block: list[Array]) -> float:
        each = list(zip(self.nulls, block, strict=True))
        pvalues = [n.reference.joint_pvalue(Columns.of(d.T), d @ n.observed) for n, d in each]
        if not each[1:]:
            return pvalues[0]
        shapes = np.array([null.reference.pooled(own) for null, own in each])
        return rubin.pooled_pvalue(self._signed_scores(block), shapes, np.array(pvalues))

    def _signed_scores(self, block: list[Array]) -> Array:
        each = zip(self.samples, self.nulls, block, strict=True)
        return np.array([s.design.response.sign * (own @ null.observed) for s, null, own in each])


def _of_lines(
    samples: list[Sample], question: Question, fits: list[tuple[Partial, float]]
) -> float:
    """In the terms' own units, as their effects are pooled."""
    estimates, shapes = [], []
    for sample, (partial, _) in zip(samples, fits, strict=True):
        terms = sorted(question.terms(sample.design), key=lambda term: term.position)
        units = np.concatenate(
            [np.ones(len(t.levels) - 1) if t.levels else [1 / t.scale] for t in terms]
        )
        estimates.append(sample.design.response.sign * units * partial.fit.coefficients[1:])
        shapes.append(partial.fit.inverse[1:, 1:] * np.outer(units, units))
    scales = np.sqrt(shapes[0].diagonal())
    standard = np.array(estimates) / scales, np.array(shapes) / np.outer(scales, scales)
    return rubin.pooled_pvalue(*standard, np.array([pvalue for _, pvalue in fits]))
