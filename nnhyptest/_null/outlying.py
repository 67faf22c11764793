"""Rows whose response dwarfs all other residuals."""

from dataclasses import replace

import numpy as np

from .._base.arrays import Array
from .._design import Response

MOST_OUTLYING = 5
# An outlying row's residual is the first times any other's, and the second times the others' root
# mean square. Its square is the third times their sum of squares.
GAP, DEVIATIONS, SHARE = 2, 6, 0.5
TIMES_THE_REST = 10


def isolated(response: Response) -> Array:
    """The few rows, if any, whose response is many times every other's.

    Under a log link a GAM can bend all the way to such a row, and leave it no residual.
    """
    y, is_isolated = response.y, np.zeros(len(response.y), bool)
    if response.family.has_dispersion and not response.family.is_least_squares:
        top = np.sort(y)[::-1][: min(MOST_OUTLYING, len(y) // 10) + 1]
        gaps = np.flatnonzero((top[:-1] > TIMES_THE_REST * top[1:]) & (top[1:] > 0))
        is_isolated = y >= top[gaps[-1]] if len(gaps) else is_isolated
    return is_isolated


def outlying(response: Response, fitted: Array, held_out: Array) -> Array:
    """Which rows are. A family without a dispersion knows how likely each of its values is."""
    is_outlying = np.zeros(len(fitted), bool)
    if not response.family.has_dispersion:
        return is_outlying
    squares = abs(response.pearson(fitted) * response.pearson(held_out))
    order = np.argsort(-squares, kind="stable")
    for count in range(min(MOST_OUTLYING, len(order) // 10), 0, -1):
        rest = squares[order[count:]]
        bound = max(GAP**2 * rest[0], DEVIATIONS**2 * rest.mean(), SHARE * rest.sum())
        # A handful of events among zeros is the whole signal.
        if squares[order[count - 1]] > bound and np.ptp(response.y[order[count:]]):
            is_outlying[order[:count]] = True
            break
    return is_outlying


def winsorised(response: Response, is_outlying: Array, fitted: Array) -> Response:
    """The nuisance model would else bend toward these rows, and misjudge all the others."""
    rest, mean = response.y[~is_outlying], response.mean(fitted)
    return replace(response, y=np.where(is_outlying, mean.clip(rest.min(), rest.max()), response.y))
