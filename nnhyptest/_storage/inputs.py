"""What the user gave, as plain data: the complete rows, and the network's specification."""

import dataclasses
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .._design import Column, Dataset, Design
from .._design.groups import Clustering
from .._design.responses import Mixed
from .._design.sampling import Sampling
from .._design.survey import Replicates, Strata
from .._engines.specification import MLP, NAM, Specification, TorchNetwork
from .formulas import describe_terms, restore_formula
from .messages import describe_messages, describe_text, restore_messages, restore_text


def describe_dataset(design: Design) -> dict[str, Any]:
    dataset, response = design.dataset, design.response
    index, sampling = dataset.index, dataset.sampling
    crossed, whole, replicates = sampling.crossed, sampling.whole, sampling.replicates
    return {
        "formula": dataset.formula.text,
        "terms": describe_terms(dataset.formula),
        "names": dataset.names,
        "columns": [_describe_column(name, column) for name, column in dataset.columns.items()],
        "index": [_describe_labels(index.get_level_values(k)) for k in range(index.nlevels)],
        "blocks": dataset.blocks,
        "n_dropped": dataset.n_dropped,
        "cluster": dataset.cluster,
        "clusters": dataset.clusters,
        "sampling": {
            "names": sampling.names,
            "weights": sampling.weights,
            "strata": sampling.strata,
            "times": sampling.times,
            "is_order_idle": sampling.is_order_idle,
            "dispersion": sampling.dispersion,
            "cause": sampling.cause,
            "stated": sampling.stated,
            "crossed": crossed and {"name": crossed.name, "codes": crossed.codes},
            "whole": whole
            and {"sizes": whole.sizes, "fractions": whole.fractions, "lonely": whole.lonely},
            "replicates": replicates
            and {"factors": replicates.factors, "scales": replicates.scales},
        },
        "variance_components": response.effects.parameters if isinstance(response, Mixed) else None,
        "notes": list(map(describe_text, dataset.notes)),
        "warnings": describe_messages(dataset.warnings),
    }


def restore_dataset(stored: dict[str, Any]) -> Dataset:
    names, cluster = tuple(stored["names"]), stored["cluster"]
    levels = [_restore_labels(level) for level in stored["index"]]
    columns = {column["name"]: restore_column(column) for column in stored["columns"]}
    sampling = stored["sampling"]
    parts = ("crossed", Clustering), ("whole", Strata), ("replicates", Replicates)
    return Dataset(
        restore_formula(stored["formula"], stored["terms"]),
        names,
        columns,
        pd.MultiIndex.from_arrays(levels) if levels[1:] else levels[0],
        stored["n_dropped"],
        cluster,
        stored["clusters"],
        tuple(map(restore_text, stored["notes"])),
        restore_messages(stored["warnings"]),
        Sampling(**sampling | {key: kind(**sampling[key]) for key, kind in parts if sampling[key]}),
        stored["variance_components"],
        tuple(stored["blocks"]),
    )


def _describe_column(name: str, column: Column) -> dict[str, Any]:
    return {
        "name": name,
        "values": column.values,
        "kind": column.kind,
        "levels": column.levels,
        "ordered": column.ordered,
        "declared": column.declared,
        "date_order": column.date_order,
    }


def restore_column(stored: dict[str, Any]) -> Column:
    of_levels = tuple(stored["levels"]), stored["ordered"], tuple(stored["declared"])
    return Column(stored["values"], stored["kind"], *of_levels, stored["date_order"])


def _plain(label: Any) -> Any:
    if pd.isna(label) is True:
        return None
    return label if isinstance(label, str | int | float | np.number) else str(label)


def _describe_labels(labels: pd.Index) -> dict[str, Any]:
    is_array = isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "biufMm"
    values = labels.to_numpy() if is_array else [_plain(label) for label in labels]
    return {"name": _plain(labels.name), "dtype": str(labels.dtype), "values": values}


def _restore_labels(stored: dict[str, Any]) -> pd.Index:
    labels = pd.Index(stored["values"], name=stored["name"])
    with suppress(TypeError, ValueError, ImportError):  # labels of an unusual type stay text
        return labels.astype(stored["dtype"])
    return labels


def describe_network(network: Specification | None) -> dict[str, Any] | None:
    return {"kind": type(network).__name__, **network._settings()} if network else None


def restore_network(stored: dict[str, Any] | None) -> Specification | None:
    """`stored` has no candidates. A user's factory is code, and is never stored."""
    if stored is None:
        return None
    settings = {name: value for name, value in stored.items() if name != "kind"}
    if stored["kind"] == "TorchNetwork":
        return TorchNetwork(None, **settings)  # type: ignore[arg-type]
    default = {"MLP": MLP, "NAM": NAM}[stored["kind"]]()
    return dataclasses.replace(default, **settings | {"hidden": tuple(settings["hidden"])})
