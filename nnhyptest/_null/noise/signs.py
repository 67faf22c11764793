"""Held-out residuals with a random sign for each row or cluster, which keeps its own variance."""

from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Array
from .law import Residuals


@dataclass(frozen=True)
class Signs:
    residuals: Array
    units: Array

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        signs = rng.integers(2, size=(count, self.units.max() + 1), dtype=np.int8) * 2 - 1
        return signs[:, self.units] * self.residuals


def law(residuals: Residuals) -> Signs:
    return Signs(residuals.held_out, residuals.units.of_rows)
