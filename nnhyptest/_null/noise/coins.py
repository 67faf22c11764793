"""Noise that is a sum of independent coins, as all the laws here are.

A coin takes two values, with a mean of 0 and a variance of 1, so the chance of its higher value
fixes both. At a chance of 1/2 it is a random sign.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import numpy as np

from ..._base.arrays import Array
from .carried import Absorbed
from .carrying import effective_count
from .law import Carried, Law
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
    are_signs: bool = False  # which in the data are all +1
    rival: "Coins | None" = None

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        def toss(chances: Array) -> Array:
            low, high = _values(chances)
            return low + (rng.random((count, len(chances))) < chances) * (high - low)

        first, *rest = (part.spread(toss(part.chances)) for part in self.parts)
        return sum(rest, first)

    def cumulants(self, directions: Array) -> "CoinSums":
        each = [part.loadings(directions) for part in self.parts]
        loadings = np.hstack(each) if each[1:] else each[0]
        chances = np.concatenate([part.chances for part in self.parts])
        rival = self.rival.cumulants(directions) if self.rival else None
        return CoinSums(loadings, chances, are_signs=self.are_signs, rival=rival)


def row_variances(law: Law) -> Array | None:
    """If its rows are independent, but for what a baseline hazard or thresholds take of them."""
    if isinstance(law, Carried) and all(isinstance(c, Absorbed) for c in law.carriers.each):
        law = law.law
    if not isinstance(law, Coins):
        return None
    each = [
        part.deviations if isinstance(part, ByRow) else part.pattern
        for part in law.parts
        if isinstance(part, ByRow) or (isinstance(part, ByUnit) and not part.units.are_clusters)
    ]
    return np.square(each).sum(axis=0) if len(each) == len(law.parts) else None


@dataclass(frozen=True)
class CoinSums:
    loadings: Array  # (scores, coins)
    chances: Array
    free_share: float | None = None  # degrees of freedom for each coin, if the tail is Student's
    are_signs: bool = False
    rival: "CoinSums | None" = None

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
        third = (self.loadings**2 * self.loadings) @ np.add(*_values(self.chances))
        return third / np.maximum(self.variances**1.5, np.finfo(float).tiny)

    def reaching(self, scores: Array) -> "CoinSums":
        """The law's residuals are not quite the data's. Where a few signs decide, a score that they
        do not add up to could pass the end of its range, so the rest of it is one more sign."""
        if not self.are_signs:
            return self
        rest = np.maximum(abs(scores) - np.sign(scores) * self.loadings.sum(axis=1), 0)
        loadings, chances = np.column_stack([self.loadings, rest]), np.append(self.chances, 0.5)
        return replace(self, loadings=loadings, chances=chances)

    def of(self, combinations: Array) -> "CoinSums":
        rival = self.rival and self.rival.of(combinations)
        return replace(self, loadings=combinations @ self.loadings, rival=rival)

    def scaled(self, which: Array, factors: Array) -> "Multiples":
        chances = np.clip(self.chances, LEAST_CHANCE, 1 - LEAST_CHANCE)
        gaps, loadings = (
            (chances * (1 - chances)) ** -0.5,
            np.require(self.loadings, float, ["C", "W"]),
        )
        return Multiples(loadings, gaps, chances, which, factors)


@dataclass(frozen=True)
class Multiples:
    """The scores ``factors * loadings[which]``, of coins whose two values are `gaps` apart."""

    loadings: Array
    gaps: Array
    chances: Array
    which: Array
    factors: Array

    def largest(self) -> Array:
        from .coin_kernel import largest

        return largest(self.loadings, self.gaps, self.chances, self.which, self.factors)

    def generating(self, t: Array, some: Array) -> Array:
        from .coin_kernel import generating

        which, factors = self.which[some], self.factors[some]
        return generating(self.loadings, self.gaps, self.chances, which, factors, t)
