"""Linear filters from independent noise to residuals that are not independent themselves.

A reference distribution is made for the noise, and a direction is taken back to it.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import linalg

from ..._base.arrays import Array
from ..._base.columns import Columns
from ..._design.responses import GroupEffects, Profiling, Response
from ..units import Units

# 1 - 0.55 k - 0.45 k^6 is within 0.02 of the root of 1 - k up to 0.8, and is 0 at 1.
ROOT, ROOTS_POWER = 0.55, 6
MOST_LAGS, ROWS_FOR_A_LAG = 13, 20  # a year of months, and one more


class Filter(Protocol):
    def forward(self, noise: Array) -> Array:
        """To ``(count, rows)`` residuals."""

    def back(self, directions: Array) -> Array:
        """The transpose."""

    def innovations(self, residuals: Array) -> Array:
        """What the reference distribution is to be made from."""


@dataclass(frozen=True)
class Profiled:
    """A baseline hazard, thresholds or groups take their part of the noise. So a score has the
    variance ``h' W (I - K) h``, which the root of ``I - K`` gives it."""

    profiling: Profiling
    weights: Array

    def back(self, directions: Array) -> Array:
        if isinstance(self.profiling, GroupEffects):
            return self.profiling.power(directions, 0.5)
        power = once = self.profiling(directions)
        for _ in range(ROOTS_POWER - 1):
            power = self.profiling(power)
        return directions - ROOT * once - (1 - ROOT) * power

    def forward(self, noise: Array) -> Array:
        return self.weights * self.back(noise / self.weights)

    def innovations(self, residuals: Array) -> Array:
        return residuals


@dataclass(frozen=True)
class Autoregression:
    """Each series' residuals follow their own past. `bands` are the diagonals of the lower
    triangular matrix that takes them, in `order`, to innovations."""

    order: Array
    bands: Array

    @classmethod
    def fitted(cls, residuals: Array, order: Array, series: Array) -> "Autoregression":
        """By Burg's method, which keeps it stationary, with as many lags as BIC allows."""
        from statsmodels.tsa.stattools import levinson_durbin_pacf, pacf_burg

        count, lags = len(order), np.empty(0)
        if residuals.any():
            most = max(1, min(MOST_LAGS, count // ROWS_FOR_A_LAG))
            partial = pacf_burg(residuals[order] / abs(residuals).max(), most, demean=False)[0]
            partial[1:] = np.nan_to_num(partial[1:]).clip(-0.99, 0.99)
            criterion = np.cumsum(count * np.log1p(-(partial[1:] ** 2)) + np.log(count))
            lags = levinson_durbin_pacf(partial[: criterion.argmin() + 2])[0]
        bands, series = np.zeros((len(lags) + 1, count)), series[order]
        bands[0] = 1
        for lag, coefficient in enumerate(lags, 1):
            bands[lag, :-lag] = -coefficient * (series[lag:] == series[:-lag])
        return cls(order, bands)

    def _solved(self, values: Array, transposed: str) -> Array:
        solved = np.empty_like(values, float)
        options = {"uplo": "L", "trans": transposed}
        solved[:, self.order] = linalg.lapack.dtbtrs(self.bands, values.T[self.order], **options)[
            0
        ].T
        return solved

    def forward(self, noise: Array) -> Array:
        return self._solved(noise, "N")

    def back(self, directions: Array) -> Array:
        return self._solved(directions, "T")

    def innovations(self, residuals: Array) -> Array:
        ordered, innovations = residuals[self.order], np.zeros(len(residuals))
        for lag, band in enumerate(self.bands):
            innovations[self.order[lag:]] += (band * ordered)[: len(ordered) - lag]
        return innovations


@dataclass(frozen=True)
class FinitePopulation:
    """A survey's scores vary less where much of a stratum was sampled. Draws are not shrunk, which
    is cautious."""

    scales: Array

    def back(self, directions: Array) -> Array:
        return directions * self.scales

    def forward(self, noise: Array) -> Array:
        return noise

    def innovations(self, residuals: Array) -> Array:
        return residuals


@dataclass(frozen=True)
class Whitening:
    """From the residuals down to the noise. Most responses need none."""

    each: tuple[Filter, ...]

    @classmethod
    def of(cls, response: Response, units: Units, fitted: Array, residuals: Array) -> "Whitening":
        serial = (Autoregression.fitted(residuals, *units.timeline),) if units.timeline else ()
        finite = () if units.scales is None else (FinitePopulation(units.scales),)
        return cls((*serial, *finite)).at(response, fitted)

    def at(self, response: Response, eta: Array) -> "Whitening":
        """For another fit of the same rows."""
        if not (profiling := response.profiling(eta)):
            return self
        rest = (step for step in self.each if not isinstance(step, Profiled))
        return Whitening((Profiled(profiling, response.weights(eta)), *rest))

    def forward(self, noise: Array) -> Array:
        for step in reversed(self.each):
            noise = step.forward(noise)
        return noise

    def back(self, directions: Array) -> Array:
        for step in self.each if len(directions) else ():
            directions = step.back(directions)
        return directions

    def of_columns(self, directions: Columns) -> Columns:
        """As `back`."""
        return Columns.of(self.back(directions.dense.T).T) if self.each else directions

    def innovations(self, residuals: Array) -> Array:
        for step in self.each:
            residuals = step.innovations(residuals)
        return residuals
