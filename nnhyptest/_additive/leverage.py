"""The hat matrix, and residuals that are adjusted for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.arrays import Array
from .._base.columns import SMALL, Columns

LEVERAGE_CAP = 0.9


@dataclass(frozen=True)
class Hat:
    """``F F'``, where ``F`` has these columns side by side, each with a factor for every row."""

    parts: tuple[tuple[Columns, Array], ...]

    def __add__(self, other: "Hat") -> "Hat":
        return Hat(self.parts + other.parts)

    @cached_property
    def leverages(self) -> Array:
        return np.sum([columns.squares() * factors**2 for columns, factors in self.parts], axis=0)

    def factor(self, rows: Array) -> Array:
        """``(*rows.shape, columns)`` of ``F``."""
        flat = rows.ravel()
        each = [own.rows(flat).dense * factors[flat, None] for own, factors in self.parts]
        return np.hstack(each).reshape(*rows.shape, -1)

    def adjusted(self, residuals: Array, groups: Array | None, power: float) -> Array:
        """``(I - H)^-power`` times each row's or group's Pearson residuals, with ``H`` its block.
        A power of 1 gives those of a fit without it, and 1/2 those of CR2."""

        def inflation(leverages: Array) -> Array:
            return (1 - np.minimum(leverages, LEVERAGE_CAP)) ** -power - 1

        if groups is None:
            return residuals * (1 + inflation(self.leverages))
        adjusted, width = residuals.copy(), sum(own.shape[1] for own, _ in self.parts)
        order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
        starts = np.cumsum(sizes) - sizes
        for size in np.unique(sizes[sizes > 0]):
            alike = order[starts[sizes == size, None] + np.arange(size)]
            for rows in np.array_split(alike, min(len(alike), 1 + alike.size * width // SMALL)):
                directions, roots, _ = np.linalg.svd(self.factor(rows), full_matrices=False)
                along = np.einsum("gij,gi->gj", directions, residuals[rows])
                adjusted[rows] += np.einsum("gij,gj->gi", directions, along * inflation(roots**2))
        return adjusted
