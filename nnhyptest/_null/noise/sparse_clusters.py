"""Clusters in which the test rests on a few skewed residuals, as with rare events.

Signs by cluster fail there as signs by row do. So each cluster's total gets a lopsided coin, and
what its rows add to that is drawn as for independent rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Array
from . import known, signs, skewed
from .coins import ByRow, ByUnit, Coins
from .law import Residuals
from .units import Units

# Of a leading score. Signs add about a quarter of its square to a level of 0.05, and are otherwise
# to be preferred, since they keep any dependence within a cluster. But at four deviations even less
# skew than this multiplies their false positives, so there the coins must agree.
SKEWNESS = 0.15


@dataclass(frozen=True)
class WithinUnits:
    """Independent `rows`, from which each unit's total is taken back in these `shares`."""

    rows: ByRow
    shares: Array
    units: Units

    @property
    def chances(self) -> Array:
        return self.rows.chances

    def centred(self, values: Array) -> Array:
        return values - self.shares * self.units.totals(values)[..., self.units.of_rows]

    def contrasts(self, directions: Array) -> Array:
        return directions - self.units.totals(directions * self.shares)[..., self.units.of_rows]

    def spread(self, coins: Array) -> Array:
        return self.centred(self.rows.spread(coins))

    def loadings(self, directions: Array) -> Array:
        return self.rows.loadings(self.contrasts(directions))


def law(residuals: Residuals) -> Coins | None:
    units, sized = residuals.units, residuals.sized * ~residuals.is_outlying
    if not units.are_clusters:
        return None
    weights = units.totals(residuals.weights)
    shares = residuals.weights / weights[units.of_rows]
    trends = np.column_stack([units.totals(shares * residuals.fitted), np.log(weights)])
    has_say = units.totals(1.0 * residuals.is_carrying) == 0
    deviations, chances = skewed.lopsided(units.totals(sized), weights, trends, has_say)
    between = ByUnit(deviations[units.of_rows] * shares, chances, units)
    rows = (known if residuals.response.knows_variances else skewed).by_row(residuals)
    within = WithinUnits(rows, shares, units)
    factor = _within_factor(within, sized, residuals.leading)
    within = replace(within, rows=ByRow(rows.deviations * factor, rows.chances))
    skewness = abs(Coins((between, within)).cumulants(residuals.leading).skewness())
    if not (skewness > 0).any():
        return None
    coins = signs.with_outlying(residuals, between, within)
    return coins if (skewness > SKEWNESS).any() else replace(signs.law(residuals), rival=coins)


def _within_factor(within: WithinUnits, sized: Array, leading: Array) -> float:
    """Gives the rows the variance that they have within units, and widens that as far as the
    leading scores show a unit's rows to vary together, as under a random slope."""
    tiny, left = np.finfo(float).tiny, 1 - within.shares
    centred = within.centred(sized)
    variance = (centred @ centred) / max(within.rows.deviations**2 @ left, tiny)
    scores = within.contrasts(leading) * centred
    together = (within.units.totals(scores) ** 2).sum(axis=1)
    apart = scores**2 @ (1 / np.maximum(left, 0.1))
    return float(np.sqrt(variance * max(1, *(together / np.maximum(apart, tiny)))))
