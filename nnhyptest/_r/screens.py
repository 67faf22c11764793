"""Screens, with candidates as R gives them."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._additive.r_session import Handle
from .._api import screen as screening
from .._design.dataset import with_missing_values
from .._views.summary import Summary
from .spelling import content_in_r
from .tables import for_r, read_table, with_counts


def screen(
    formula: str,
    data: Any,
    candidates: dict[str, Any],
    options: dict[str, Any],
    notes: list[str],
    is_seeded: bool,
) -> dict[str, Any]:
    frame, options = read_table(data, notes), with_counts(options)
    if not is_seeded and options["checkpoint"] and Path(options["checkpoint"]).exists():
        options["rng"] = None  # so that the checkpoint's is taken
    given: Any = candidates.get("path") or _table(**candidates)
    if "id" not in options and "path" not in candidates:
        given = given.set_axis(frame.index)  # R has paired the rows
    return about(screening.screen(formula, frame, given, **options))


def _table(table: Any = None, matrix: Any = None, names: Any = None) -> pd.DataFrame:
    """`table` may hold the identifiers of the rows of `matrix`."""
    frame = None if table is None else read_table(table)
    if frame is not None and frame.columns.is_unique:
        frame = with_missing_values(frame, list(frame.columns))
    if matrix is None:
        return frame
    # R's NA is a signalling NaN, at which numpy would warn.
    values = pd.DataFrame(np.where(np.isnan(matrix), np.nan, matrix), columns=names, copy=False)
    return values if frame is None else pd.concat([frame.set_axis(values.index), values], axis=1)


def about(found: screening.Screen) -> dict[str, Any]:
    return {
        "python": Handle(found),
        "table": for_r(found.table),
        "nobs": found.nobs,
        "inflation": found.inflation,
    }


def summary(found: screening.Screen, top: float) -> dict[str, Any]:
    shown = Summary(content_in_r(found.summary(with_counts(top))._content))
    return {"text": repr(shown), "latex": shown.to_latex()}
