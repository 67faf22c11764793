"""The tail of a sum of squares of correlated normal scores."""

import numpy as np
import scipy
from scipy import special

from ..._base.arrays import Array
from .distribution import NEGLIGIBLE, SMALLEST

NEAR_THE_MEAN = 0.05  # deviations, within which the saddlepoint's formula is 0 / 0


def mixture_tail(value: float, weights: Array) -> float:
    """The chance that a weighted sum of chi-squares on one df is as large, by a saddlepoint."""
    if not weights.max() > 0 or not value > 0:
        return 1.0
    value, weights = value / weights.max(), weights / weights.max()
    weights = weights[weights > NEGLIGIBLE]
    mean, squares = weights.sum(), weights @ weights
    if len(weights) == 1 or abs(value - mean) < NEAR_THE_MEAN * np.sqrt(2 * squares):
        return max(float(special.chdtrc(mean**2 / squares, value * mean / squares)), SMALLEST)

    def excess(t: float) -> float:
        return float((weights / (1 - 2 * t * weights)).sum() - value)

    t = scipy.optimize.brentq(excess, -len(weights) / value, 0.5 - 0.25 / (value + mean))
    tilted = weights / (1 - 2 * t * weights)
    w = np.sign(t) * np.sqrt(max(2 * t * value + np.log1p(-2 * t * weights).sum(), SMALLEST))
    v = t * np.sqrt(2 * tilted @ tilted)
    return max(float(special.ndtr(-w - np.log(v / w) / w)), SMALLEST)
