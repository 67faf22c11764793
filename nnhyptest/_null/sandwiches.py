"""Sandwiches that are more than a sum over units: of strata, replicates and two-way clusters."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._base.arrays import Array, indicators, sums
from .._design.groups import combined
from .._design.sampling import Sampling


@dataclass(frozen=True)
class Stratified:
    """Units vary about their stratum's mean. Those without a row here have totals of 0."""

    strata: Array  # of each unit
    sizes: Array  # of each stratum, in the whole sample
    factors: Array  # of each unit's variance

    @cached_property
    def _members(self) -> Any:
        return indicators(self.strata)

    @cached_property
    def _present(self) -> Array:
        return np.bincount(self.strata)

    @property
    def df(self) -> int:
        return int(np.minimum(self._present, np.maximum(self.sizes - 1, 1)).sum())

    def deviations(self, totals: Array) -> Array:
        """Less that part of their mean which gives the whole sample's sum of squares. A lonely
        unit is set against the mean of all, which is 0."""
        parts = (1 - np.sqrt(1 - self._present / self.sizes)) * (self.sizes > 1)
        means = sums(self._members, totals) * parts / self._present
        scales = np.sqrt(self.sizes / np.maximum(self.sizes - 1, 1))
        return (totals - means[..., self.strata]) * scales[self.strata]

    def concentration(self, shares: Array) -> Array:
        sizes, members = np.maximum(self.sizes, 2), self._members
        each = sums(members, shares**2) * sizes * (sizes - 2) + sums(members, shares) ** 2
        return each @ (sizes - 1.0) ** -2


@dataclass(frozen=True)
class Replicated:
    """To first order, a replicate's estimate differs from the full sample's by its score."""

    changes: Array  # (replicates, units): of the weights, scaled; each unit's have a length of 1
    factors: Array

    @cached_property
    def df(self) -> int:
        """The rank, by the weights' variance along each axis."""
        sizes = np.linalg.eigvalsh(self.changes @ self.changes.T)
        return max(1, min(len(sizes) - 1, int((sizes > 1e-3 * sizes.mean()).sum())))

    def deviations(self, totals: Array) -> Array:
        return totals @ self.changes.T

    def concentration(self, shares: Array) -> Array:
        """Each unit's share counts as often as the replicates confound it with others', up to a
        pair in a stratum. Past that, their number is the bound."""
        confounded = np.clip(len(self.factors) / self.df, 1, 2)
        return np.maximum(confounded * (shares**2).sum(axis=-1), 1 / self.df)


def survey_of(sampling: Sampling, units: Array) -> Stratified | Replicated | None:
    if replicates := sampling.replicates:
        changes = (replicates.factors - 1) * np.sqrt(replicates.scales)[:, None]
        factors = (changes**2).sum(axis=0)
        return Replicated(changes / np.sqrt(np.maximum(factors, 1e-300)), factors)
    if sampling.whole is None or sampling.strata is None:
        return None
    strata = sampling.strata[np.unique(units, return_index=True)[1]]
    return Stratified(strata, sampling.whole.sizes, sampling.whole.factors[strata])


@dataclass(frozen=True)
class Crossed:
    """The second of two ways of clustering, and the cells in which the two meet."""

    clusters: Any
    cells: Any

    @classmethod
    def of(cls, first: Array, second: Array) -> "Crossed":
        return cls(indicators(second), indicators(combined([first, second])))

    @property
    def count(self) -> int:
        return int(self.clusters.shape[0])

    def excess(self, parts: Array) -> Array:
        """A root of what the second way's sandwich has beyond the cells'. Its negative part is left
        out, so that the whole is never below the first way's."""
        second, cells = sums(self.clusters, parts), sums(self.cells, parts)
        sizes, axes = np.linalg.eigh(second @ second.mT / (1 - 1 / self.count) - cells @ cells.mT)
        return axes * np.sqrt(np.maximum(sizes, 0))[..., None, :]

    def df(self, information: Array) -> Array:
        shares = sums(self.clusters, information) + 1e-150
        return np.maximum(shares.sum(axis=-1) ** 2 / (shares**2).sum(axis=-1) - 1, 1)
