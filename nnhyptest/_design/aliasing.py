"""Columns that others determine. Factors may share a level, as a placebo does with "no route"."""

from collections.abc import Sequence

import numpy as np

from .._base.arrays import Array
from .._base.columns import Columns
from .._base.errors import DataError
from .._base.text import listed

COLLINEAR = 1e-7  # the part of a column left by the others, relative to its size, as in R's lm
ROUNDING = 1e-5  # of a column's weight in a combination of length 1


def aliases_of(inputs: Columns, owners: list[str]) -> Array:
    """``(columns, aliases)``: the combinations of the centred `inputs` that are 0 in every row.

    An owner of columns must have some effect that the others lack.
    """
    sizes = np.linalg.norm(triangle := inputs.triangle(), axis=0)
    if not (abs(np.diag(triangle)) < COLLINEAR * sizes).any():
        return np.empty((len(owners), 0))
    _, values, axes = np.linalg.svd(triangle / sizes)
    aliases, names = axes[values < COLLINEAR].T, np.array(owners)
    for owner in reversed(dict.fromkeys(owners)):
        if _rank(own := aliases[names == owner]) == len(own):
            weights = abs(aliases @ np.linalg.pinv(own)).max(axis=1)
            sources = dict.fromkeys(names[(weights > ROUNDING) & (names != owner)].tolist())
            raise DataError(
                f"{owner!r} is an exact linear function of {listed(sources)}, so their effects "
                "cannot be told apart. Remove one of them."
            )
    return aliases * (abs(aliases) > ROUNDING)


def redundant(aliases: Array, first: Sequence[int]) -> list[int]:
    """Columns without which the rest are independent, of which all that can be are of `first`."""
    found: list[int] = []
    for column in (*reversed(first), *reversed(range(len(aliases)))):
        if len(found) < aliases.shape[1] and _rank(aliases[[*found, column]]) > len(found):
            found.append(column)
    return found


def _rank(weights: Array) -> int:
    return int(np.linalg.matrix_rank(weights, tol=ROUNDING))
