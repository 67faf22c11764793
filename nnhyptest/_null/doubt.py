"""When a null model is in doubt, and the functions of the other terms that it may have missed.

Where both the response and the tested term are rough in the others, they are likely to share more
than the networks have found. So the residuals lose their part along many further functions, chosen
without a look at either.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from .._base.arrays import Array
from .._base.bases import ranks
from .._design.responses import Censored
from .null_model import NOT_ADDITIVE, NullFit

FAR_FROM_LINES = 20  # a gain on them
SHARE = 0.4  # functions for each independent unit; a test loses as much of its information
MOST_INPUTS = 10  # among more, the kernel's leading functions are all smooth
SHARPNESS = 8  # of the kernel, over a whole range of ranks
LANDMARKS = 600  # rows, through which the kernel of more rows is approximated
MOST_CELLS = 5_000_000  # functions times rows
ROWS_AT_ONCE = 2_000


class Gains(NamedTuple):
    """Of a whole fit, out of fold and as a number of rows' deviance, on three simpler ones."""

    on_lines: float
    on_additive: float
    on_selected: float


def is_in_doubt(y: NullFit, x: Gains) -> bool:
    """One of the two fits needed its networks, and the other is not simple either.

    What a selected product or step explains in full is no cause for doubt.
    """
    if y.networks_gain > NOT_ADDITIVE:
        return x.on_additive > NOT_ADDITIVE or x.on_lines > FAR_FROM_LINES
    return x.on_selected > NOT_ADDITIVE and y.gain > NOT_ADDITIVE and is_worth_guarding(y)


def is_worth_guarding(y: NullFit) -> bool:
    """Censored times have their information in a few rows, and rough functions would take most of
    it. So their own fit must have needed its networks."""
    return not isinstance(y.response, Censored) or y.networks_gain > NOT_ADDITIVE


def rough_functions(inputs: Array, count: int) -> Array:
    """``(count or fewer, rows)``: the leading eigenfunctions of a kernel of the inputs' ranks, made
    of the products of two and of three inputs' own kernels."""
    places = (SHARPNESS * ranks(inputs) / len(inputs)).astype(np.float32)
    step = len(places) / min(len(places), LANDMARKS)
    landmarks = places[np.arange(0, len(places) - 0.5, step).astype(int)]

    def kernel(rows: Array) -> Array:
        each = (np.exp(-abs(a[:, None] - b)) for a, b in zip(rows.T, landmarks.T, strict=True))
        mean = sum(each, np.float32(0)) / inputs.shape[1]
        return mean * mean * (1 + mean)

    sizes, vectors = linalg.eigh(kernel(landmarks), driver="evd")
    count = min(
        count, len(landmarks) // 2, MOST_CELLS // len(places), sum(sizes > 1e-5 * sizes[-1])
    )
    vectors = vectors[:, ::-1][:, :count]
    if len(places) > len(landmarks):
        blocks = np.array_split(places, -(-len(places) // ROWS_AT_ONCE))
        vectors = np.vstack([kernel(block) @ vectors for block in blocks])
    return (vectors / np.sqrt((vectors**2).mean(axis=0))).T.astype(float)
