"""Imputations that are stacked in one table, as mice, SPSS, SAS and Stata write them."""

from collections.abc import Iterable

import pandas as pd

from .._base.errors import DataError
from .formula import find_column, label

NUMBERING = (".imp", "Imputation_", "_Imputation_", "_mi_m")


def unstacked(frame: pd.DataFrame, name: str) -> list[pd.DataFrame]:
    """By the column of their numbers, in which 0 marks the original rows."""
    numbers = frame[name := find_column(name, list(frame), [])]
    if numbers.isna().any():
        raise DataError(f"The number of the imputation, {name!r}, is missing in some rows.")
    each = frame.drop(columns=name).groupby(numbers.to_numpy(), observed=True)
    return [table.reset_index(drop=True) for number, table in each if label(number) != "0"]


def numbering_of(frame: pd.DataFrame, mentioned: Iterable[object]) -> str | None:
    """Taken as independent rows, stacked imputations would be many times too sure."""
    said = " ".join(each for each in mentioned if isinstance(each, str))
    names = (name for name in NUMBERING if name in frame and name not in said)
    return next((name for name in names if len(frame[[name]].drop_duplicates()) > 1), None)
