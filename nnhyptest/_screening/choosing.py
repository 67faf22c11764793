"""What a screen was given, told apart: the formula's columns, the identifiers, the candidates."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from .._base.errors import ArgumentError, DataError
from .._base.text import listed
from .._base.wording import Argument, Text
from .._design.dataset import with_missing_values
from .._design.formula import find_column, loosely, names_in
from .._design.table.tables import with_index_columns
from .matching import as_texts
from .sources import GenotypeSource, Source, open_source
from .sources.source import identifiers


def chosen(
    formula: str, frame: pd.DataFrame, candidates: Any, id: object, roles: Iterable[object]
) -> tuple[pd.DataFrame, Source, pd.DataFrame | None]:
    """The data without what a dot in the formula must not take; the source; any identifiers."""
    text = formula if isinstance(formula, str) else ""
    named = {loosely(str(name)) for name in (*names_in(text), *roles) if name}
    frame = with_index_columns(frame, named)
    ids = None if id is None else _identifiers(frame, id)
    columns, aside = tuple(frame.columns), set(() if ids is None else ids)
    if isinstance(candidates, str) and candidates in columns:
        candidates = [candidates]
    if _are_names(candidates):
        known = set(columns)
        names = [name if name in known else find_column(name, columns, []) for name in candidates]
        candidates, ids = with_missing_values(frame, list(dict.fromkeys(names))), None
        aside.update(names)
    source = open_source(candidates, [] if ids is None else list(ids))
    if ids is not None and isinstance(source, GenotypeSource):
        source, ids = _as_in_plink(frame, source, ids)
        aside.update(ids)
    if not len(source.labels):
        raise DataError("There are no candidates. Give at least one.")
    if "chromosome" not in source.labels:  # PLINK's markers may share a name
        counts = Counter(source.labels["term"])
        if repeats := [name for name, count in counts.items() if count > 1]:
            raise DataError(f"Several candidates are named {listed(repeats)}. Rename them.")
    unused = [name for name in aside if loosely(name) not in named]
    return frame.drop(columns=unused, errors="ignore"), source, ids


def _identifiers(frame: pd.DataFrame, id: object) -> pd.DataFrame:
    names: list[Any] = list(id) if isinstance(id, list | tuple) else [id]
    if not names or not all(isinstance(name, str) for name in names):
        raise ArgumentError(
            Argument("id", is_bare=True), "must be the name of a column of the data, or several."
        )
    frame = with_index_columns(frame, names)
    is_absent = loosely(names[0]) not in map(loosely, frame.columns)
    if is_absent and (labels := identifiers(frame, names)) is not None:
        return pd.DataFrame({names[0]: labels})
    return frame[list(dict.fromkeys(find_column(name, list(frame), []) for name in names))]


def _as_in_plink(
    frame: pd.DataFrame, source: GenotypeSource, ids: pd.DataFrame
) -> tuple[GenotypeSource, pd.DataFrame]:
    """FID and IID, or the IID alone. The data's FID counts unasked, unless it is spelt otherwise
    than the file's and is not needed."""
    if ids.shape[1] > 2:
        raise ArgumentError(
            Text("PLINK's identifiers have two parts, as in {id=both}.", both=["FID", "IID"])
        )
    if ids.shape[1] == 2:
        return source, ids[sorted(ids, key=lambda name: not _is_fid(name))]
    alone = replace(source, rows=source.rows.get_level_values("IID"))
    frame = with_index_columns(frame, ["FID"])
    if not (families := [name for name in frame if _is_fid(name) and name not in ids]):
        return alone, ids
    both = pd.DataFrame({families[0]: frame[families[0]].array} | {n: ids[n].array for n in ids})
    n_both, n_alone = (
        as_texts(ours).isin(as_texts(theirs.rows.to_frame())).sum()
        for ours, theirs in ((both, source), (ids, alone))
    )
    is_needed = alone.rows.has_duplicates or as_texts(both).nunique() > as_texts(ids).nunique()
    return (source, both) if is_needed or n_both > n_alone / 2 else (alone, ids)


def _is_fid(name: str) -> bool:
    return loosely(name).removeprefix("#") == "fid"


def _are_names(candidates: Any) -> bool:
    is_flat = isinstance(candidates, list | tuple | pd.Index) or getattr(candidates, "ndim", 0) == 1
    if not is_flat or isinstance(candidates, pd.Series):
        return False
    return all(isinstance(name, str) for name in candidates)
