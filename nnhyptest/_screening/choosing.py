"""What a screen was given, told apart: the formula's columns, the identifiers, the candidates."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from .._base.errors import ArgumentError, DataError
from .._base.text import listed
from .._design.dataset import with_missing_values
from .._design.formula import find_column, loosely, names_in
from .sources import Source, open_source


def chosen(
    formula: str, frame: pd.DataFrame, candidates: Any, id: str | None, roles: Iterable[object]
) -> tuple[pd.DataFrame, Source, pd.Series | None]:
    """The data without what a dot in the formula must not take; the source; any identifiers."""
    columns, aside = tuple(frame.columns), set()
    if id is not None:
        if not isinstance(id, str):
            raise ArgumentError("id must be the name of a column of the data.")
        aside.add(id := find_column(id, columns, []))
    ids = None if id is None else frame[id]
    if isinstance(candidates, str) and candidates in columns:
        candidates = [candidates]
    if _are_names(candidates):
        known = set(columns)
        names = [name if name in known else find_column(name, columns, []) for name in candidates]
        candidates, ids = with_missing_values(frame, list(dict.fromkeys(names))), None
        aside.update(names)
    source = open_source(candidates, None if ids is None else id)
    if not len(source.labels):
        raise DataError("There are no candidates. Give at least one.")
    if "chromosome" not in source.labels:  # PLINK's markers may share a name
        counts = Counter(source.labels["term"])
        if repeats := [name for name, count in counts.items() if count > 1]:
            raise DataError(f"Several candidates are named {listed(repeats)}. Rename them.")
    text = formula if isinstance(formula, str) else ""
    named = {loosely(str(name)) for name in (*names_in(text), *roles) if name}
    return frame.drop(columns=[name for name in aside if loosely(name) not in named]), source, ids


def _are_names(candidates: Any) -> bool:
    is_flat = isinstance(candidates, list | tuple | pd.Index) or getattr(candidates, "ndim", 0) == 1
    if not is_flat or isinstance(candidates, pd.Series):
        return False
    return all(isinstance(name, str) for name in candidates)
