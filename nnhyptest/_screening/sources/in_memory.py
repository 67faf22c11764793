"""Candidates in a table or an array. A worker is sent each block's values."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..._base.arrays import Array
from ..._base.errors import DataError
from .source import Block, Piece, Source, identifiers

DIGESTED_AT_ONCE = 64
PLINK_EXPORT = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")  # before the markers of --export A


@dataclass(frozen=True)
class TableSource:
    table: pd.DataFrame
    rows: pd.Index
    has_ids: bool
    description = "a table"

    @classmethod
    def of(cls, table: pd.DataFrame, id: Sequence[str]) -> "TableSource":
        if tuple(table.columns[:6]) == PLINK_EXPORT:
            table = table.drop(columns=[name for name in PLINK_EXPORT if name not in (*id, "IID")])
        if (ids := identifiers(table, id)) is None:
            return cls(table, table.index, False)
        return cls(table.drop(columns=list(id), errors="ignore"), ids, True)

    @property
    def labels(self) -> pd.DataFrame:
        return pd.DataFrame({"term": self.table.columns})

    def piece(self, which: slice | Array) -> Piece:
        return partial(_of_table, self.table.iloc[:, which])

    def digest(self) -> str:
        return _digest(self)


def _of_table(table: pd.DataFrame, rows: Array) -> Block:
    return Block.of_table(table.iloc[rows])


@dataclass(frozen=True)
class ArraySource:
    """Its columns are named by their positions, from 0. It may be mapped from a file."""

    array: Array
    description, has_ids = "an array", False

    @classmethod
    def of(cls, array: Array) -> "ArraySource":
        if array.ndim != 2 or array.dtype.kind not in "iufb":
            raise DataError(
                "An array of candidates must hold numbers, with a row for each row of the data and "
                f"a column for each candidate. This one has the shape {array.shape} and the type "
                f"{array.dtype}."
            )
        return cls(array)

    @property
    def labels(self) -> pd.DataFrame:
        return pd.DataFrame({"term": np.arange(self.array.shape[1]).astype(str)})

    @property
    def rows(self) -> pd.Index:
        return pd.RangeIndex(len(self.array))

    def piece(self, which: slice | Array) -> Piece:
        return partial(_of_array, self.array[:, which])

    def digest(self) -> str:
        return _digest(self)


def _of_array(array: Array, rows: Array) -> Block:
    return Block.of_numbers(np.asarray(np.ma.filled(array[rows].astype(float), np.nan)).T)


def _digest(source: Source) -> str:
    digest, rows = hashlib.sha256(), np.arange(len(source.rows))
    for start in range(0, len(source.labels), DIGESTED_AT_ONCE):
        block = source.piece(slice(start, start + DIGESTED_AT_ONCE))(rows)
        digest.update(block.values.tobytes())
    return digest.hexdigest()
