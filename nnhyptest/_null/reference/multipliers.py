"""The wild bootstrap's two-point multipliers: random signs, made as skewed as the residuals are.

A unit's total is taken as one value of a two-point variable, the higher if it is positive. A small
negative residual among skewed ones then stands for a large positive one that did not happen.
"""

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Array
from .distribution import SMALLEST, Residuals

# The multipliers are signs until the totals' signs are this many binomial deviations from even, and
# fully skewed from the second on. A chance skew would shrink just the units that caused it.
UNEVEN = (1.0, 2.5)
MOST_ODDS = 1e4
ABSORBED = 1e-10  # a total that is 0 but for rounding, as where the unit has an intercept


@dataclass(frozen=True)
class Multipliers:
    scales: Array  # of each row
    odds: float  # against the higher value
    of_rows: Array  # each row's unit

    @classmethod
    def of(cls, noise: Array, residuals: Residuals) -> "Multipliers":
        """The higher value has the share ``odds / (1 + odds)`` of the variance."""
        units = residuals.units
        totals = units.totals(noise * ~residuals.is_outlying)
        totals = totals * (totals**2 > ABSORBED * units.totals(noise**2))
        signs, squares = np.where(totals < 0, -1, 1), totals**2 / units.totals(residuals.weights)
        imbalance = abs(np.sign(totals).sum()) / np.sqrt(np.count_nonzero(totals) or 1)
        odds = (squares @ (signs > 0) + SMALLEST) / (squares @ (signs < 0) + SMALLEST)
        odds = np.clip(odds, 1 / MOST_ODDS, MOST_ODDS) ** np.interp(imbalance, UNEVEN, (0, 1))
        factors = odds**-signs
        factors *= (squares.sum() + SMALLEST) / (squares @ factors + SMALLEST)
        scales = np.where(residuals.is_outlying, 1, (signs * np.sqrt(factors))[units.of_rows])
        return cls(scales, float(odds), units.of_rows)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """``(count, rows)``, with a mean of 0."""
        are_high = rng.random((count, self.of_rows.max() + 1)) < 1 / (1 + self.odds)
        return np.where(are_high, self.odds**0.5, -(self.odds**-0.5))[:, self.of_rows] * self.scales
