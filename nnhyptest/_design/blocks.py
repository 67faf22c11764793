"""A block's columns, and their principal components."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg

from .._base import limits
from .._base.arrays import Array
from .._base.errors import DataError
from .._base.text import listed
from .formula import WrittenBlock
from .table.columns import is_missing, read_column

# The leading components are inputs of the networks, and lines of the additive model.
MOST_LEADING, ROWS_FOR_A_LEADING = 16, 20
MOST_COMPONENTS = 1_000
NEGLIGIBLE = 1e-6  # of the first component's deviation


def holds_vectors(series: pd.Series) -> bool:
    cells = series.dropna() if series.dtype.kind == "O" else series.iloc[:0]
    return len(cells) > 0 and isinstance(cells.iloc[0], list | tuple | np.ndarray)


def read_numbers(block: WrittenBlock, columns: dict[str, pd.Series]) -> Array:
    """``(rows, columns)``, with NaN where a value is missing."""
    parts = [
        _vectors(n, own) if holds_vectors(own) else _numbers(n, own) for n, own in columns.items()
    ]
    if (cells := sum(part.size for part in parts)) > limits.CELLS:
        raise DataError(
            f"The block {block.name!r} has {cells:,} cells, and the limit is {limits.CELLS:,}. "
            "Use fewer columns, or a random sample of the rows."
        )
    if infinite := [
        name for name, part in zip(columns, parts, strict=True) if np.isinf(part).any()
    ]:
        raise DataError(
            f"{listed(infinite)} has infinite values. Correct them, or leave them empty."
        )
    return np.column_stack(parts)


def _numbers(name: str, series: pd.Series) -> Array:
    if series.dtype.kind in "iufb":
        return series.to_numpy(float, na_value=np.nan)
    values, are_known = np.full(len(series), np.nan), ~is_missing(name, series)
    column = read_column(name, series[are_known])
    if len(column.levels) > 2 and not column.ordered:
        raise DataError(
            f"A block holds numbers, but {name!r} has the levels {listed(column.levels)}. Order "
            "them, or make it a term of its own."
        )
    values[are_known] = column.values
    return values


def _vectors(name: str, series: pd.Series) -> Array:
    """An image counts as the vector of its pixels."""
    are_known = series.notna().to_numpy()
    try:
        known = np.array(series[are_known].tolist(), float).reshape(are_known.sum(), -1)
    except (TypeError, ValueError):
        raise DataError(
            f"Each vector in {name!r} must hold as many numbers as the others."
        ) from None
    values = np.full((len(series), known.shape[1]), np.nan)
    values[are_known] = known
    return values


@dataclass(frozen=True)
class Block:
    """The components are those of the standardised columns, and have a variance of 1."""

    centre: Array
    rotation: Array  # (columns, components), from the columns in their own units
    loadings: Array  # (columns, components), to the standardised columns
    scores: Array  # (rows, components)
    n_leading: int

    @classmethod
    def of(cls, name: str, values: Array) -> "Block":
        sizes = np.maximum(abs(values).max(axis=0), 1e-300)
        centre, deviations = (values / sizes).mean(axis=0), (values / sizes).std(axis=0)
        scales = np.divide(1, deviations, out=np.zeros(len(sizes)), where=deviations > 1e-12)
        if not scales.any():
            raise DataError(f"No column of the block {name!r} varies, so it can have no effect.")
        scores, roots, axes = linalg.svd((values / sizes - centre) * scales, full_matrices=False)
        count = min(int((roots > NEGLIGIBLE * roots[0]).sum()), MOST_COMPONENTS)
        scores, roots, axes = scores[:, :count], roots[:count] / len(values) ** 0.5, axes[:count].T
        signs = np.sign(np.cos(np.arange(len(axes))) @ axes)  # any rule that rounding will not tip
        axes, scores = axes * signs, scores * signs * len(values) ** 0.5
        n_leading = min(count, MOST_LEADING, max(1, len(values) // ROWS_FOR_A_LEADING))
        rotation = axes * (scales / sizes)[:, None] / roots
        return cls(centre * sizes, rotation, axes * roots, scores, n_leading)

    @property
    def deviations(self) -> Array:
        """That the components have among the standardised columns."""
        return np.linalg.norm(self.loadings, axis=0)

    @property
    def penalty(self) -> Array:
        """A ridge on the columns' coefficients, that spares the leading components."""
        variances = self.deviations**2
        return (np.arange(len(variances)) >= self.n_leading) * variances.mean() / variances

    def at(self, values: Array) -> Array:
        if values.shape[1] != len(self.centre):
            raise DataError(
                f"A block was fitted with {len(self.centre):,} columns, and the new data gives it "
                f"{values.shape[1]:,}."
            )
        return (values - self.centre) @ self.rotation
