"""Dosages of the ALT allele, in PLINK 2's .pgen, .pvar and .psam files."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pgenlib import PgenReader

from ..._base.arrays import Array
from ..._base.errors import DataError
from .genotypes import GenotypeSource
from .source import reading

PVAR = {
    "CHROM": "chromosome",
    "ID": "term",
    "POS": "position",
    "ALT": "allele",
    "REF": "other_allele",
}
MISSING = -9


def open_pgen(path: Path) -> GenotypeSource:
    markers, samples = _table(path, ".pvar", list(PVAR)), _table(path, ".psam", ["IID"])
    markers = markers.rename(columns=PVAR)
    with reading(path.with_suffix(".pvar")):
        markers["position"] = markers["position"].astype(int)
    samples = samples.reindex(columns=["FID", "IID", "SEX"], fill_value="0")
    n_alleles = markers["allele"].str.count(",").to_numpy() + 2
    offsets = np.append(0, n_alleles.cumsum()).astype(np.uintp) if n_alleles.max() > 2 else None
    read = partial(_dosages, path, len(samples), len(markers), offsets)
    with reading(path):  # it compares the counts with its own
        read(np.arange(0), np.arange(1))
    return GenotypeSource.of(path, read, markers, samples, are_calls=False)


def _table(path: Path, suffix: str, needed: list[str]) -> pd.DataFrame:
    if not (own := path.with_suffix(suffix)).exists():
        hint = " Unpack its .zst with 'plink2 --zst-decompress'." * Path(f"{own}.zst").exists()
        raise DataError(f"PLINK 2's three files go together, and {own.name} is absent.{hint}")
    with reading(own), own.open() as file:
        while (header := file.readline()).startswith("##"):
            pass
        if not header.startswith("#") or not {*needed} <= {*(names := header[1:].split())}:
            raise DataError(f"{own.name} lacks its header. Write it with 'plink2 --make-pgen'.")
        wanted = [name for name in names if name in (*needed, "FID", "SEX")]
        return pd.read_csv(
            file, sep=r"\s+", names=names, usecols=wanted, dtype=str, na_filter=False
        )


def _dosages(
    path: Path, n_samples: int, n_markers: int, offsets: Array | None, markers: Array, rows: Array
) -> Array:
    found = np.empty((len(markers), n_samples), np.float32)
    with PgenReader(os.fsencode(path), n_samples, n_markers, allele_idx_offsets=offsets) as file:
        if len(markers):
            file.read_dosages_list(markers.astype(np.uint32), found)
    found = found.take(rows, axis=1)
    found[found == MISSING] = np.nan
    return found
