"""A Parquet file with a column of identifiers, and one for each candidate."""

from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from pyarrow import parquet

from ..._base.arrays import Array
from ..._base.errors import DataError
from ..._base.text import suggestion
from .source import Block, Piece, file_digest, reading

LARGEST_FOOTER = 2**31 - 1  # pyarrow's own bounds refuse a file of very many columns
BOUNDS = dict.fromkeys(("thrift_string_size_limit", "thrift_container_size_limit"), LARGEST_FOOTER)


@dataclass(frozen=True)
class ParquetSource:
    path: Path
    labels: pd.DataFrame
    rows: pd.Index
    has_ids = True

    @classmethod
    def of(cls, path: Path, id: str) -> "ParquetSource":
        with reading(path), _opened(path) as file:
            names = file.schema_arrow.names
        if id not in names:
            raise DataError(
                f"{path.name} has no column {id!r} to match its rows on. "
                f"{suggestion(id, names, 'columns')}"
            )
        terms = [name for name in names if name != id and not name.startswith("__index_level_")]
        return cls(path, pd.DataFrame({"term": terms}), pd.Index(_columns(path, [id])[id]))

    @property
    def description(self) -> str:
        return self.path.name

    def piece(self, start: int, stop: int) -> Piece:
        return partial(_read, self.path, self.labels["term"].iloc[start:stop].tolist())

    def digest(self) -> str:
        return file_digest(self.path)


@lru_cache(maxsize=1)
def _footer(path: Path, _size: int, _changed_at: int) -> Any:
    """It describes every column, and takes longer to read than a block does."""
    with parquet.ParquetFile(path, **BOUNDS) as file:
        return file.metadata


def _opened(path: Path) -> Any:
    status = path.stat()
    return parquet.ParquetFile(path, metadata=_footer(path, status.st_size, status.st_mtime_ns))


def _columns(path: Path, names: list[str]) -> pd.DataFrame:
    with reading(path), _opened(path) as file:
        table = file.read(names, use_threads=False).replace_schema_metadata()
    return table.to_pandas(use_threads=False)


def _read(path: Path, names: list[str], rows: Array) -> Block:
    return Block.of_table(_columns(path, names).iloc[rows])
