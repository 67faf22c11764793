"""A survey's whole design: what its variances need beyond the rows that are analysed."""

import fnmatch
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._base.errors import ArgumentError, DataError, check_choice
from .._base.text import listed
from .._base.wording import Argument, Text
from .formula import find_column
from .groups import combined
from .table.columns import is_missing, read_column

LONELY = ("fail", "adjust", "average", "certainty", "remove")  # R's survey.lonely.psu
TYPES = ("BRR", "Fay", "JK1", "JK2", "JKn", "bootstrap", "successive-difference", "ACS", "other")
REPLICATES = Argument("replicates")
ROUGHLY = 0.25  # the replicates' mean is within this share of the weight, in a typical row


@dataclass(frozen=True)
class Strata:
    """Of each stratum with a row in the analysis."""

    sizes: Array  # its clusters in the whole sample
    fractions: Array  # of its population's clusters, that those are
    lonely: str = "fail"

    @property
    def factors(self) -> Array:
        """By which each one's variance is multiplied."""
        are_unknown = (self.sizes == 1) & (self.fractions < 1) & (self.lonely != "adjust")
        rest = 1 - are_unknown.mean() * (self.lonely == "average")
        return (1 - self.fractions) * ~are_unknown / rest


@dataclass(frozen=True)
class Replicates:
    """A variance is the sum of the `scales` times the replicates' squared errors."""

    factors: Array  # (replicates, clusters): their weights over the full sample's
    scales: Array


def read_strata(
    names: dict[str, str], whole: dict[str, pd.Series], rows: Array, lonely: str
) -> tuple[Array, Strata]:
    """Each of these `rows`' stratum. Rows that are left out still count their clusters."""
    own = {role: whole[names[role]] for role in ("strata", "cluster") if role in names}
    are_known = np.ones(len(next(iter(whole.values()))), bool)
    for role, cells in own.items():
        are_known &= ~is_missing(names[role], cells)
    read = {r: read_column(names[r], s[are_known], as_factor=True) for r, s in own.items()}
    count, places = int(are_known.sum()), (are_known.cumsum() - 1)[rows]
    strata = read["strata"].values if "strata" in read else np.zeros(count, int)
    if "cluster" in read:
        firsts = np.unique(combined([strata, read["cluster"].values]), return_index=True)[1]
        sizes = np.bincount(strata[firsts])
    else:  # a row may count several times
        sizes = np.bincount(strata, np.maximum(np.bincount(places, minlength=count), 1)).astype(int)
    present, codes = np.unique(strata[places], return_inverse=True)
    sizes, fractions = sizes[present], np.zeros(len(present))
    if name := names.get("fpc"):
        fractions = _fractions(name, whole[name].iloc[rows], codes, sizes)
    are_lonely = (sizes == 1) & (fractions < 1)
    if are_lonely.all() or (are_lonely.any() and lonely == "fail"):
        labels = read["strata"].levels if "strata" in read else ("",)
        raise DataError(
            Text("Of {strata=name},", name=names.get("strata", "")),
            f"{listed(labels[at] for at in present[are_lonely])} "
            f"{'each hold' if are_lonely.sum() > 1 else 'holds'} only one "
            f"{'cluster' if 'cluster' in read else 'row'}, so the variance is unknown.",
            Text("Leave {strata=} out, which is conservative.")
            if are_lonely.all()
            else Text("Merge it with a similar stratum, or pass {lonely='adjust'}, as in R."),
        )
    return codes, Strata(sizes, fractions, lonely)


def _fractions(name: str, cells: pd.Series, strata: Array, sizes: Array) -> Array:
    """As in R's survey, numbers up to 1 are fractions, and larger ones a population's size."""
    column, argument = read_column(name, cells), Argument.of("fpc", name)
    if column.kind != "number" or not (column.values > 0).all():
        raise DataError(argument, "must hold numbers above 0.")
    each = column.values[np.unique(strata, return_index=True)[1]]
    if not np.allclose(each[strata], column.values):
        raise DataError(argument, "varies within a stratum. Give that of the first stage.")
    fractions = each if each.max() <= 1 else sizes / each
    if (fractions > 1 + 1e-9).any():
        raise DataError(
            argument,
            "is below the number of sampled clusters in some stratum. Give the population's "
            "clusters in each, or else the fraction that was sampled.",
        )
    return fractions.clip(max=1)


def replicate_columns(given: Any, columns: Sequence[str]) -> list[str]:
    keys = ("columns", "type", "rho", "scale", "rscales")
    if not isinstance(given, Mapping) or "columns" not in given or given.keys() - {*keys}:
        raise ArgumentError(
            REPLICATES,
            "takes the 'columns' of the replicate weights, with their 'type' or 'scale', and any "
            "'rho' or 'rscales'.",
            Text("For example, {replicates=it}.", it={"columns": "rep*", "type": "BRR"}),
        )
    found: list[str] = []
    for name in [given["columns"]] if isinstance(given["columns"], str) else given["columns"]:
        matches = [] if name in columns else fnmatch.filter(columns, name)
        found += matches or [find_column(name, columns, [])]
    return list(dict.fromkeys(found))


def read_replicates(
    given: Mapping[str, Any], table: pd.DataFrame, weights: Array
) -> tuple[Array, Replicates]:
    """The clusters are the rows that every replicate treats alike."""
    if not 5 <= table.shape[1] <= limits.REPLICATES:
        raise DataError(
            REPLICATES, f"needs 5 to {limits.REPLICATES:,} columns, and has {table.shape[1]:,}."
        )
    for name, cells in table.items():
        if is_missing(str(name), cells).any() or read_column(str(name), cells).kind != "number":
            raise DataError(f"The replicate weight {name!r} must have a number in every row.")
    values = np.array([read_column(str(name), cells).values for name, cells in table.items()])
    # They are whole weights, or else factors of them.
    factors = min(values / weights, values, key=_gap)
    if _gap(factors) > ROUGHLY or np.allclose(factors, 1) or not np.isfinite(factors).all():
        raise DataError(
            "The replicate weights must vary about the", Argument("weights"), "or about 1."
        )
    clusters = combined(factors.round(3))
    firsts = np.unique(clusters, return_index=True)[1]
    return clusters, Replicates(factors[:, firsts], _scales(given, len(factors)))


def _gap(factors: Array) -> float:
    return float(np.median(abs(factors.mean(axis=0) - 1)))


def _scales(given: Mapping[str, Any], count: int) -> Array:
    kinds = {kind.lower(): kind for kind in TYPES}
    kind = kinds.get(str(kind := given.get("type", "other")).lower(), kind)
    check_choice("The replicates' type", kind, TYPES)
    needed = {"Fay": {"rho", "scale"}, "JKn": {"rscales"}, "other": {"scale", "rscales"}}.get(kind)
    if needed and not needed & given.keys():
        wanted = "'type' or 'scale'" if kind == "other" else repr(min(needed))
        raise ArgumentError(REPLICATES, f"needs their {wanted}, as the survey's guide states it.")
    rho = given.get("rho", 0)
    if not isinstance(rho, numbers.Real) or not 0 <= float(rho) < 1:
        raise ArgumentError(f"The replicates' 'rho' must be from 0 to below 1, not {rho!r}.")
    usual = {
        **dict.fromkeys(("BRR", "Fay"), 1 / count / (1 - float(rho)) ** 2),
        **dict.fromkeys(("successive-difference", "ACS"), 4 / count),
        "JK1": 1 - 1 / count,
        "bootstrap": 1 / (count - 1),
    }
    try:
        each = np.broadcast_to(np.array(given.get("rscales", 1), float), count)
        scales = float(given.get("scale", usual.get(kind, 1))) * each
    except (TypeError, ValueError):
        scales = np.zeros(count)
    if not (np.isfinite(scales).all() and scales.min() >= 0 and scales.any()):
        raise ArgumentError(
            f"The replicates' 'scale' must be a positive number, and their 'rscales' {count:,} "
            "numbers from 0 up."
        )
    return scales
