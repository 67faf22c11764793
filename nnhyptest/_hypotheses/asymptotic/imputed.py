"""The score tests of several imputations: each direction is pooled, and then they are combined.

Pooling the combined p-values instead would count evidence of either sign, and be liberal.
"""

from collections import defaultdict
from dataclasses import replace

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


def pooled_by_kind(first: Sample, question: Question) -> dict[str, list[float]]:
    samples, pvalues = [first, *first.imputations], defaultdict[str, list[float]](list)
    if question.hypothesis == "association":
        found = [lines(sample, question.terms(sample.design)) for sample in samples]
        plain = [(own.partial, own.pvalue) for own in found]
        pvalues["effect"].append(_of_lines(samples, question, plain))
        if question.is_of_lines(first.design):
            return pvalues
        weighted = [(own.weighted, own.efficient) for own in found]
        pvalues["line"].append(_of_lines(samples, question, weighted))
    guide = fit_null(first, question)
    nulls = [replace(fit_null(sample, question), others=guide.others) for sample in samples]
    pairs = list(zip(samples, nulls, strict=True))
    for blocks in zip(*(directions(s, question, n, pairs[0]) for s, n in pairs), strict=True):
        stop_if_cancelled()
        each = [projected(*own, found.block) for own, found in zip(pairs, blocks, strict=True)]
        if not (are_left := np.all([own for _, own in each], axis=0)).any():
            continue
        kind, left = blocks[0][0], [own[are_left] for own, _ in each]
        scored = [_scored(*own, block) for own, block in zip(pairs, left, strict=True)]
        scores, sizes, own_pvalues = np.swapaxes(scored, 0, 1)
        pvalues[kind] += rubin.pooled_pvalues(scores / sizes, own_pvalues).tolist()
        pvalues[kind] += [1.0] * blocks[0].n_passed_over
        if question.is_pair and kind == "products" and (count := are_left.sum()) > 1:
            each_one = zip(nulls, left, strict=True)
            joint = [
                (n.reference.pooled(d), n.reference.joint_pvalue(Columns.of(d.T), d @ n.observed))
                for n, d in each_one
            ]
            shapes, of_all = map(np.array, zip(*joint, strict=True))
            pvalues[kind] += [rubin.pooled_pvalue(scores, shapes, of_all)] * count
    return pvalues


def _scored(sample: Sample, null: ResidualNull, block: Array) -> tuple[Array, Array, Array]:
    """The directions' scores, their information and their p-values."""
    scores, projection = block @ null.observed, null.projection
    information = projection.whitened(block) ** 2 @ projection.weights
    return sample.design.response.sign * scores, information, null.reference.pvalues(block, scores)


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
