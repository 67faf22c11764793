"""Where candidates come from. A new kind is a file here, and its place in `open_source`."""

import os
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._base.errors import ArgumentError, BackendError, DataError
from ..._base.wording import Text, Words
from ..._design import as_frame
from .genotypes import GenotypeSource
from .in_memory import ArraySource, TableSource
from .source import Block, Piece, Source

# The module and the function for each kind of genotype file. Their libraries load only if needed.
GENOTYPES = {
    ".bed": ("plink", "open_plink"),
    ".pgen": ("pgen", "open_pgen"),
    ".bgen": ("oxford", "open_bgen"),
}
BESIDE = {".bim": ".bed", ".fam": ".bed", ".pvar": ".pgen", ".psam": ".pgen", ".sample": ".bgen"}
PARQUET = (".parquet", ".pq")
INSTALL = Words(
    "pip install 'nnhyptest[files]'.",
    r='reticulate::py_install(c("bed-reader", "bgen", "pgenlib", "pyarrow"), pip = TRUE).',
)


def open_source(candidates: Any, id: Sequence[str]) -> Source:
    """`candidates` is a path, a table or an array."""
    if isinstance(candidates, str | os.PathLike):
        return _of_file(Path(candidates).expanduser().absolute(), id)
    if isinstance(candidates, np.ndarray) and not candidates.dtype.names:
        return ArraySource.of(candidates)
    if isinstance(candidates, pd.Series):
        candidates = candidates.to_frame()
    try:
        return TableSource.of(as_frame(candidates), id)
    except DataError as error:
        if hasattr(candidates, "keys") or hasattr(candidates, "to_pandas"):
            raise
        raise ArgumentError(
            "candidates must be names of columns of the data, a table, a 2-D array, or the path of "
            f"a Parquet or genotype file, not of type {type(candidates).__name__}."
        ) from error


def genotypes_at(path: Path) -> Path | None:
    """The file that this path means: itself, one of those that go with it, or their stem."""
    if (suffix := path.suffix.lower()) in GENOTYPES or suffix in BESIDE:
        return path.with_suffix(BESIDE.get(suffix, path.suffix))
    files = (Path(f"{path}{own}") for own in GENOTYPES if not os.path.isfile(path))  # noqa: PTH113
    return next(filter(os.path.exists, files), None)


def _of_file(path: Path, id: Sequence[str]) -> Source:
    is_beside, path = path.suffix.lower() in BESIDE, genotypes_at(path) or path
    if not is_beside and not path.exists():
        raise DataError(f"candidates is no column of the data, and there is no file {path}.")
    if not path.is_dir() and path.suffix.lower() not in (*GENOTYPES, *PARQUET):
        raise DataError(
            f"{path.name} is neither Parquet nor a .bed, .pgen or .bgen. Convert genotypes with "
            "'plink2 --make-bed', or read the file as a table and pass that."
        )
    if not id:
        raise ArgumentError(
            Text(
                "A file's rows are matched to the data's on an identifier. Pass {id=} the name of "
                "its column; for PLINK, the data's column that holds the IID."
            )
        )
    try:
        if path.suffix.lower() in GENOTYPES:
            module, function = GENOTYPES[path.suffix.lower()]
            return getattr(import_module(f".{module}", __name__), function)(path)
        from .parquet import ParquetSource

        return ParquetSource.of(path, id)
    except ImportError:
        raise BackendError(f"To read {path.name}, run:", INSTALL) from None


__all__ = ["Block", "GenotypeSource", "Piece", "Source", "open_source"]
