"""The rows that ``subset=`` chooses."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.errors import ArgumentError, FormulaError
from .._base.messages import Note
from .._base.text import counted
from .._base.wording import Argument
from .evaluation import value_at
from .formula import as_typed, names_in, parse_expression
from .formula.tree import Call, walk
from .slips import check_dates
from .table.columns import is_missing, read_column

SUBSET = Argument("subset")
TRUE_WITH_MISSING = {"|", "||", "!", "ifelse", "pmin", "pmax"}  # in R, as NA | TRUE is


@contextmanager
def _as_a_condition(text: str) -> Iterator[None]:
    try:
        yield
    except FormulaError:
        raise ArgumentError(
            Argument.of("subset", text),
            "cannot be read. Write it as in R: age >= 65 & sex == 'f', or race %in% c(1, 3).",
        ) from None


def variables_in(subset: Any, frame: pd.DataFrame) -> list[str]:
    if not isinstance(subset, str) or subset in frame:
        return [subset] * isinstance(subset, str)
    with _as_a_condition(subset):
        return names_in(subset)


def chosen_rows(
    subset: Any, frame: pd.DataFrame, cells: Callable[[str], pd.Series], notes: list[Note]
) -> Array:
    """As in R, a row for which the condition is missing is left out."""
    if subset is None:
        return np.ones(len(frame), bool)
    is_text = isinstance(subset, str)
    values = _condition(subset, frame, cells, notes) if is_text else _given(subset, frame)
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise ArgumentError(SUBSET, "must be true or false in each row, as 'age >= 65' is.")
    if not (chosen := values == 1).any():
        raise ArgumentError(SUBSET, "is true in no row.")
    notes.append(f"The subset has {counted(int(chosen.sum()), 'row')}.")
    return chosen


def _condition(
    text: str, frame: pd.DataFrame, cells: Callable[[str], pd.Series], notes: list[Note]
) -> Array:
    names = list(frame.columns)
    with _as_a_condition(text):
        expression = parse_expression(as_typed(text) if text in names else text, names, notes)
    series = {name: cells(name) for name in expression.variables}
    missing = {name: is_missing(name, own) for name, own in series.items()}
    known = ~np.any(list(missing.values()), axis=0)
    calls = {node.function for node in walk(expression.tree) if isinstance(node, Call)}
    are_lost = np.any([missing[name] for name in expression.indispensable], axis=0)
    if calls & TRUE_WITH_MISSING and (~known & ~are_lost).any():
        raise ArgumentError(
            SUBSET,
            "may hold in rows that lack one of its variables. Work it out as a column.",
        )
    values = np.full(len(frame), np.nan)
    if known.any():
        columns = {name: read_column(name, own[known]) for name, own in series.items()}
        check_dates(expression, columns)
        value = value_at(expression, columns, {})
        values[known] = np.inf if value.levels else value.values
    return values


def _given(subset: Any, frame: pd.DataFrame) -> Array:
    if np.shape(subset) != (len(frame),):
        raise ArgumentError(
            SUBSET, f"must be a condition, or have a value for each of the {len(frame):,} rows."
        )
    if isinstance(subset, pd.Series) and not subset.index.equals(frame.index):
        raise ArgumentError(SUBSET, "has other labels than the table's rows, or another order.")
    series = pd.Series(np.asarray(subset, object))
    numbers = pd.to_numeric(series, errors="coerce").astype(float).fillna(np.inf)
    return np.where(series.isna(), np.nan, numbers)
