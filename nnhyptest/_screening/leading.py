"""The first candidates, by which a screen judges whether its rows are a series."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Array
from .sources import Source

COUNT, CELLS = 1_000, 1_000_000  # in all, and at a time


def leading(source: Source, rows: Array) -> Iterator[tuple[str, Array]]:
    """Names and values, with the mean for any that is missing. They are read as they are wanted."""
    size, names = int(np.clip(CELLS // len(rows), 1, COUNT)), source.labels["term"]
    for start in range(0, min(len(names), COUNT), size):
        block = source.piece(slice(start, start + size))(rows)
        for owner, line in zip(block.owners, block.values, strict=True):
            if (is_known := np.isfinite(line)).any():
                yield names.iloc[start + owner], np.where(is_known, line, line[is_known].mean())
