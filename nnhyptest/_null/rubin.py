"""Rubin's rules, which pool the analyses of several imputations. Those are along the first axis."""

from typing import NamedTuple

import numpy as np
from scipy import special

from .._base.arrays import Array

TINY = 1e-300


class Pooled(NamedTuple):
    estimate: Array
    variance: Array
    df: Array
    fmi: Array  # the fraction of missing information


def between(estimates: Array) -> Array:
    """The variance that the imputations add to their mean."""
    return (1 + 1 / len(estimates)) * estimates.var(axis=0, ddof=1)


def pooled(estimates: Array, within: Array, df: Array | float = np.inf) -> Pooled:
    """`within` is their mean variance, and `df` its own. The degrees of freedom are Barnard and
    Rubin's (1999)."""
    added, df = between(estimates), np.minimum(df, 1e9)
    share = added / np.maximum(within + added, TINY)
    observed = (df + 1) / (df + 3) * df * np.maximum(1 - share, 1e-9)
    df = np.maximum(1 / (share**2 / (len(estimates) - 1) + 1 / observed), 1)
    return Pooled(estimates.mean(axis=0), within + added, df, share + (1 - share) * 2 / (df + 3))


def _dispersions(squares: Array, pvalues: Array, df: int) -> Array:
    """By which each imputation's Wald statistic gives its own p-value, which so brings along its
    test's degrees of freedom and skew. One with no evidence at all takes the others'."""
    chi_squares = special.chdtri(df, pvalues)
    are_told = (chi_squares > 1e-12) & (squares > 0)
    each = np.divide(squares, chi_squares, out=np.zeros(squares.shape), where=are_told)
    usual = each.sum(axis=0) / np.maximum(are_told.sum(axis=0), 1)
    return np.where(are_told, each, np.where(usual > 0, usual, np.inf))


def pooled_pvalues(estimates: Array, pvalues: Array) -> Array:
    """Of each coefficient by itself."""
    within = _dispersions(estimates**2, pvalues, 1).mean(axis=0)
    found = pooled(estimates, within)
    return np.maximum(2 * special.stdtr(found.df, -abs(found.estimate) / found.variance**0.5), TINY)


def pooled_pvalue(estimates: Array, shapes: Array, pvalues: Array) -> float:
    """Of several coefficients at once, by the statistic D1. Each imputation's covariance is a
    multiple of its shape."""
    count, rank = len(estimates), int(np.linalg.matrix_rank(shapes[0], rtol=1e-12))
    squares = np.einsum("mi,mij,mj->m", estimates, np.linalg.pinv(shapes), estimates)
    if not rank or np.isinf(dispersions := _dispersions(squares, pvalues, rank)).any():
        return 1.0
    precision, mean = (
        np.linalg.pinv(np.tensordot(dispersions, shapes, 1) / count),
        estimates.mean(0),
    )
    gaps = estimates - mean
    increase = (1 + 1 / count) * np.vdot(gaps @ precision, gaps) / (count - 1) / rank
    df = (count - 1) * (rank + 1) / 2 * (1 + 1 / max(increase, 1e-6)) ** 2
    statistic = mean @ precision @ mean / rank / (1 + increase)
    return max(float(special.fdtrc(rank, df, statistic)), TINY)


def pooled_test(pvalues: Array, df: float) -> float:
    """Of which only the p-values are known, by the statistic D2."""
    count, squares = len(pvalues), special.chdtri(df, np.maximum(pvalues, TINY))
    increase = float(between(np.sqrt(squares)))
    statistic = (squares.mean() / df - increase * (count + 1) / (count - 1)) / (1 + increase)
    denominator = df ** (-3 / count) * (count - 1) * (1 + 1 / max(increase, 1e-6)) ** 2
    return float(special.fdtrc(df, denominator, np.maximum(statistic, 0)))
