"""The asymptotic test, step by step. The numbers are those of docs/method.md."""

from collections import defaultdict

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..._base.threads import stop_if_cancelled
from ..._null.noise import Cumulants
from ..._null.study import Study
from ..nulls import FittedNull, fit_null
from ..outcome import Computed
from ..question import Question
from .directions import SHARES, directions
from .saddlepoint import SMALLEST, two_sided

# Cauchy's quantile of a p-value near 1 would cancel any evidence in the others.
LARGEST = 0.99
IN_THE_NULL = 1e-10  # a direction of which the projection leaves less than this has no score


def outcome(question: Question, study: Study) -> Computed:
    nulls = ((each, fit_null(each, question)) for each in study.comparisons)  # 1. Fit the null.
    return joined([scored(each, question, null) for each, null in nulls])


def joined(outcomes: list[Computed]) -> Computed:
    """Of a multinomial response's pairs of levels."""
    if len(outcomes) == 1:
        return outcomes[0]
    return _referred(float(np.mean([each.statistic for each in outcomes])))


def scored(study: Study, question: Question, null: FittedNull) -> Computed:
    shares = SHARES[question.kind]
    quantiles: dict[str, list[float]] = defaultdict(list)
    for kind, block in directions(study, question, null):  # A1. Take the directions.
        stop_if_cancelled()
        projected = null.projection.of_directions(study.basis.matrix, block)  # A2. Project.
        projected = projected[(projected**2).sum(axis=1) > IN_THE_NULL * (block**2).sum(axis=1)]
        scores, cumulants = projected @ null.observed, null.law.cumulants(projected)
        if not cumulants.variances.any():
            continue
        pvalues = two_sided(scores, cumulants)  # A3. Refer each score to the law.
        quantiles[kind] += cauchy(pvalues).tolist()
        is_of_levels = kind == ("products" if question.is_pair else "line")
        if is_of_levels and len(scores) > 1:  # half goes to all levels, or terms, at once
            quantiles[kind] += cauchy(_jointly(scores, cumulants)).tolist() * len(scores)
    if not quantiles:
        return Computed(0.0, 1.0)
    means, weights = zip(
        *((np.mean(q), shares[kind]) for kind, q in quantiles.items()), strict=True
    )
    return _referred(float(np.average(means, weights=weights)))  # A4. Combine.


def _referred(statistic: float) -> Computed:
    """To Cauchy's law."""
    return Computed(statistic, float(cauchy_tail(statistic)))


def cauchy_tail(statistic: Array | float) -> Array:
    return np.arctan2(1, statistic) / np.pi


def cauchy(pvalues: Array) -> Array:
    return 1 / np.tan(np.pi * np.clip(pvalues, SMALLEST, LARGEST))


def _jointly(scores: Array, cumulants: Cumulants) -> Array:
    """A chi-square test, of principal components that are each made normal by their own tail."""
    variances, axes = np.linalg.eigh(cumulants.covariance())
    axes = axes.T[variances > 1e-9 * variances[-1]]
    if (df := cumulants.degrees_of_freedom()) is not None:  # Hotelling's test
        count, t = len(axes), axes @ scores / np.sqrt(cumulants.of(axes).variances)
        left = max(df.mean() - count + 1, 0.5)
        return special.fdtrc([count], left, t @ t * left / (count * df.mean()))
    squares = special.chdtri(1, two_sided(axes @ scores, cumulants.of(axes)))
    return special.chdtrc([len(squares)], squares.sum())
