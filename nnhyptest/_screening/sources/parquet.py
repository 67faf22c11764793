"""A Parquet file or a folder of its parts, with identifiers and a column for each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pyarrow import parquet

from ..._base.arrays import Array
from ..._base.errors import DataError
from ..._base.text import listed, suggestion
from ..._design import as_frame
from .source import Block, Piece, file_digest, identifiers, reading

LARGEST_FOOTER = 2**31 - 1  # pyarrow's own bounds refuse a file of very many columns
FOOTERS = 32  # that a process keeps
BOUNDS = dict.fromkeys(("thrift_string_size_limit", "thrift_container_size_limit"), LARGEST_FOOTER)


@dataclass(frozen=True)
class ParquetSource:
    path: Path
    parts: tuple[Path, ...]  # each of which has some of the rows
    labels: pd.DataFrame
    rows: pd.Index
    has_ids = True

    @classmethod
    def of(cls, path: Path, id: Sequence[str]) -> "ParquetSource":
        parts = _parts(path)
        (terms, rows), *others = (_described(part, id) for part in parts)
        for part, (own, _) in zip(parts[1:], others, strict=True):
            if differing := {*own} ^ {*terms}:
                raise DataError(
                    f"The parts of {path.name} must hold the same columns, each for some of the "
                    f"rows, but {parts[0].name} and {part.name} differ in "
                    f"{listed(sorted(differing), 3)}. Screen them one at a time."
                )
        rows = rows.append([own for _, own in others])
        return cls(path, parts, pd.DataFrame({"term": terms}), rows)

    @property
    def description(self) -> str:
        return self.path.name

    def piece(self, which: slice | Array) -> Piece:
        return partial(_read, self.parts, self.labels["term"].iloc[which].tolist())

    def digest(self) -> str:
        return " ".join(map(file_digest, self.parts))


def _parts(path: Path) -> tuple[Path, ...]:
    """As in Arrow's datasets, a name that begins with a dot or an underscore is no part."""
    if not path.is_dir():
        return (path,)
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    parts = [f for f in files if not any(n[0] in "._" for n in f.relative_to(path).parts)]
    if not parts:
        raise DataError(f"The folder {path} holds no Parquet file.")
    return tuple(parts)


def _described(path: Path, id: Sequence[str]) -> tuple[list[str], pd.Index]:
    """Its candidates, of which pandas' index is none, and its rows' identifiers."""
    with reading(path), _opened(path) as file:
        schema = file.schema_arrow
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        aside = {*id, *(name for name in index if isinstance(name, str))}
        table = file.read([name for name in schema.names if name in aside], use_threads=False)
    if (rows := identifiers(as_frame(table), id)) is None:
        absent = next(name for name in id if name not in schema.names)
        raise DataError(
            f"{path.name} has no column {absent!r} to match its rows on. "
            f"{suggestion(absent, schema.names, 'columns')}"
        )
    return [name for name in schema.names if name not in aside], rows


@lru_cache(maxsize=FOOTERS)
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


def _read(parts: tuple[Path, ...], names: list[str], rows: Array) -> Block:
    if not names:
        return Block.of_numbers(np.empty((0, len(rows))))
    return Block.of_table(pd.concat([_columns(part, names) for part in parts]).iloc[rows])
