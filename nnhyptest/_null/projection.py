"""Takes from a direction what the nuisance model could have fitted, as the residuals lack it."""

from dataclasses import dataclass, replace

import numpy as np

from .._additive.reml import AdditiveFit, cross
from .._base.arrays import Array
from .._base.columns import Columns, to_keep
from .._design.responses import GroupEffects, Profiling, profiled, whitened


@dataclass(frozen=True)
class Projection:
    """The GAM's smoother is ``X inverse X' W``, with `weights` as the diagonal of ``W``.

    ``X`` is those `columns` of the sample's basis, then the `selected` ones. The basis is passed
    to each call as `matrix`, so that a projection is small enough to send with every task.
    """

    weights: Array
    columns: Array
    selected: Columns
    inverse: Array
    further: Columns  # also taken out, by a ridge regression
    ridges: Array
    further_inverse: Array
    profiling: Profiling | None  # with one, ``W`` is that times ``I - K``

    @classmethod
    def of(cls, gam: AdditiveFit, columns: Array | None = None) -> "Projection":
        """Without `columns`, its `matrix` is the fit's own."""
        every = np.arange(gam.matrix.shape[1])
        columns = every if columns is None else columns
        selected, none = gam.matrix.take(every[len(columns) :]), gam.matrix.take(every[:0])
        further = none, np.empty(0), np.empty((0, 0))
        return cls(gam.weights, columns, selected, gam.inverse, *further, gam.profiling)

    def on_own_columns(self, matrix: Columns) -> "tuple[Projection, Columns]":
        """With a `matrix` of all its own, for many calls."""
        own, none = self._design(matrix), self.columns[:0]
        return replace(self, columns=np.arange(own.shape[1]), selected=own.take(none)), own

    def also_off(
        self,
        matrix: Columns,
        functions: Columns,
        strength: Array | float = 1.0,
        ridge: float = 1.0,
    ) -> "Projection":
        """Further off that share of what the smoother leaves of these.

        A `ridge` of so many rows spares a function of which the smoother leaves next to nothing.
        """
        strengths = np.broadcast_to(strength, functions.shape[1])
        if not len(kept := np.flatnonzero(strengths > 0)):
            return self
        new = self.off_smoother(matrix, functions.take(kept))
        further = Columns.of(self.further, to_keep(new.dense) if new.is_written_out else new)
        gram = cross(further, further, self.weights, self.profiling)
        ridges = gram.diagonal()[-len(kept) :] * (1 / strengths[kept] - 1)
        ridges = np.append(self.ridges, ridges + self.weights.mean() * ridge)
        inverse = np.linalg.inv(gram + np.diag(ridges))
        return replace(self, further=further, ridges=ridges, further_inverse=inverse)

    def __call__(self, matrix: Columns, residuals: Array) -> Array:
        steps = (self._design(matrix), self.inverse), (self.further, self.further_inverse)
        for columns, inverse in steps[: 1 + bool(len(self.ridges))]:
            fitted = (columns @ (residuals @ columns @ inverse).T).T
            residuals = residuals - self.weights * profiled(fitted, self.profiling)
        return residuals

    def of_directions(self, matrix: Columns, directions: Array) -> Array:
        """The transpose: these score any residuals as `directions` score the projected ones."""
        return self.of_columns(matrix, Columns.of(directions.T)).dense.T

    def of_columns(self, matrix: Columns, columns: Columns) -> Columns:
        if len(self.ridges):
            columns = self._off(self.further, self.further_inverse, columns)
        return self.off_smoother(matrix, columns)

    def off_smoother(self, matrix: Columns, columns: Columns) -> Columns:
        return self._off(self._design(matrix), self.inverse, columns)

    def whitened(self, directions: Array) -> Array:
        """What any groups leave of them."""
        return whitened(directions, self.profiling)

    def within_groups(self, columns: Columns) -> Columns:
        """The same."""
        has_groups = isinstance(self.profiling, GroupEffects)
        return Columns.of(self.whitened(columns.dense.T).T) if has_groups else columns

    def _design(self, matrix: Columns) -> Columns:
        are_all = np.array_equal(self.columns, np.arange(matrix.shape[1]))
        return Columns.of(matrix if are_all else matrix.take(self.columns), self.selected)

    def _off(self, design: Columns, inverse: Array, columns: Columns) -> Columns:
        return columns.minus(design, inverse @ cross(design, columns, self.weights, self.profiling))
