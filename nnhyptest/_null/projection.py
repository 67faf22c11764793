"""Takes from residuals what the null model could have fitted, as the observed ones have lost it."""

from dataclasses import dataclass, replace

import numpy as np

from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._design.responses import Absorber, unabsorbed
from .null_model import NullFit

SAY_LEFT = 0.01  # to rows that are left out, since a column may be theirs alone


@dataclass(frozen=True)
class Projection:
    """The null GAM's smoother is ``W X inverse X'``, with `weights` as the diagonal of ``W``.

    ``X`` is those `columns` of the study's basis, and then the `selected` ones. The basis is passed
    to each call as `matrix`, so that a projection is small enough to send with every task.
    """

    weights: Array
    columns: Array
    selected: Array
    inverse: Array
    further: Array  # (functions, rows), also taken out
    further_inverse: Array
    absorber: Absorber | None = None  # with one, ``W`` is that times ``I - K``

    @classmethod
    def of(cls, fit: NullFit, precisions: Array | None) -> "Projection":
        gam, none = fit.gam if precisions is None else fit.gam.reweighted(precisions), np.empty(0)
        selected = fit.selected.matrix if fit.selected else np.empty((len(gam.eta), 0))
        return cls(gam.weights, fit.columns, selected, gam.inverse, none, none, gam.absorber)

    @classmethod
    def of_gam(cls, gam: AdditiveFit) -> "Projection":
        """Its `matrix` is the fit's own."""
        none, columns = np.empty(0), np.arange(gam.matrix.shape[1])
        return cls(gam.weights, columns, gam.matrix[:, :0], gam.inverse, none, none, gam.absorber)

    def on_own_columns(self, matrix: Array) -> "tuple[Projection, Array]":
        """With a `matrix` of those alone, for many calls."""
        if len(self.columns) > 0.8 * matrix.shape[1]:
            return self, matrix
        return replace(self, columns=np.arange(len(self.columns))), matrix.take(
            self.columns, axis=1
        )

    def also_off(self, matrix: Array, functions: Array) -> "Projection":
        """Further off what the smoother leaves of these ``(functions, rows)``."""
        further = functions - self._smoothed(matrix, self._weighted(functions))
        gram = self._weighted(further) @ further.T + self.weights.mean() * np.eye(len(further))
        return replace(self, further=further, further_inverse=np.linalg.inv(gram))

    def __call__(self, matrix: Array, residuals: Array) -> Array:
        residuals = residuals - self._weighted(self._smoothed(matrix, residuals))
        return (
            residuals - self._weighted(self._further(residuals)) if len(self.further) else residuals
        )

    def of_directions(self, matrix: Array, directions: Array) -> Array:
        """The transpose: these score any residuals as `directions` score the projected ones."""
        if len(self.further):
            directions = directions - self._further(self._weighted(directions))
        return directions - self._smoothed(matrix, self._weighted(directions))

    def without_say(
        self, matrix: Array, are_out: Array, observed: Array, held_out: Array, is_outlying: Array
    ) -> tuple[Array, Array]:
        """Both kinds of residuals, had these rows no say in the GAM."""
        if not are_out.any():
            return observed, held_out
        taken = self.smoothed_without(matrix, observed * ~is_outlying, are_out)
        return observed - taken, np.where(are_out, observed, held_out) - taken

    def smoothed_without(self, matrix: Array, residuals: Array, are_out: Array) -> Array:
        """What the GAM takes from all the `residuals`, if it is fitted without these rows."""
        out = np.hstack([matrix[np.ix_(are_out, self.columns)], self.selected[are_out]])
        if self.absorber:
            whole = np.hstack([matrix[:, self.columns], self.selected])
            out = unabsorbed(whole.T, self.absorber).T[are_out]
        leverage = self.inverse @ (out.T * self.weights[are_out]) @ out
        rest = np.eye(len(leverage)) - (1 - SAY_LEFT) * leverage
        sums = self._sums(matrix, residuals[None] * np.where(are_out, SAY_LEFT, 1))[0]
        change = np.linalg.solve(rest, self.inverse @ sums)
        return self._weighted(self._combined(matrix, change[None]))[0]

    def _weighted(self, functions: Array) -> Array:
        return self.weights * unabsorbed(functions, self.absorber)

    def _smoothed(self, matrix: Array, weighted: Array) -> Array:
        return self._combined(matrix, self._sums(matrix, weighted) @ self.inverse)

    def _sums(self, matrix: Array, weighted: Array) -> Array:
        return np.hstack([(weighted @ matrix)[:, self.columns], weighted @ self.selected])

    def _combined(self, matrix: Array, of_columns: Array) -> Array:
        coefficients = np.zeros((len(of_columns), matrix.shape[1]))
        coefficients[:, self.columns], added = np.hsplit(of_columns, [len(self.columns)])
        combined = coefficients @ matrix.T
        return combined + added @ self.selected.T if added.size else combined

    def _further(self, weighted: Array) -> Array:
        return weighted @ self.further.T @ self.further_inverse @ self.further
