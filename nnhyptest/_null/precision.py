"""Weights for rows whose noise is unequal: those with less of it say more."""

import numpy as np

from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._base.columns import Columns
from .units import Units, effective_count

RIDGES = (0.02, 0.2)  # for each row, on the coefficient of a standardised predictor
CURVES_RIDGE = 5  # times that, on the coefficient of its hyperbola
STEPS = 4
LARGEST_SIZE = 6  # times its fit, past which a residual adds no more to it
# On which a predictor rests. In a small block the other rows' residuals mirror a row's own, which
# would so have a say in its weight after all.
FEWEST_ROWS = 15
MOST_RATIO = 12  # of a precision to the typical one, either way
# The weights come in as their trend's z-score grows, and as they cut a score's variance by a share.
CLEAR, WORTHWHILE = (2.0, 4.0), (0.03, 0.1)


def precisions(predictors: Array, scores: Array, weights: Array, units: Units) -> Array | None:
    """Inverse variances of the held-out `scores`, beyond the family's `weights`; `None` if a
    constant is about as good.

    The `predictors` must not hold the tested term, or the null model's error would no longer
    cancel in a score. No unit has a say in its own precision.
    """
    sizes = abs(scores) / np.sqrt(weights)
    predictors = predictors[:, [effective_count(x * x) >= FEWEST_ROWS for x in predictors.T]]
    if not predictors.size or not sizes.any():
        return None
    sizes /= sizes.mean()
    matrix, penalty = _with_curves(predictors)
    gram = matrix.T @ matrix

    def variance(precision: Array) -> float:
        return (precision**2 * weights) @ sizes**2 / (precision @ weights) ** 2

    fits = (_log_sizes(matrix, gram, ridge * len(sizes) * penalty, sizes) for ridge in RIDGES)
    trends = (trend - trend.mean() for trend in map(units.held_out, fits))
    best = min((np.exp(-2 * t).clip(1 / MOST_RATIO, MOST_RATIO) for t in trends), key=variance)
    evidence = units.totals((1 - sizes) * (np.log(best) - np.log(best).mean()))
    z = evidence.sum() / max(np.sqrt(evidence @ evidence), 1e-12)
    saving = 1 - variance(best) / variance(np.ones(len(sizes)))
    if not (power := np.interp(z, CLEAR, (0, 1)) * np.interp(saving, WORTHWHILE, (0, 1))):
        return None
    return best**power / np.average(best**power, weights=weights)


def relative_variances(predictors: Array, scores: Array, weights: Array) -> Array:
    """The same trend in sample, however faint, and by any `predictors`."""
    sizes = abs(scores) / np.sqrt(weights)
    matrix, penalty = _with_curves(predictors)
    penalty = RIDGES[0] * len(sizes) * penalty
    return np.exp(2 * _log_sizes(matrix, matrix.T @ matrix, penalty, sizes / sizes.mean()).eta)


def _with_curves(predictors: Array) -> tuple[Array, Array]:
    curves = np.hypot(1, predictors)
    curves = curves[:, curves.std(axis=0) > 0.1]
    curves = (curves - curves.mean(axis=0)) / curves.std(axis=0)
    matrix = np.column_stack([np.ones(len(predictors)), predictors, curves])
    return matrix, np.repeat([0, 1, CURVES_RIDGE], [1, predictors.shape[1], curves.shape[1]])


def _log_sizes(matrix: Array, gram: Array, penalty: Array, sizes: Array) -> AdditiveFit:
    """A ridge regression with a log link and a gamma's variance, whose working weights are 1."""
    inverse = np.linalg.inv(gram + np.diag(penalty))
    eta, residuals = np.zeros(len(sizes)), np.minimum(sizes, LARGEST_SIZE) - 1
    for _ in range(STEPS):
        coefficients = inverse @ (matrix.T @ (eta + residuals))
        eta = matrix @ coefficients
        residuals = np.minimum(sizes * np.exp(-eta), LARGEST_SIZE) - 1
    ones = np.ones(len(eta))
    return AdditiveFit(Columns.of(matrix), coefficients, penalty, inverse, eta, ones, residuals)
