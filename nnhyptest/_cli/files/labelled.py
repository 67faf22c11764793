"""Files of Stata, SPSS and SAS: their codes, with the labels, missing codes and dates' formats."""

import re
import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from ..._design.annotations import Annotations, as_times

DAY = 86_400
SINCE_1960 = -3_653 * DAY  # where Stata and SAS count from, in seconds from 1970
SINCE_1582 = -141_428 * DAY  # and SPSS

# A format's name, less its width: the column's kind, the seconds in its unit, and its origin.
# pyreadstat's own conversion knows only some formats, and wraps a duration at 24 hours.
_SPSS_TIMES = {
    r"[AEJS]?DATE|DATETIME|YMDHMS|QYR|MOYR|WKYR": ("date", 1, SINCE_1582),
    r"[DM]?TIME": ("duration", 1, 0),
}
_SAS_TIMES = {
    r"DATETIME|DATEAMPM|MDYAMPM|DT[A-Z]+|NLDATM[A-Z]*|(?:[BE]|IS)8601D[NTXZ]": (
        "date",
        1,
        SINCE_1960,
    ),
    r"DATE|(?:DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|MONYY|YYMON|WEEKDAT[EX]|WORDDAT[EX]"
    r"|JULIAN|YEAR|NLDATE[A-Z]*|EURDF(?:DD|DE|MY|WDX|WKX)|(?:[BE]|IS)8601DA": (
        "date",
        DAY,
        SINCE_1960,
    ),
    r"TIME|TIMEAMPM|TOD|HHMM|HOUR|MMSS|NLTIME|(?:[BE]|IS)8601T[MZ]": ("duration", 1, 0),
}


def read_stata(path: Path) -> pd.DataFrame:
    annotations = Annotations()
    with pd.read_stata(path, convert_categoricals=False, iterator=True) as reader:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Encountered %tC")
            frame = reader.read()
        labels = reader.value_labels()
        # pandas has no public word on which set of labels, or which format, a column has.
        described = list(zip(frame.columns, reader._lbllist, reader._fmtlist, strict=True))
    for name, label_set, display in described:
        if display.startswith("%tC"):  # milliseconds with leap seconds, which pandas leaves
            seconds = frame[name].astype("Float64").to_numpy(float, na_value=float("nan")) / 1_000
            frame[name] = as_times(name, seconds + SINCE_1960, "date", annotations[name])
        elif frame[name].dtype.kind in "iuf":
            annotations[name].labels = labels.get(label_set, {})
    return annotations.attached_to(frame)


def read_spss(path: Path, encoding: str) -> pd.DataFrame:
    import pyreadstat

    if path.suffix.lower() == ".por":
        return _annotated(*pyreadstat.read_por(path, disable_datetime_conversion=True), _SPSS_TIMES)
    frame, about = pyreadstat.read_sav(path, user_missing=True, **_options(encoding))
    return _annotated(frame, about, _SPSS_TIMES)


def read_sas(path: Path, encoding: str) -> pd.DataFrame:
    import pyreadstat

    read = pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat
    frame, about = read(path, **_options(encoding))
    return _annotated(frame, about, _SAS_TIMES)


def _options(encoding: str) -> dict[str, Any]:
    """A file states its own encoding, so the default does not overrule that."""
    named = None if encoding == "utf-8" else encoding
    return {"disable_datetime_conversion": True, "encoding": named}


def _annotated(
    frame: pd.DataFrame, about: Any, times: dict[str, tuple[str, int, int]]
) -> pd.DataFrame:
    annotations = Annotations()
    for name in frame.columns:
        annotation = annotations[name]
        missing = [(each["lo"], each["hi"]) for each in about.missing_ranges.get(name, [])]
        display = (about.original_variable_types.get(name) or "").upper().rstrip("0123456789.")
        time = next((time for names, time in times.items() if re.fullmatch(names, display)), None)
        if time and frame[name].dtype.kind == "f":
            (kind, unit, origin), values = time, frame[name]
            for low, high in missing:
                values = values.mask(values.between(low, high))
            frame[name] = as_times(name, values * unit + origin, kind, annotation)
        else:
            annotation.labels = about.variable_value_labels.get(name, {})
            annotation.missing = missing
    return annotations.attached_to(frame)
