"""How far a null model is in doubt, and the functions of the other terms that it may have missed.

Where both the response and the tested term are rough in the others, they are likely to share more
than the networks have found. A *gain* measures that roughness: what a fit saves on a simpler one
out of fold, in scaled deviance.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg

from .._base.arrays import Array
from .._base.bases import ranks

# Of gains. Where the simpler fit is right, nine in ten are below the first.
BY_CHANCE, CLEAR = 0.5, 7.0
CURVES = 0.1  # of a gain on lines counts, since splines capture most of it
MOST_INPUTS = 10  # among more, the kernel's leading functions are all smooth
SHARPNESS = 8  # of the kernel, over a whole range of ranks
LANDMARKS = 600  # rows, through which the kernel of more rows is approximated
MOST_CELLS = 5_000_000  # functions times rows
ROWS_AT_ONCE = 100


def degree(gain: float) -> float:
    """From 0 to 1. All that a gain brings in comes by this ramp, so that no seed tips a switch."""
    return float(np.interp(gain, (BY_CHANCE, CLEAR), (0, 1)))


class Gains(NamedTuple):
    """Of a whole fit, on three simpler ones."""

    on_lines: float
    on_additive: float
    on_selected: float


def doubt(y: Gains, x: Gains) -> float:
    """The degree to which one of the two fits needed its networks, and the other is not simple
    either. What one selected product or step explains in full is no cause for doubt."""
    return max(
        degree(y.on_selected) * degree(max(x.on_additive, CURVES * x.on_lines)),
        degree(x.on_selected) * degree(y.on_additive),
    )


def rough_functions(inputs: Array, count: int) -> Array:
    """``(count or fewer, rows)``: the leading eigenfunctions of a kernel of the inputs' ranks, made
    of the products of two and of three inputs' own kernels."""
    places = np.exp(SHARPNESS * ranks(inputs) / len(inputs)).astype(np.float32)
    step = len(places) / min(len(places), LANDMARKS)
    landmarks = places[np.arange(0, len(places) - 0.5, step).astype(int)]

    def kernel(rows: Array) -> Array:
        pairs = zip(rows.T[..., None], np.ascontiguousarray(landmarks.T), strict=True)
        each = (np.minimum(a * (1 / b), (1 / a) * b) for a, b in pairs)  # exp(-|difference|)
        mean = sum(each, np.float32(0)) / inputs.shape[1]
        return mean * mean * (1 + mean)

    sizes, vectors = linalg.eigh(kernel(landmarks), driver="evd")
    count = min(
        count, len(landmarks) // 2, MOST_CELLS // len(places), sum(sizes > 1e-5 * sizes[-1])
    )
    vectors = vectors[:, ::-1][:, :count]
    if len(places) > len(landmarks):
        patterns = pd.util.hash_pandas_object(pd.DataFrame(places), index=False).to_numpy()
        _, firsts, repeated = np.unique(patterns, return_index=True, return_inverse=True)
        blocks = np.array_split(places[firsts], -(-len(firsts) // ROWS_AT_ONCE))
        vectors = np.ascontiguousarray(vectors)
        vectors = np.vstack([kernel(block) @ vectors for block in blocks])[repeated]
    return (vectors / np.sqrt((vectors**2).mean(axis=0))).T.astype(float, order="C")
