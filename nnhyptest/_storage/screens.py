"""A saved screen: its table and what its summary says. It holds none of the rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._hypotheses.multiplicity import checked_adjustment
from .._screening.findings import Screened
from .._screening.outcomes import PVALUES
from . import archive
from .messages import describe_said, restore_said
from .migrations import upgraded_screen

KIND = "screen"


def save_screen(path: Path, screened: Screened) -> None:
    content = {
        "labels": {name: _describe(column) for name, column in screened.labels.items()},
        "outcomes": screened.outcomes,
        "hypotheses": screened.hypotheses,
        "adjust": screened.adjust,
        "n_rows": screened.n_rows,
        "seed": screened.seed,
        **describe_said(screened.call, screened.facts, screened.notes, screened.warnings),
    }
    archive.write(path, KIND, content)


def load_screen(path: Path) -> Screened:
    with archive.reading(path, KIND) as content:
        stored = upgraded_screen(content)
        labels = pd.DataFrame({name: _restore(own) for name, own in stored["labels"].items()})
        shape = len(labels["term"]), PVALUES + len(stored["hypotheses"])
        return Screened(
            labels,
            stored["outcomes"].reshape(shape),
            tuple(stored["hypotheses"]),
            checked_adjustment(stored["adjust"]),
            stored["n_rows"],
            stored["seed"],
            *restore_said(stored),
        )


def _describe(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {"levels": column.cat.categories.tolist(), "codes": column.cat.codes.to_numpy()}
    return {"values": column.to_numpy() if column.dtype.kind == "i" else column.tolist()}


def _restore(stored: dict[str, Any]) -> Any:
    if "levels" in stored:
        return pd.Categorical.from_codes(np.asarray(stored["codes"]), stored["levels"])
    return stored["values"]
