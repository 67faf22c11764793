"""A survey's strata: a score varies only as its units' totals do within each stratum.

Those differences say nothing of the score itself, as its own signs would. So it is referred to
Student's t.
"""

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Array
from . import skewed, sparse_clusters
from .coins import CoinSums
from .law import Residuals
from .units import Units


@dataclass(frozen=True)
class Stratified:
    pattern: Array
    units: Units
    df: float  # of the leading scores

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        normals = self.units.within_strata(rng.standard_normal((count, self.units.count)))
        scales = np.sqrt(self.df / rng.chisquare(self.df, (count, 1)))
        return (scales * normals)[:, self.units.of_rows] * self.pattern

    def cumulants(self, directions: Array) -> CoinSums:
        loadings = self.units.within_strata(self.units.totals(directions * self.pattern))
        return CoinSums(loadings, np.full(self.units.count, 0.5), self.units.free_share)


def law(residuals: Residuals) -> Stratified | None:
    """Where a few skewed residuals carry the test, the strata are left out, which is cautious."""
    units = residuals.units
    if units.strata is None or sparse_clusters.law(residuals):
        return None
    rows = skewed.law(residuals)
    if rows and abs(rows.cumulants(residuals.leading).skewness()).max() > sparse_clusters.SKEWNESS:
        return None
    df = Stratified(residuals.sized, units, 1).cumulants(residuals.leading).degrees_of_freedom()
    assert df is not None
    return Stratified(residuals.sized, units, float(np.median(df)))
