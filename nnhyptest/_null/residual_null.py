"""A fitted null hypothesis, as scores along further directions and the networks need it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.arrays import Array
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
    # (rows, tested inputs), less their fits by the others, so that an interaction among the others
    # cannot pass for one with them.
    unexplained: Array
    outlying: tuple[int, ...]  # rows
    doubt: float  # the strength of the rough functions in the projection
    n_effective: float  # the independent units on which the terms' lines in effect rest

    @classmethod
    def of(cls, nuisance: Nuisance, partial: Partial) -> "ResidualNull":
        sample, x, projection = nuisance.sample, nuisance.x, partial.projection
        left = projection.whitened(projection.of_directions(sample.basis.matrix, x.inputs))
        n_effective = effective_count(
            sample.units.totals((left**2).sum(axis=0) * projection.weights)
        )
        return cls(
            nuisance.fitted,
            partial.reference,
            projection.also_off(sample.basis.matrix, nuisance.own.matrix.T, ridge=1e-6),
            nuisance.others,
            _standardised((x.inputs - x.fitted).T),
            tuple(np.flatnonzero(nuisance.fit.is_outlying).tolist()),
            float(np.max(nuisance.rough.strength)),
            n_effective,
        )

    @property
    def observed(self) -> Array:
        return self.reference.residuals.observed

    @cached_property
    def weights(self) -> Array:
        """Of the rows, with a mean of 1."""
        return self.projection.weights / self.projection.weights.mean()


def _standardised(columns: Array) -> Array:
    columns = columns / np.maximum(columns.std(axis=0), 1e-6)
    varies = columns.std(axis=0) > 0.5
    columns[:, varies] = soft_clipped(columns[:, varies])
    return columns
