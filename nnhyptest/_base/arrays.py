"""The array type of the annotations, whose shapes the docstrings give; and sums by group."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array: TypeAlias = NDArray[Any]


def indicators(codes: Array) -> Any:
    """A sparse ``(levels, rows)``."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def sums(members: Any, values: Array) -> Array:
    """Along the last axis, within each level of these `indicators`."""
    flat = values.reshape(-1, values.shape[-1])
    return (members @ flat.T).T.reshape(*values.shape[:-1], members.shape[0])
