"""The variance and skew of a sum of residuals, for intervals.

A *sandwich* lets each unit vary in its own way, but needs many units. A *pooled* variance takes all
units to be alike, and needs few.
"""

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Array
from ..._design import Response
from .carried import Carriers
from .carrying import effective_count
from .law import knows_variances, overfitting, sized
from .units import Units

TINY = 1e-300


@dataclass(frozen=True)
class Moments:
    """A row's cumulants are taken to be multiples of its working weight, as in each family.

    `directions` are ``(directions, rows)``, and have been taken back by the `carriers`.
    """

    response: Response
    units: Units
    carriers: Carriers
    residuals: Array  # of the size of the noise, and as independent as that
    dispersion: float
    covariance: float  # of two rows of a cluster, over the product of their weights
    row_third: float
    unit_third: float

    @classmethod
    def of(
        cls, response: Response, units: Units, fitted: Array, held_out: Array, is_outlying: Array
    ) -> "Moments":
        """An outlying row counts in a sandwich, but says nothing of other rows."""
        residuals = sized(response.scores(fitted), response.scores(held_out), units)
        carriers = Carriers.of(response, units, fitted, residuals)
        residuals = carriers.noise(residuals)
        r, w = residuals * ~is_outlying, response.weights(fitted) * ~is_outlying
        totals, weights = units.totals(r), units.totals(w)
        dispersion = r @ r / w.sum()
        if knows_variances(response, units):
            dispersion = overfitting(response.scores(fitted), r) if response.is_profiled else 1
        covariance = max(0, totals @ totals - r @ r) / max(weights @ weights - w @ w, TINY)
        thirds = (r**3).sum() / w.sum(), (totals**3).sum() / w.sum()
        return cls(response, units, carriers, residuals, dispersion, covariance, *thirds)

    @property
    def are_known(self) -> bool:
        return knows_variances(self.response, self.units)

    def sandwich(self, directions: Array) -> Array:
        totals = self.units.within_strata(self.units.totals(directions * self.residuals))
        return totals @ totals.T

    def pooled(self, directions: Array, weights: Array) -> Array:
        own = (directions * self._own(weights)) @ directions.T
        if not self.covariance:
            return own
        totals = self.units.totals(directions * weights)
        return own + self.covariance * totals @ totals.T

    def _own(self, weights: Array) -> Array:
        return weights * np.maximum(self.dispersion - self.covariance * weights, 0)

    def degrees_of_freedom(self, direction: Array, weights: Array) -> float:
        """Of one direction's sandwich: the units that in effect carry it, less 1."""
        totals = self.units.totals(
            np.array([direction**2 * self._own(weights), direction * weights])
        )
        count = effective_count(totals[0] + self.covariance * totals[1] ** 2)
        return max(1.0, count - 1 if self.units.strata is None else count * self.units.free_share)

    def third(self, direction: Array, eta: Array) -> float:
        """The third cumulant of one direction's sum, pooled."""
        weights, family = self.response.weights(eta), self.response.family
        cubes = direction * direction * direction * weights
        if self.are_known:
            return (cubes * family.third_cumulants(family.mean(eta))).sum()
        sums, sizes = self.units.totals(np.array([direction * weights, weights]))
        between = (sums**3 / sizes**2).sum()
        return self.unit_third * between + self.row_third * (cubes.sum() - between)
