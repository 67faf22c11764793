"""Genotypes in PLINK's .bed, .bim and .fam files, as counts of each marker's first allele."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import open_bed

from ..._base.arrays import Array
from ..._base.errors import DataError
from .genotypes import GenotypeSource
from .source import reading

HEADING = b"\x6c\x1b\x01"  # the last byte says that each marker's samples lie together
# Centimorgans may be left out.
BIM = {0: "chromosome", 1: "term", -3: "position", -2: "allele", -1: "other_allele"}


def open_plink(path: Path) -> GenotypeSource:
    if absent := [s for s in (".bed", ".bim", ".fam") if not path.with_suffix(s).exists()]:
        raise DataError(f"PLINK's three files go together, and {path.stem}{absent[0]} is absent.")
    samples = _lines(path.with_suffix(".fam"), dict.fromkeys((0, 1, 4, 5), "str"))
    if samples.at[0, 1].upper() == "IID" or samples.at[0, 4].upper() == "SEX":
        raise DataError(
            f"{path.stem}.fam begins with a header, which would give each sample the next "
            "one's genotypes. Remove that line."
        )
    markers = _markers(path.with_suffix(".bim"))
    with reading(path), path.open("rb") as file:
        heading, size = file.read(3), path.stat().st_size
    if heading != HEADING:
        raise DataError(
            f"{path.name} is not a .bed file of genotypes by marker. Write one with "
            "'plink2 --make-bed'."
        )
    if size != (expected := 3 + -(-len(samples) // 4) * len(markers)):
        fault = "it was cut short" if size < expected else "its .bim or .fam was cut short"
        raise DataError(
            f"{path.name} has {size:,} bytes, but {len(markers):,} markers of {len(samples):,} "
            f"samples take {expected:,}. Either {fault}, or the three files do not go together."
        )
    _check_padding(path, len(samples))
    read = partial(_counts, path, (len(samples), len(markers)))
    samples = samples.rename(columns={0: "FID", 1: "IID", 4: "SEX"})
    return GenotypeSource.of(path, read, markers, samples, are_calls=True)


def _markers(path: Path) -> pd.DataFrame:
    with reading(path), path.open() as file:
        width = 5 if len(file.readline().split()) == 5 else 6
    names = {at % width: name for at, name in BIM.items()}
    kinds = dict.fromkeys(names, "str") | {width - 3: "int64"}
    return _lines(path, kinds)[list(names)].rename(columns=names)


def _check_padding(path: Path, n_samples: int) -> None:
    """Four samples share a byte, so the size does not show a .fam file that lacks up to three."""
    size = -(-n_samples // 4)
    with reading(path):
        last_bytes = np.memmap(path, np.uint8, "r", len(HEADING))[size - 1 :: size][:1_000]
    if n_samples % 4 and np.ptp(last_bytes >> 2 * (n_samples % 4)):
        raise DataError(
            f"{path.name} holds more samples than the {n_samples:,} of its .fam file. Either that "
            "lost a line, or the two do not go together."
        )


def _lines(path: Path, kinds: dict[int, str]) -> pd.DataFrame:
    with reading(path):
        return pd.read_csv(
            path, sep=r"\s+", header=None, usecols=list(kinds), dtype=kinds, na_filter=False
        )


def _counts(path: Path, shape: tuple[int, int], markers: Array, rows: Array) -> Array:
    with open_bed(path, *shape) as bed:
        return bed.read(np.s_[rows, markers], "float32", order="F", num_threads=1).T
