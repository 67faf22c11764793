"""A saved screen: its table and what its summary says. It holds none of the rows."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._base.wording import Text
from .._hypotheses.multiplicity import checked_adjustment
from .._screening.findings import Screened
from .._screening.outcomes import PVALUES
from . import archive
from .messages import (
    describe_messages,
    describe_part,
    describe_text,
    restore_messages,
    restore_part,
    restore_text,
)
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
        "call": describe_part(screened.call),
        "facts": screened.facts,
        "notes": [describe_text(Text.of(note).without_data()) for note in screened.notes],
        "warnings": describe_messages(each.without_data() for each in screened.warnings),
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
            restore_part(stored["call"]),
            tuple(stored["facts"]),
            tuple(map(restore_text, stored["notes"])),
            restore_messages(stored["warnings"]),
        )


def _describe(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return {"levels": column.cat.categories.tolist(), "codes": column.cat.codes.to_numpy()}
    return {"values": column.to_numpy() if column.dtype.kind == "i" else column.tolist()}


def _restore(stored: dict[str, Any]) -> Any:
    if "levels" in stored:
        return pd.Categorical.from_codes(np.asarray(stored["codes"]), stored["levels"])
    return stored["values"]
