"""Small bases of functions, as columns."""

import numpy as np
import pandas as pd
from scipy import linalg

from .arrays import Array


def orthonormal(columns: Array) -> Array:
    """A basis of their span, with mean squares of 1."""
    basis, sizes, _ = linalg.svd(columns, full_matrices=False)
    return basis[:, sizes > 1e-8 * sizes[0]] * np.sqrt(len(columns))


def hats(places: Array, count: int) -> Array:
    """``(rows, count)``: piecewise-linear functions of `places`, with even knots from 0 to 1."""
    return np.maximum(1 - abs(places * (count - 1) - np.arange(count)[:, None]), 0).T


def ranks(values: Array) -> Array:
    """From 1 along the first axis, with the mean for ties. scipy's take half a second to load."""
    return pd.DataFrame(values).rank().to_numpy().reshape(values.shape)


def centred(functions: Array) -> Array:
    """Along the last axis."""
    return functions - functions.mean(axis=-1, keepdims=True)


def products(first: Array, second: Array) -> Array:
    """Of each of the `first` ``(functions, rows)`` with each of the `second`."""
    return (first[:, None] * second).reshape(-1, first.shape[-1])
