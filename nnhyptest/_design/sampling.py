"""How the rows came to be: their weights, a survey's strata, and their order in time."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._base.errors import ArgumentError, DataError
from .._base.messages import Note
from .._base.text import counted, listed
from .._base.wording import Argument, Text
from .groups import Clustering
from .orders import is_merely_alphabetical
from .survey import Replicates, Strata
from .table.columns import ranks_of, read_column

ROLES = ("weights", "frequency", "strata", "time")


@dataclass(frozen=True)
class Sampling:
    """`names` has the column of each of the `ROLES` that was given, and of any "fpc"."""

    names: dict[str, str] = field(default_factory=dict)
    weights: Array | None = None  # as given
    strata: Array | None = None  # numbered from 0
    times: Array | None = None  # their ranks; without a name, those of the table's own order
    is_order_idle: bool = False  # the user says that the order of the rows means nothing
    dispersion: float | None = None  # if the family's variance is trusted
    cause: str | None = None  # the event's code, among competing risks
    stated: dict[str, Any] = field(default_factory=dict)  # the other arguments, to show the call
    crossed: Clustering | None = None  # the second of two-way clusters
    whole: Strata | None = None
    replicates: Replicates | None = None

    @property
    def is_survey(self) -> bool:
        """With more of a design than weights and clusters."""
        return self.whole is not None or self.replicates is not None

    @property
    def prior(self) -> Array | None:
        """The weights with a mean of 1, unless they are all equal."""
        if self.weights is None or not np.ptp(self.weights):
            return None
        # In single precision, so that the rounding of another scale leaves no trace.
        scaled = self.weights / self.weights.max()
        return (scaled / scaled.mean()).astype(np.float32).astype(float)


def check_roles(given: set[str]) -> None:
    if "replicates" in given and "weights" not in given:
        raise ArgumentError(Text("{replicates=} needs the full sample's {weights=}."))
    for other in sorted(given - {"replicates", "weights"}) if "replicates" in given else ():
        raise ArgumentError(
            Text("{replicates=} cannot be used with {it}:", it=Argument(other)),
            "the replicates hold the whole design.",
        )
    for other, reason in (
        ("frequency", "the copies of a row would share one time."),
        *(
            (role, Text("a survey's rows are drawn apart. For a panel, pass {cluster=}."))
            for role in ("strata", "fpc")
        ),
    ):
        if "time" in given and other in given:
            raise ArgumentError(
                Text("{time=} cannot be used with {it}:", it=Argument(other)), reason
            )


def kept_rows(
    names: dict[str, str], series: dict[str, pd.Series], complete: Array, notes: list[Note]
) -> Array:
    """The positions of the complete rows that count, each as often as its frequency."""
    rows = np.flatnonzero(complete)
    for role in ("weights", "frequency"):
        if role not in names:
            continue
        amounts = _amounts(role, names[role], series[names[role]].iloc[rows])
        if count := int((amounts == 0).sum()):
            notes.append(f"Rows in which {names[role]!r} is 0 were left out: {count:,}.")
        if role == "weights":
            rows = rows[amounts > 0]
            continue
        if (amounts % 1).any():
            raise DataError(
                Text(
                    "{frequency=name} counts rows, but is not all whole numbers. For sampling "
                    "weights, pass {weights=}.",
                    name=names[role],
                )
            )
        if amounts.sum() > limits.ROWS:
            raise DataError(
                Argument.of(role, names[role]),
                f"adds up to {amounts.sum():,.0f} rows, and the limit is "
                f"{limits.ROWS:,}. For a binary response, write cbind(events, failures).",
            )
        rows = np.repeat(rows, amounts.astype(int))
    return rows


def _amounts(role: str, name: str, series: pd.Series) -> Array:
    column = read_column(name, series)
    if column.kind != "number":
        raise DataError(Argument.of(role, name), f"must hold numbers, but is a {column.kind}.")
    if count := int((~np.isfinite(column.values) | (column.values < 0)).sum()):
        raise DataError(
            Argument.of(role, name),
            f"is negative or infinite in {counted(count, 'row')}. Correct them; a "
            "code for a missing value must be left empty.",
        )
    if not column.values.any():
        raise DataError(Argument.of(role, name), "is 0 in every complete row, so no row counts.")
    return column.values


def read_times(name: str, series: pd.Series, clusters: Array | None) -> Array:
    column = read_column(name, series)
    if column.kind == "factor" and not column.ordered:
        raise DataError(
            Argument.of("time", name),
            f"must hold numbers, dates or ordered levels, but holds text such as "
            f"{column.levels[0]!r}. Convert it.",
        )
    if is_merely_alphabetical(column.levels):
        raise DataError(
            Argument.of("time", name),
            f"has the levels {listed(column.levels)}, in the order of the alphabet. Put them in "
            "the order of time, or number them.",
        )
    ranks = ranks_of(series, column)
    places = ranks if clusters is None else clusters * len(ranks) + ranks
    if (are_repeats := pd.Index(places).duplicated()).any():
        remedy = Text("Give each row of a cluster a time of its own.")
        if clusters is None:
            remedy = Text("For several series, name them with {cluster=}.")
        raise DataError(
            Argument.of("time", name),
            f"repeats within one series in {counted(int(are_repeats.sum()), 'row')}, "
            f"first at {series.iloc[are_repeats.argmax()]}.",
            remedy,
        )
    return ranks
