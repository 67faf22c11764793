"""The arguments that state a study's design, and their reading in the rows that are kept."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from .._base.arrays import Array
from .._base.errors import ArgumentError, check_choice
from .._base.messages import Note
from .._base.wording import Argument, Text
from .formula import Formula, find_column
from .groups import Clustering, Columns, clusterings, combined
from .sampling import Sampling, check_roles, read_times
from .survey import LONELY, read_replicates, read_strata, replicate_columns
from .table.columns import read_column


@dataclass(frozen=True)
class Stated:
    roles: dict[str, str]  # the column of each
    clusters: list[str]
    are_independent: bool  # the user says that no groups are clusters
    is_order_idle: bool
    lonely: str
    replicates: Any
    replicate_columns: list[str]

    @classmethod
    def of(
        cls,
        names: tuple[str, ...],
        notes: list[Note],
        cluster: Any,
        lonely: Any = "fail",
        replicates: Any = None,
        **given: object,
    ) -> "Stated":
        def column(role: str, name: object) -> str:
            if not isinstance(name, str):
                raise ArgumentError(
                    Argument(role, is_bare=True), "must be the name of a column of the data."
                )
            return find_column(name, names, notes)

        if is_order_idle := given.get("time") is False:
            del given["time"]
        roles = {role: column(role, name) for role, name in given.items() if name is not None}
        each = cluster if isinstance(cluster, list | tuple) else [cluster]
        clusters = [column("cluster", n) for n in each if n is not None and n is not False]
        check_choice("lonely", lonely, LONELY)
        more = [*["cluster"] * bool(clusters), *["replicates"] * (replicates is not None)]
        check_roles({*roles, *more})
        columns = [] if replicates is None else replicate_columns(replicates, names)
        columns = [name for name in columns if name != roles["weights"]]
        return cls(roles, clusters, cluster is False, is_order_idle, lonely, replicates, columns)

    @property
    def columns(self) -> list[str]:
        """In which a row must have values."""
        return [*self.clusters, *self.roles.values()]

    @property
    def is_survey(self) -> bool:
        return self.replicates is not None or bool(self.roles.keys() & {"strata", "fpc"})

    @property
    def shown(self) -> dict[str, Any]:
        """In the call."""
        cluster = self.clusters if self.clusters[1:] else next(iter(self.clusters), None)
        found: dict[str, Any] = {"cluster": False if self.are_independent else cluster}
        if self.replicates is not None:
            columns, first, *_, last = self.replicates["columns"], *self.replicate_columns
            found["replicates"] = {
                "columns": columns if isinstance(columns, str) else f"{first} to {last}",
                **({"type": str(self.replicates["type"])} if "type" in self.replicates else {}),
            }
        return found | ({} if self.lonely == "fail" else {"lonely": self.lonely})


def read_sampling(
    stated: Stated,
    formula: Formula,
    whole: dict[str, pd.Series],
    rows: Array,
    columns: Columns,
    notes: list[Note],
) -> tuple[Sampling, Clustering | None]:
    """Of these `rows` of the `whole` columns. Also their clusters, nested in any strata."""
    roles, found = stated.roles, dict[str, Any]()
    given = {n: read_column(n, whole[n].iloc[rows], as_factor=True).values for n in stated.clusters}
    may_imply = not (stated.is_survey or stated.are_independent)
    each = clusterings(given, formula, columns, may_imply, notes)
    units, crossed = next(iter(each), None), next(iter(each[1:]), None)
    if stated.is_survey and (crossed or (units and units.name not in given)):
        raise ArgumentError(
            "A survey has one set of clusters, its primary units.",
            Text("Name them with {cluster=}; any random effects must lie within them."),
        )
    if name := roles.get("weights"):
        found["weights"] = read_column(name, whole[name].iloc[rows]).values
    if stated.replicates is not None:
        table = pd.DataFrame({name: whole[name].array[rows] for name in stated.replicate_columns})
        codes, found["replicates"] = read_replicates(stated.replicates, table, found["weights"])
        units = Clustering("replicates", codes)
    elif stated.is_survey:
        names = roles | ({"cluster": units.name} if units else {})
        found["strata"], found["whole"] = read_strata(names, whole, rows, stated.lonely)
        units = units and Clustering(units.name, combined([units.codes, found["strata"]]))
    if name := roles.get("time"):
        if crossed:
            raise ArgumentError(Text("{time=} cannot be used with two-way clusters."))
        found["times"] = read_times(name, whole[name].iloc[rows], units and units.codes)
    found |= {"is_order_idle": stated.is_order_idle, "crossed": crossed}
    return Sampling(roles, stated=stated.shown, **found), units
