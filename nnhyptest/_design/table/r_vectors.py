"""The meaning of R's classes of column, the same for a file and for a live R."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from .annotations import Annotation, Annotations, as_times
from .converted import R_INTEGER64_NA

NA_LEVEL = "<NA>"
_SECONDS = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
_LABELLED = {"haven_labelled", "haven_labelled_spss", "labelled", "labelled_spss"}
_YEARS = {"yearmon", "yearqtr"}
# Classes whose bare numbers are what they mean.
_PLAIN = {
    *("numeric", "double", "integer", "logical", "matrix", "array", "table", "xtabs", "vctrs_vctr"),
    *("AsIs", "ts", "units", "pseries", "impute", "avector", "noquote", "formattable"),
    *("pillar_num", "pillar_vctr", *_LABELLED, *_YEARS),
}


@dataclass(frozen=True)
class RVector:
    """`type` is R's `typeof`. `values` are doubles, or text with `None` for NA; a list has none."""

    type: str
    values: Any = None
    attributes: dict[str, "RVector"] = field(default_factory=dict)

    def attribute(self, name: str) -> list[Any]:
        found = self.attributes.get(name)
        return [] if found is None or found.values is None else list(found.values)


def r_frame(names: Sequence[str], columns: Sequence[RVector], rows: pd.Index) -> pd.DataFrame:
    annotations = Annotations()
    annotations[None] = Annotation()  # for what R has to say of the whole table
    read = [_column(n, c, len(rows), annotations[n]) for n, c in zip(names, columns, strict=True)]
    frame = pd.DataFrame(dict(enumerate(read)), pd.RangeIndex(len(rows)))
    return annotations.attached_to(frame.set_axis(list(names), axis=1).set_axis(rows))


def _column(name: str, vector: RVector, n_rows: int, annotation: Annotation) -> Any:
    classes, values = set(vector.attribute("class")), vector.values
    if _is_numeric_matrix(vector) and len(values) > n_rows > 0:
        rows = np.where(np.isnan(values), np.nan, values).reshape(-1, n_rows).T
        return pd.Series(list(rows), dtype=object)
    if values is None or len(values) != n_rows:
        annotation.refusal = _refusal(name, vector)
        return np.zeros(n_rows)
    if "integer64" in classes:
        bits = values.view(np.int64)
        return pd.arrays.IntegerArray(bits, bits == R_INTEGER64_NA)
    if classes & _LABELLED:
        _read_labels(vector, annotation)
    if vector.type == "character":
        return pd.Series(values, dtype=object)
    # R's NA is a signalling NaN, at which numpy would warn.
    values = np.where(np.isnan(values), np.nan, values)
    if "factor" in classes:
        return _factor(name, values, vector.attribute("levels"), "ordered" in classes, annotation)
    if classes & {"Date", "POSIXct"}:
        seconds = values * _SECONDS["days" if "Date" in classes else "secs"]
        return as_times(name, seconds, "date", annotation)
    if classes & {"difftime", "ITime", "Duration"}:
        (unit,) = vector.attribute("units") or ["secs"]
        return as_times(name, values * _SECONDS[unit], "duration", annotation)
    if classes - _PLAIN:
        annotation.refusal = _refusal(name, vector)
    if classes & _YEARS:
        annotation.notes.append(f"{name!r} is a date, read as years.")
    return pd.array(values, "boolean") if vector.type == "logical" else values


def _is_numeric_matrix(vector: RVector) -> bool:
    """It is read as a column of vectors, which is a block."""
    is_plain = set(vector.attribute("class")) <= _PLAIN and len(vector.attribute("dim")) > 1
    return is_plain and vector.values is not None and vector.type != "character"


def _factor(name: str, codes: Any, levels: list[Any], ordered: bool, annotation: Annotation) -> Any:
    if None in levels and (codes == levels.index(None) + 1).any():
        annotation.notes.append(f"{name!r} has NA as a level, so those rows are kept, as in R.")
    texts = pd.Index([NA_LEVEL if level is None else level for level in levels], dtype=object)
    positions = np.append(-1, texts.unique().get_indexer(texts))[np.nan_to_num(codes).astype(int)]
    return pd.Categorical.from_codes(positions, texts.unique(), ordered)


def _read_labels(vector: RVector, annotation: Annotation) -> None:
    if labels := vector.attributes.get("labels"):
        pairs = zip(vector.attribute("labels"), labels.attribute("names"), strict=False)
        annotation.labels = {code: text or "" for code, text in pairs}
    annotation.missing = [(code, code) for code in vector.attribute("na_values")]
    if limits := vector.attribute("na_range"):
        annotation.missing.append((limits[0], limits[1]))


def _refusal(name: str, vector: RVector) -> str:
    classes = [each for each in vector.attribute("class") if each not in _PLAIN]
    if "Surv" in classes:
        return (
            f"Column {name!r} is of R's class 'Surv'. Give its time and its status a column each, "
            "and write Surv(time, status) in the formula."
        )
    if classes:
        return (
            f"Column {name!r} is of R's class {classes[0]!r}, whose meaning is not known here. "
            "Convert it in R to numbers, a factor or a Date."
        )
    if len(shape := vector.attribute("dim")) > 1:
        return (
            f"Column {name!r} is a matrix of {int(np.prod(shape[1:])):,} columns. Give each a "
            "column of its own in the data frame."
        )
    return f"Column {name!r} is of R's type {vector.type!r}. Give each cell one number or label."
