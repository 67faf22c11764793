"""Noise that is a sum of independent coins, as all the laws here are.

A coin takes two values, with a mean of 0 and a variance of 1, so the chance of its higher value
fixes both. At a chance of 1/2 it is a random sign.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import special

from ..._base.arrays import Array
from .carrying import effective_count
from .units import Units

LEAST_CHANCE = 1e-12


class Part(Protocol):
    """A linear map from coins to the rows."""

    @property
    def chances(self) -> Array: ...

    def spread(self, coins: Array) -> Array:
        """From ``(count, coins)`` to ``(count, rows)``."""

    def loadings(self, directions: Array) -> Array:
        """The transpose of that: what each coin adds to each direction's score."""


@dataclass(frozen=True)
class ByRow:
    deviations: Array
    chances: Array

    def spread(self, coins: Array) -> Array:
        return coins * self.deviations

    def loadings(self, directions: Array) -> Array:
        return directions * self.deviations


@dataclass(frozen=True)
class ByUnit:
    """Each unit's coin multiplies its rows' `pattern`."""

    pattern: Array
    chances: Array
    units: Units

    @classmethod
    def signs(cls, pattern: Array, units: Units) -> "ByUnit":
        return cls(pattern, np.full(units.count, 0.5), units)

    def spread(self, coins: Array) -> Array:
        return coins[:, self.units.of_rows] * self.pattern

    def loadings(self, directions: Array) -> Array:
        return self.units.totals(directions * self.pattern)


def _values(chances: Array) -> tuple[Array, Array]:
    """The lower and the higher."""
    chances = np.clip(chances, LEAST_CHANCE, 1 - LEAST_CHANCE)
    high = np.sqrt((1 - chances) / chances)
    return -1 / high, high


@dataclass(frozen=True)
class Coins:
    parts: tuple[Part, ...]

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        def tossed(chances: Array) -> Array:
            low, high = _values(chances)
            return low + (rng.random((count, len(chances))) < chances) * (high - low)

        first, *rest = (part.spread(tossed(part.chances)) for part in self.parts)
        return sum(rest, first)

    def cumulants(self, directions: Array) -> "CoinSums":
        loadings = np.hstack([part.loadings(directions) for part in self.parts])
        return CoinSums(loadings, np.concatenate([part.chances for part in self.parts]))


@dataclass(frozen=True)
class CoinSums:
    loadings: Array  # (scores, coins)
    chances: Array
    free_share: float | None = None  # degrees of freedom for each coin, if the tail is Student's

    def degrees_of_freedom(self) -> Array | None:
        """The squares of n normal loadings are as concentrated as n / 3 equal ones."""
        if self.free_share is None:
            return None
        counts = 3 * np.array([effective_count(own**2) for own in self.loadings])
        return np.maximum(np.minimum(counts, len(self.chances)) * self.free_share, 1)

    @cached_property
    def variances(self) -> Array:
        return np.einsum("ij,ij->i", self.loadings, self.loadings)

    def covariance(self) -> Array:
        return self.loadings @ self.loadings.T

    def skewness(self) -> Array:
        third = self.loadings**3 @ np.add(*_values(self.chances))
        return third / np.maximum(self.variances**1.5, np.finfo(float).tiny)

    def of(self, combinations: Array) -> "CoinSums":
        return replace(self, loadings=combinations @ self.loadings)

    def scaled(self, which: Array, factors: Array) -> "CoinSums":
        return replace(self, loadings=self.loadings[which] * factors[:, None])

    @cached_property
    def _steps(self) -> tuple[Array, Array, Array]:
        """The scores with every coin low, what each coin adds if high, and its log-odds."""
        low, high = _values(self.chances)
        return self.loadings @ low, self.loadings * (high - low), -2 * np.log(high)

    def largest(self) -> Array:
        all_low, steps, _ = self._steps
        return all_low + np.maximum(steps, 0).sum(axis=1)

    def generating(self, t: Array) -> tuple[Array, Array, Array]:
        all_low, steps, log_odds = self._steps
        tilted = log_odds + t[:, None] * steps
        logs = special.log_expit(-log_odds) - special.log_expit(-tilted)
        means = steps * (chances := special.expit(tilted))
        second = np.einsum("ij,ij->i", means, steps * (1 - chances))
        return t * all_low + logs.sum(axis=1), all_low + means.sum(axis=1), second
