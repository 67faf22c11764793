"""Markers in a file of genotypes, as counts or dosages of one allele."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..._base.arrays import Array
from ..reasons import Reason
from .source import Block, Piece, file_digest, reading

UNKNOWN, MALE, FEMALE = range(3)
SEXES = {"1": MALE, "M": MALE, "2": FEMALE, "F": FEMALE}
LINKAGES = {"X": "X", "Y": "Y", "M": "M", "MT": "M"}
HUMAN_NUMBERS, LAST_HUMAN = {"23": "X", "24": "Y", "26": "MT"}, 28
LABELS = ["chromosome", "term", "position", "allele", "other_allele"]
# From the positions of markers and of samples, to ``(markers, samples)`` from 0 to 2, or NaN.
Reader = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class GenotypeSource:
    path: Path
    read: Reader
    are_calls: bool  # and not dosages
    labels: pd.DataFrame
    rows: pd.Index  # FID and IID
    sexes: Array  # of each sample
    linkage: Array  # of each marker: "X", "Y", "M" for the mitochondrion, or empty
    markers: Array  # the positions in the file of those that are candidates
    has_ids = True

    @classmethod
    def of(
        cls, path: Path, read: Reader, markers: pd.DataFrame, samples: pd.DataFrame, are_calls: bool
    ) -> "GenotypeSource":
        """`markers` has the `LABELS`, and `samples` FID, IID and SEX."""
        bare = markers[markers["term"].isin([".", ""])]
        markers.loc[bare.index, "term"] = bare["chromosome"] + ":" + bare["position"].astype(str)
        labels = markers[LABELS].astype(dict.fromkeys([LABELS[0], *LABELS[3:]], "category"))
        rows = pd.MultiIndex.from_frame(samples[["FID", "IID"]])
        sexes = samples["SEX"].str.upper().map(SEXES).fillna(UNKNOWN).to_numpy(np.int8)
        linkage = _linkage(labels["chromosome"])
        return cls(path, read, are_calls, labels, rows, sexes, linkage, np.arange(len(labels)))

    def only(self, which: Array) -> "GenotypeSource":
        return replace(self, labels=self.labels[which], markers=self.markers[which])

    @property
    def description(self) -> str:
        return self.path.name

    @property
    def need_sex(self) -> Array:
        return np.isin(self.linkage, ("X", "Y"))

    def piece(self, which: slice | Array) -> Piece:
        markers, alleles = self.markers[which], self.labels["allele"].iloc[which]
        linkage = self.linkage[markers]
        sexes = self.sexes if (linkage != "").any() else None
        are_biallelic = ~alleles.astype(str).str.contains(",").to_numpy(bool)
        given = self.path, self.read, self.are_calls, markers, are_biallelic, linkage, sexes
        return partial(_read, *given)

    def digest(self) -> str:
        of_sex = self.linkage.tobytes() + self.sexes.tobytes()
        return file_digest(self.path) + hashlib.sha256(of_sex).hexdigest()


def _linkage(chromosomes: pd.Series) -> Array:
    """23 and 24 are X and Y, but not beside the higher numbers or the letters of other species."""
    names = [name.upper().removeprefix("CHR") for name in chromosomes.cat.categories]
    if not any(name in ("X", "Y") or (name.isdigit() and int(name) > LAST_HUMAN) for name in names):
        names = [HUMAN_NUMBERS.get(name, name) for name in names]
    return np.array([LINKAGES.get(name, "") for name in names], "U1")[chromosomes.cat.codes]


def _read(
    path: Path,
    read: Reader,
    are_calls: bool,
    markers: Array,
    are_biallelic: Array,
    linkage: Array,
    sexes: Array | None,
    rows: Array,
) -> Block:
    """As in PLINK 2, X is missing where the sex is unknown, and the haploid Y in females too. A
    male's X counts twice, but only once toward the frequency."""
    with reading(path):
        counts = read(markers[are_biallelic], rows)
    are_x, are_haploid = linkage[are_biallelic] == "X", np.isin(linkage[are_biallelic], ("Y", "M"))
    if sexes is not None:
        counts[np.ix_(are_x, sexes[rows] == UNKNOWN)] = np.nan
        counts[np.ix_(linkage[are_biallelic] == "Y", sexes[rows] != MALE)] = np.nan
    frequencies = _frequencies(counts, np.ones(len(rows), np.float32))
    if sexes is not None:
        frequencies[are_x] = _frequencies(counts[are_x], np.where(sexes[rows] == MALE, 0.5, 1))
    counts[are_haploid] /= 2
    reasons = np.where(are_biallelic, Reason.NONE, Reason.MANY_ALLELES)
    are_counts = are_calls and not are_haploid.any()
    return Block(counts, np.flatnonzero(are_biallelic), reasons, are_counts, frequencies)


def _frequencies(counts: Array, copies: Array) -> Array:
    found = (counts @ copies).astype(float) / copies.sum() / 2
    for at in np.flatnonzero(np.isnan(found)):
        if (total := copies @ (are_known := ~np.isnan(counts[at]))) > 0:
            found[at] = counts[at, are_known] @ copies[are_known] / total / 2
    return found
