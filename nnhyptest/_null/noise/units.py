"""Which rows are independent, and what follows from that: folds, held-out fits and the sandwich."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._additive.reml import AdditiveFit
from ..._base.arrays import Array
from ..._base.seeds import Key
from ..._design import Design

N_FOLDS = 5


@dataclass(frozen=True)
class Units:
    """The independent units are the clusters, or else the rows."""

    of_rows: Array  # the number of each row's unit
    are_clusters: bool
    key: Key  # of the folds

    @classmethod
    def of(cls, design: Design, seed: int) -> "Units":
        clusters = design.dataset.clusters
        numbers = np.arange(design.n_rows) if clusters is None else clusters
        return cls(numbers, clusters is not None, Key(seed).child("folds"))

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

    @cached_property
    def _members(self) -> Any:
        rows = np.arange(len(self.of_rows))
        return sparse.csr_array((np.ones(len(rows)), (self.of_rows, rows)))

    def degrees_of_freedom(self, n_coefficients: int) -> int:
        """Of Student's t, for an estimate whose variance is a sandwich."""
        return max(1, self.count - (1 if self.are_clusters else n_coefficients))
