"""What a source of candidates gives, a block at a time."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..._base import limits
from ..._base.arrays import Array
from ..._base.errors import DataError
from ..._design.table.columns import is_missing, read_column
from ..._design.table.tables import with_index_columns
from ..reasons import Reason


@dataclass(frozen=True)
class Block:
    """A factor of three or more levels has several `values`: each level against the rest."""

    values: Array  # (lines, rows), with NaN where missing
    owners: Array  # each line's candidate, counted from the block's first
    reasons: Array  # of each candidate, if it has no lines
    are_counts: bool = False  # whether they are known to hold no more than 0, 1 and 2
    frequencies: Array | None = None  # of each line's allele, if they are genotypes
    sets: tuple[Array, ...] | None = None  # the lines of each, if those are what is tested

    @classmethod
    def of_numbers(cls, values: Array) -> "Block":
        return cls(values, np.arange(len(values)), np.zeros(len(values), int))

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> "Block":
        if all(dtype.kind in "iufb" for dtype in table.dtypes):
            return cls.of_numbers(table.to_numpy(float, na_value=np.nan).T)
        lines, reasons = zip(*(_lines(column) for _, column in table.items()), strict=True)
        owners = np.repeat(np.arange(len(lines)), list(map(len, lines)))
        return cls(np.vstack(lines), owners, np.array(reasons))


def _lines(series: pd.Series) -> tuple[Array, Reason]:
    name, none = str(series.name), np.empty((0, len(series)))
    try:
        if not (is_known := ~is_missing(name, series)).any():
            return none, Reason.EMPTY
        column = read_column(name, series[is_known])
    except DataError:
        return none, Reason.UNREADABLE
    if (count := len(column.levels)) > max(2, min(limits.SCREENED_LEVELS, is_known.sum() / 2)):
        return none, Reason.MANY_LEVELS
    known = column.values == np.arange(count)[:, None] if count > 2 else column.values[None]
    lines = np.full((len(known), len(series)), np.nan)
    lines[:, is_known] = known
    return lines, Reason.NONE


# From the positions of the rows that are wanted. It is sent to a worker, so a file's holds no data.
Piece = Callable[[Array], Block]


class Source(Protocol):
    @property
    def labels(self) -> pd.DataFrame:
        """A row for each candidate: its "term", and whatever else is known of it."""

    @property
    def description(self) -> str: ...

    @property
    def rows(self) -> pd.Index:
        """Their identifiers, with a level for each part, if it `has_ids`; else their labels."""

    @property
    def has_ids(self) -> bool: ...

    def piece(self, which: slice | Array) -> Piece: ...

    def digest(self) -> str:
        """Of its values, for a checkpoint."""


def identifiers(table: pd.DataFrame, id: Sequence[str]) -> pd.Index | None:
    """From columns or levels of the index of these names, or else from row labels that are text.

    Numbers without a name may just be the positions that the rows once had.
    """
    table = with_index_columns(table, id)
    if id and all(name in table for name in id):
        return pd.MultiIndex.from_frame(table[list(id)]) if id[1:] else pd.Index(table[id[0]])
    is_text = len(id) == 1 and infer_dtype(table.index) == "string"
    return table.index if is_text else None


def file_digest(path: Path) -> str:
    with reading(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(
            f"There is no file {path}. Workers read it too, so they must see it by this name."
        ) from None
    except (OSError, ValueError, RuntimeError) as error:
        raise DataError(f"{path} is damaged, cut short or unreadable: {error}") from None
