"""A back end's splines less their lines, and the copies that let a saved result do without it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
import scipy
from scipy import linalg

from .._base.arrays import Array
from .._base.columns import to_keep
from .._design.terms import standardised
from .model import Component, Model

Spline = Callable[[Array, int, str], tuple[Array, Array]]
NODES = 1_000  # by rank, and as many by value; a cubic through them is exact to rounding

_IN_USE: WeakValueDictionary[bytes, Array] = WeakValueDictionary()


class Kept(NamedTuple):
    rows: Array  # in the order of their values, which are distinct
    matrix: Array  # at those rows
    penalty: Array


@dataclass(frozen=True)
class Curvatures:
    """`kept` is keyed by the variable's position, `k` and `bs`."""

    spline: Spline
    kept: dict[tuple[int, int, str], Kept] = field(default_factory=dict)

    def __call__(self, model: Model, at: int, component: Component) -> tuple[Array, Array]:
        x, key = standardised(model.variables[at].values), (at, component.k, component.bs)
        if key not in self.kept:
            matrix, penalty = _curvature(x, component, self.spline)
            rows = _nodes(x)
            self.kept[key] = Kept(rows, matrix[rows].astype(float), penalty)
            return matrix, penalty
        rows, matrix, penalty = self.kept[key]
        return to_keep(scipy.interpolate.CubicSpline(x[rows], matrix)(x)), penalty


def _nodes(x: Array) -> Array:
    distinct, rows = np.unique(x.round(12), return_index=True)
    by_rank = np.linspace(0, len(rows) - 1, NODES).round().astype(int)
    by_value = np.searchsorted(distinct, np.linspace(distinct[0], distinct[-1], NODES)[:-1])
    return rows[np.union1d(by_rank, by_value)]


def _curvature(x: Array, component: Component, spline: Spline) -> tuple[Array, Array]:
    """Columns of unit variance, orthogonal to each other and to the line, smoothest first.

    This is the Demmler-Reinsch basis. The smoothest column's penalty is 1.
    """
    matrix, penalty = spline(x, component.k, component.bs)
    roughness, directions = linalg.eigh(penalty)
    rank = min(component.k - (1 if component.bs in ("cs", "ts") else 2), len(roughness))
    roughness = np.maximum(roughness[-rank:], roughness[-1] * np.finfo(float).eps)
    matrix = matrix @ (directions[:, -rank:] / np.sqrt(roughness))
    matrix -= matrix.mean(axis=0)
    matrix -= np.outer(x, x @ matrix / len(x))
    columns, sizes, _ = linalg.svd(matrix, full_matrices=False)
    kept = sizes > 1e-9 * sizes[0]
    return _shared(to_keep(columns[:, kept] * np.sqrt(len(x)))), (sizes[0] / sizes[kept]) ** 2


def _shared(matrix: Array) -> Array:
    """The tests' model and those for comparison have the same columns."""
    return _IN_USE.setdefault(hashlib.sha1(matrix.T, usedforsecurity=False).digest(), matrix)
