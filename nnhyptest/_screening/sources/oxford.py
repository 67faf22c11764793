"""Dosages of the second allele, in a BGEN file and any .sample file beside it."""

import threading
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bgen import BgenReader

from ..._base.arrays import Array
from ..._base.errors import DataError
from .genotypes import LABELS, GenotypeSource
from .source import reading

_ONE_AT_A_TIME = threading.Lock()  # a reader has one place in its file


def open_bgen(path: Path) -> GenotypeSource:
    with reading(path), _ONE_AT_A_TIME:
        file = _opened(path)
        each = (file[at] for at in range(file.header.nvariants))
        rows = [
            (
                v.chrom.lstrip("0") or "0",
                v.rsid or v.varid,
                v.pos,
                ",".join(v.alleles[1:]),
                v.alleles[0],
            )
            for v in each
        ]
        samples = _samples(path, file)
    markers = pd.DataFrame(rows, columns=LABELS)
    return GenotypeSource.of(path, partial(_dosages, path), markers, samples, are_calls=False)


def _samples(path: Path, file: Any) -> pd.DataFrame:
    if not (own := path.with_suffix(".sample")).exists():
        if not file.header.has_sample_ids:
            raise DataError(f"{path.name} names no samples, and {own.name} is absent.")
        return pd.DataFrame({"FID": "0", "IID": list(file.samples), "SEX": "0"})
    with reading(own):  # its second line has the columns' types
        table = pd.read_csv(own, sep=r"\s+", skiprows=[1], dtype=str, na_filter=False)
    table.columns = table.columns.str.upper()
    if len(table) != file.header.nsamples:
        raise DataError(
            f"{own.name} has {len(table):,} samples, and {path.name} {file.header.nsamples:,}."
        )
    first = table.iloc[:, 0]
    return pd.DataFrame(
        {"FID": first, "IID": table.get("ID_2", first), "SEX": table.get("SEX", "0")}
    )


def _opened(path: Path) -> Any:
    status = path.stat()
    return _reader(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=2)
def _reader(path: Path, _size: int, _changed_at: int) -> Any:
    """Without an index, it takes a pass through the file to find a marker by its number."""
    return BgenReader(str(path))


def _dosages(path: Path, markers: Array, rows: Array) -> Array:
    found = np.empty((len(markers), len(rows)), np.float32)
    with _ONE_AT_A_TIME:
        file = _opened(path)
        for own, marker in zip(found, (file[int(at)] for at in markers), strict=True):
            own[:] = marker.alt_dosage[rows] * 2 / np.maximum(marker.ploidy[rows], 1)
    return found
