"""Takes from a direction what the nuisance model could have fitted, as the residuals lack it."""

from dataclasses import dataclass, replace

import numpy as np

from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._design.responses import Profiling, profiled, whitened


@dataclass(frozen=True)
class Projection:
    """The GAM's smoother is ``X inverse X' W``, with `weights` as the diagonal of ``W``.

    ``X`` is those `columns` of the sample's basis, then the `selected` ones. The basis is passed
    to each call as `matrix`, so that a projection is small enough to send with every task.
    """

    weights: Array
    columns: Array
    selected: Array
    inverse: Array
    further: Array  # (functions, rows), also taken out, by a ridge regression
    ridges: Array
    further_inverse: Array
    profiling: Profiling | None  # with one, ``W`` is that times ``I - K``

    @classmethod
    def of(cls, gam: AdditiveFit, columns: Array | None = None) -> "Projection":
        """Without `columns`, its `matrix` is the fit's own."""
        columns = np.arange(gam.matrix.shape[1]) if columns is None else columns
        selected, none = gam.matrix[:, len(columns) :].copy(), np.empty((0, len(gam.eta)))
        return cls(
            gam.weights, columns, selected, gam.inverse, none, none[:, 0], none, gam.profiling
        )

    def on_own_columns(self, matrix: Array) -> "tuple[Projection, Array]":
        """With a `matrix` of those alone, for many calls."""
        own = matrix.take(self.columns, axis=1)
        return replace(self, columns=np.arange(len(self.columns))), own

    def also_off(
        self, matrix: Array, functions: Array, strength: Array | float = 1.0, ridge: float = 1.0
    ) -> "Projection":
        """Further off that share of what the smoother leaves of these ``(functions, rows)``.

        A `ridge` of so many rows spares a function of which the smoother leaves next to nothing.
        """
        strengths = np.broadcast_to(strength, len(functions))
        functions, strengths = functions[strengths > 0], strengths[strengths > 0]
        if not len(functions):
            return self
        new = self.off_smoother(matrix, functions)
        ridges = (self._weighted(new) * new).sum(axis=1) * (1 / strengths - 1)
        ridges += self.weights.mean() * ridge
        further, ridges = np.vstack([self.further, new]), np.append(self.ridges, ridges)
        inverse = np.linalg.inv(self._weighted(further) @ further.T + np.diag(ridges))
        return replace(self, further=further, ridges=ridges, further_inverse=inverse)

    def __call__(self, matrix: Array, residuals: Array) -> Array:
        residuals = residuals - self._weighted(self._smoothed(matrix, residuals))
        if len(self.further):
            residuals = residuals - self._weighted(self._further(residuals))
        return residuals

    def of_directions(self, matrix: Array, directions: Array) -> Array:
        """The transpose: these score any residuals as `directions` score the projected ones."""
        if len(self.further):
            directions = directions - self._further(self._weighted(directions))
        return self.off_smoother(matrix, directions)

    def off_smoother(self, matrix: Array, directions: Array) -> Array:
        return directions - self._smoothed(matrix, self._weighted(directions))

    def whitened(self, directions: Array) -> Array:
        """What any groups leave of them."""
        return whitened(directions, self.profiling)

    def _weighted(self, functions: Array) -> Array:
        return self.weights * profiled(functions, self.profiling)

    def _smoothed(self, matrix: Array, weighted: Array) -> Array:
        sums = np.hstack([(weighted @ matrix)[:, self.columns], weighted @ self.selected])
        coefficients = np.zeros((len(sums), matrix.shape[1]))
        coefficients[:, self.columns], added = np.hsplit(sums @ self.inverse, [len(self.columns)])
        combined = coefficients @ matrix.T
        return combined + added @ self.selected.T if added.size else combined

    def _further(self, weighted: Array) -> Array:
        return weighted @ self.further.T @ self.further_inverse @ self.further
