"""Sets of candidates, such as genes: which they hold, by names or by regions."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._base.errors import ArgumentError, DataError
from .._base.messages import Note
from .._base.text import counted, listed
from .._base.wording import Argument
from .sources import Block, Piece, Source
from .sources.source import reading

REGION = re.compile(r"(\w+):([\d,_]+)-([\d,_]+)")
# A bare "set" is not among these, since SET is a gene.
HEADER = re.compile(r"gene|((gene|set)_?)?(id|name)|chr(om(osome)?)?|track", re.IGNORECASE)


@dataclass(frozen=True)
class SetSource:
    """Its candidates are sets of those of `source`."""

    source: Source
    labels: pd.DataFrame
    members: list[Array]  # positions among the source's candidates

    @classmethod
    def of(cls, source: Source, given: Any, n_rows: int, notes: list[Note]) -> "SetSource":
        named = (
            _of_file(Path(given).expanduser()) if isinstance(given, str | os.PathLike) else given
        )
        if not isinstance(named, Mapping) or not named:
            raise ArgumentError(
                Argument("sets"), "must map each name to its candidates or a region, or be a file."
            )
        finder, unknown = _Finder(source.labels), set[str]()
        members = [finder.members(own, unknown) for own in named.values()]
        if not any(map(len, members)) and not unknown and finder.by_chromosome:
            spans = (f"{c}:{at[0]}-{at[-1]}" for c, (_, at) in finder.by_chromosome.items())
            raise DataError(f"No region holds a marker. They lie in {listed(list(spans), 3)}.")
        if not any(map(len, members)):
            raise DataError(
                f"No set holds a candidate. They name {listed(sorted(unknown), 3) or 'none'}, "
                f"and the candidates begin with {listed(source.labels['term'][:3], 3)}."
            )
        if unknown:
            notes.append(
                f"The sets name {counted(len(unknown), 'candidate')} not in {source.description}, "
                f"which they go without: {listed(sorted(unknown), 3)}."
            )
        most = min(limits.SET_MEMBERS, limits.BASIS_CELLS // n_rows)
        if large := [name for name, own in zip(named, members, strict=True) if len(own) > most]:
            raise DataError(
                f"With {n_rows:,} rows the limit for a set is {most:,} candidates, and "
                f"{listed(map(str, large), 3)} has more. Split it."
            )
        labels = pd.DataFrame({"term": list(map(str, named))})
        if "chromosome" in source.labels:  # of its middle marker
            middles = source.labels.iloc[[own[len(own) // 2] if len(own) else 0 for own in members]]
            labels[["chromosome", "position"]] = middles[["chromosome", "position"]].reset_index(
                drop=True
            )
        return cls(source, labels, members)

    def without(self, names: list[str]) -> "SetSource":
        """Such as the response's columns."""
        places = np.flatnonzero(self.source.labels["term"].isin(names))
        return replace(self, members=[np.setdiff1d(own, places) for own in self.members])

    def only(self, which: Array) -> "SetSource":
        members = [self.members[at] for at in np.flatnonzero(which)]
        return replace(self, labels=self.labels[which], members=members)

    @property
    def description(self) -> str:
        return self.source.description

    @property
    def rows(self) -> pd.Index:
        return self.source.rows

    @property
    def has_ids(self) -> bool:
        return self.source.has_ids

    def piece(self, which: slice | Array) -> Piece:
        members = [self.members[at] for at in np.arange(len(self.members))[which]]
        union = np.unique(np.concatenate(members))
        places = tuple(np.searchsorted(union, own) for own in members)
        return partial(_with_sets, self.source.piece(union), places)

    def digest(self) -> str:
        flat = np.concatenate([np.append(own, -1) for own in self.members]).astype("<i8")
        return self.source.digest() + hashlib.sha256(flat.tobytes()).hexdigest()


def _with_sets(piece: Piece, places: tuple[Array, ...], rows: Array) -> Block:
    block = piece(rows)
    lines = tuple(np.flatnonzero(np.isin(block.owners, own)) for own in places)
    return replace(block, sets=lines)


class _Finder:
    def __init__(self, labels: pd.DataFrame) -> None:
        self.by_name = labels.groupby(labels["term"].astype(str), sort=False).indices
        self.by_chromosome: dict[str, tuple[Array, Array]] = {}
        if "chromosome" in labels:
            chromosomes, positions = labels["chromosome"].map(_bare), labels["position"].to_numpy()
            for name, own in labels.groupby(chromosomes.astype(str)).indices.items():
                own = own[np.argsort(positions[own], kind="stable")]
                self.by_chromosome[name] = own, positions[own]

    def members(self, given: Any, unknown: set[str]) -> Array:
        found = [np.empty(0, int)]
        is_one = isinstance(given, str) or not isinstance(given, Iterable)
        for name in map(str, [given] if is_one else given):
            if name in self.by_name:
                found.append(self.by_name[name])
            elif region := REGION.fullmatch(name):
                found.append(self._within(*region.groups()))
            else:
                unknown.add(name)
        return np.unique(np.concatenate(found))

    def _within(self, chromosome: str, *ends: str) -> Array:
        """Both ends count."""
        if not self.by_chromosome:
            raise DataError("Regions need a file of genotypes, which has the markers' positions.")
        start, stop = (int(re.sub(r"\D", "", end)) for end in ends)
        if start > stop + 1:  # UCSC's regions may be empty
            raise DataError(f"The region {chromosome}:{start}-{stop} ends before it starts.")
        own, positions = self.by_chromosome.get(_bare(chromosome), (np.empty(0, int),) * 2)
        return own[np.searchsorted(positions, start) : np.searchsorted(positions, stop, "right")]


def _bare(chromosome: str) -> str:
    name = str(chromosome).upper().removeprefix("CHR")
    return {"X": "23", "Y": "24", "M": "26", "MT": "26"}.get(name, name)


def _of_file(path: Path) -> dict[str, list[str]]:
    """Lines of a set's name and its members; or of a chromosome, two ends and a name."""
    if not path.is_file():
        raise DataError(f"There is no file of sets {path}.")
    with reading(path):
        text = path.read_text("utf-8-sig")
    each = (re.split(r"[\s,]+", line.replace('"', "").strip()) for line in text.splitlines())
    lines = [line for line in each if line[1:] and not line[0].startswith("#")]
    has_header = bool(lines and HEADER.fullmatch(lines[0][0]))
    found: dict[str, list[str]] = {}
    for name, *rest in lines[has_header:]:
        if len(rest) >= 3 and rest[0].isdigit() and rest[1].isdigit() and not rest[2].isdigit():
            start = int(rest[0]) + (path.suffix.lower() == ".bed")  # UCSC's count from 0
            name, rest = rest[2], [f"{name}:{start}-{rest[1]}"]
        found.setdefault(name, []).extend(rest)
    return found
