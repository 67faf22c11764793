"""The array type of the annotations, whose shapes the docstrings give; and sums by group."""

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]


@lru_cache(maxsize=2)
def ones(count: int) -> Array:
    """Read-only, and shared: a long table's fits would keep hundreds."""
    found = np.ones(count)
    found.setflags(write=False)
    return found


def indicators(codes: Array) -> Any:
    """A sparse ``(levels, rows)``."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def sums(members: Any, values: Array) -> Array:
    """Along the last axis, within each level of these `indicators`."""
    flat = values.reshape(-1, values.shape[-1])
    return (members @ flat.T).T.reshape(*values.shape[:-1], members.shape[0])
