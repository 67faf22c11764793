"""Screens, with candidates as R gives them."""

from typing import Any

import numpy as np
import pandas as pd

from .._api import screen as screening
from .._design.dataset import with_missing_values
from .._embedded_r.r_session import Handle
from .._screening.pairing import check_same_rows
from .._screening.sources import open_source
from .spelling import summary_in_r
from .tables import for_r, read_table, with_counts


def screen(
    formula: str,
    data: Any,
    candidates: dict[str, Any],
    options: dict[str, Any],
    notes: list[str],
) -> dict[str, Any]:
    frame, options = read_table(data, notes), with_counts(options)
    given: Any = candidates.get("path") or _table(**candidates)
    if "rows" in candidates:
        given = given.set_axis(frame.index)
    return about(screening.screen(formula, frame, given, **options))


def _table(
    table: Any,
    matrix: Any = None,
    names: Any = None,
    has_row_names: bool = True,
    rows: Any = None,
    beside: Any = None,
) -> pd.DataFrame:
    """`table` has the row names, and the columns too unless those are in `matrix`.

    Without identifiers, `rows` are the positions that R has left of the data, which was `beside`.
    """
    frame = read_table(table)
    if matrix is not None:
        # R's NA is a signalling NaN, at which numpy would warn.
        values = np.where(np.isnan(matrix), np.nan, matrix)
        frame = pd.DataFrame(values, frame.index, names, copy=False)
    elif frame.columns.is_unique:
        frame = with_missing_values(frame, list(frame.columns))
    if beside is not None:
        data = read_table(beside)
        if not has_row_names and len(data) == len(frame):
            frame = frame.set_axis(data.index)
        check_same_rows(data, open_source(frame, []))
    if rows is None or np.array_equal(rows - 1, np.arange(len(frame))):
        return frame
    return frame.iloc[rows.astype(int) - 1]


def about(found: screening.Screen) -> dict[str, Any]:
    return {
        "python": Handle(found),
        "table": for_r(found.table),
        "nobs": found.nobs,
        "inflation": found.inflation,
    }


def summary(found: screening.Screen, top: float) -> dict[str, Any]:
    shown = summary_in_r(found.summary(with_counts(top)))
    return {"text": repr(shown), "latex": shown.to_latex()}
