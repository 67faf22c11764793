"""A fitted null hypothesis, as scores along further directions and the networks need it."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .._base.columns import Columns
from .partial import Nuisance, Partial
from .projection import Projection
from .reference import Reference
from .soft_clip import soft_clipped
from .units import effective_count


@dataclass(frozen=True)
class ResidualNull:
    fitted: Array  # by the other terms, on the link scale
    reference: Reference
    projection: Projection  # also off the terms' own columns
    others: Array  # the inputs with which the tested ones may be seen to interact
    # The tested inputs less their fits by the others, so that an interaction among the others
    # cannot pass for one with them.
    left: Columns
    outlying: tuple[int, ...]  # rows
    doubt: float  # the strength of the rough functions in the projection
    n_effective: float  # the independent units on which the terms' lines in effect rest

    @classmethod
    def of(cls, nuisance: Nuisance, partial: Partial, projection: Projection) -> "ResidualNull":
        sample, x = nuisance.sample, nuisance.x
        inputs = Columns.of(*map(sample.own_inputs, nuisance.terms))
        left = projection.within_groups(projection.of_columns(sample.basis.matrix, inputs))
        n_effective = effective_count(sample.units.totals(left.squares() * projection.weights))
        return cls(
            nuisance.fitted,
            partial.reference,
            projection.also_off(sample.basis.matrix, nuisance.own.matrix, ridge=1e-6),
            nuisance.others,
            Columns.of(*x.left),
            tuple(np.flatnonzero(nuisance.fit.is_outlying).tolist()),
            float(np.max(nuisance.rough.strength)),
            n_effective,
        )

    def unexplained(self, columns: Array | slice = slice(None)) -> Array:
        """``(rows, columns)`` of `left`, on one scale."""
        return _standardised(self.left[:, columns])

    @property
    def observed(self) -> Array:
        return self.reference.residuals.observed

    @property
    def weights(self) -> Array:
        """Of the rows, with a mean of 1."""
        return self.projection.weights / self.projection.weights.mean()


def _standardised(columns: Array) -> Array:
    columns = columns / np.maximum(columns.std(axis=0), 1e-6)
    varies = columns.std(axis=0) > 0.5
    columns[:, varies] = soft_clipped(columns[:, varies])
    return columns
