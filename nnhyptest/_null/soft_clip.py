"""Inputs with their far values drawn in."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array

LINEAR_WITHIN = 3.0  # robust deviations
CENTRAL_90 = 3.29  # the width of a normal's central 90%, in deviations


@dataclass(frozen=True)
class SoftClip:
    """A monotone map of each column: linear in its bulk, logarithmic in its tails.

    The package's own networks see their inputs through it. Plain standardising would let one far
    value squeeze all others into a point.
    """

    median: Array
    spread: Array
    centre: Array
    scale: Array

    @classmethod
    def of(cls, values: Array) -> "SoftClip":
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0)
        spread = np.where(high - low > 1e-14, (high - low) / CENTRAL_90, 1.0)
        clipped = cls(median, spread, np.zeros(1), np.ones(1)).exact(values)
        # The standardised inputs keep their own scales: a factor's indicators share one.
        return cls(median, spread, clipped.mean(axis=0), clipped.std(axis=0) / values.std(axis=0))

    @classmethod
    def none(cls, count: int) -> "SoftClip":
        """For so many indicators, which lie within its bulk."""
        return cls(np.zeros(count), np.ones(count), np.zeros(count), np.ones(count))

    def exact(self, values: Array) -> Array:
        u = (values - self.median) / self.spread
        bulk = np.clip(u, -LINEAR_WITHIN, LINEAR_WITHIN)
        return (bulk + np.sign(u) * np.log1p(np.abs(u - bulk)) - self.centre) / self.scale

    def __call__(self, values: Array) -> Array:
        return self.exact(values).astype(np.float32)

    def slopes(self, values: Array) -> Array:
        beyond = np.maximum(np.abs(values - self.median) / self.spread - LINEAR_WITHIN, 0)
        return 1 / ((1 + beyond) * self.spread * self.scale)


def soft_clipped(values: Array) -> Array:
    return SoftClip.of(values)(values)
