"""Takes from residuals what the null model could have fitted, as the observed ones have lost it."""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .null_model import NullFit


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
    further: Array  # (directions, rows), also taken out

    @classmethod
    def of(cls, fit: NullFit, columns: Array) -> "Projection":
        none = np.empty((0, len(fit.fitted)))
        selected = fit.selected.matrix if fit.selected else none.T
        return cls(fit.gam.weights, columns, selected, fit.gam.inverse, none)

    def also_off(self, matrix: Array, functions: Array) -> "Projection":
        """Further off what the smoother leaves of these ``(functions, rows)``."""
        return replace(self, further=functions - self._smoothed(matrix, functions * self.weights))

    def __call__(self, matrix: Array, residuals: Array) -> Array:
        projected = residuals - self.weights * self._smoothed(matrix, residuals)
        weighted = self.further * self.weights
        gram = weighted @ self.further.T + self.weights.mean() * np.eye(len(self.further))
        return projected - np.linalg.solve(gram, self.further @ projected.T).T @ weighted

    def _smoothed(self, matrix: Array, weighted: Array) -> Array:
        coefficients = np.zeros((len(weighted), matrix.shape[1]))
        sums = np.hstack([(weighted @ matrix)[:, self.columns], weighted @ self.selected])
        coefficients[:, self.columns], added = np.hsplit(sums @ self.inverse, [len(self.columns)])
        return coefficients @ matrix.T + added @ self.selected.T
