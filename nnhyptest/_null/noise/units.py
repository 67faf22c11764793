"""Which rows are independent, and what follows from that: folds, held-out fits and the sandwich."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..._additive.reml import AdditiveFit
from ..._base.arrays import Array
from ..._base.seeds import Key
from ..._design import Design

N_FOLDS = 5


class Timeline(NamedTuple):
    order: Array  # of the rows: by series, and in each by time
    series: Array  # of each row


@dataclass(frozen=True)
class Units:
    """The independent units are the clusters, or blocks of time, or else the rows."""

    of_rows: Array  # the number of each row's unit
    are_clusters: bool
    key: Key  # of the folds
    strata: Array | None = None  # of each unit
    timeline: Timeline | None = None  # if they are blocks of time

    @classmethod
    def of(cls, design: Design, seed: int) -> "Units":
        groups, sampling, strata, timeline = design.groups, design.dataset.sampling, None, None
        numbers = np.arange(design.n_rows) if groups is None else groups
        if sampling.strata is not None:
            strata = sampling.strata[np.unique(numbers, return_index=True)[1]]
        if design.has_blocks and sampling.times is not None:
            series = design.dataset.clusters
            series = np.zeros(design.n_rows, int) if series is None else series
            timeline = Timeline(np.lexsort([sampling.times, series]), series)
        return cls(numbers, groups is not None, Key(seed).child("folds"), strata, timeline)

    @property
    def name(self) -> str:
        return "blocks of time" if self.timeline else "clusters" if self.are_clusters else "rows"

    @cached_property
    def count(self) -> int:
        return int(self.of_rows.max()) + 1

    @cached_property
    def folds(self) -> Array:
        return self.key.generator().permutation(self.count)[self.of_rows] % N_FOLDS

    @cached_property
    def training_weights(self) -> Array:
        """``(folds, rows)``: 0 in the fold, and a mean of 1."""
        training = (self.folds != np.arange(N_FOLDS)[:, None]).astype(np.float32)
        return training / training.mean(axis=1, keepdims=True)

    def held_out(self, fit: AdditiveFit) -> Array:
        """The fit at each row had its unit been left out."""
        return fit.held_out(self.of_rows if self.are_clusters else None)

    def totals(self, values: Array) -> Array:
        """Of each unit, along the last axis. The squares of scores' totals make a sandwich."""
        return (self._members @ values.T).T if self.are_clusters else values

    def within_strata(self, totals: Array) -> Array:
        """``(count, units)`` about their strata's means, and scaled to keep their variance."""
        if self.strata is None:
            return totals
        sizes = np.bincount(self.strata)
        means = np.array([np.bincount(self.strata, own) for own in totals]).reshape(-1, len(sizes))
        return (totals - (means / sizes)[:, self.strata]) * np.sqrt(sizes / (sizes - 1))[
            self.strata
        ]

    @property
    def free_share(self) -> float:
        """The degrees of freedom that the strata leave of each unit."""
        return 1.0 if self.strata is None else 1 - (self.strata.max() + 1) / self.count

    @cached_property
    def _members(self) -> Any:
        rows = np.arange(len(self.of_rows))
        return sparse.csr_array((np.ones(len(rows)), (self.of_rows, rows)))

    def degrees_of_freedom(self, n_coefficients: int) -> int:
        """Of Student's t, for an estimate whose variance is a sandwich."""
        if self.strata is not None:
            return round(self.count * self.free_share)
        return max(1, self.count - (1 if self.are_clusters else n_coefficients))
