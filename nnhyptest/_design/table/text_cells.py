"""What a column of text holds: numbers, dates, durations, or the labels of a factor.

Each reader takes the distinct trimmed cells. It returns their values, or `None` if the column is
not of its kind, and raises if the column is nearly of its kind: that one must not become a factor.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..._base.arrays import Array
from ..._base.errors import DataError
from ..._base.messages import Message, Note
from ..._base.text import counted, listed
from ..._base.wording import Private, Text, Words

MISSING = ("", ".", "NA", "NaN", "nan", "<NA>")  # in a text file, or among numbers
# In the coarsest unit, since nanoseconds overflow at dates such as 9999-12-31.
DAY = pd.Timedelta(days=1).as_unit("s")
EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")

_NUMBER = re.compile(r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf(?:inity)?)", re.I)
# A number in some dress: "1,5", "1 234", "12%", "$5", "<5", "(3.2)".
_DRESSED = re.compile(r"[^\w]{0,3}\d(?:[\d.,'\s]|[eE][-+]?\d)*[^\w]{0,2}")
_INTERVAL = re.compile(r"[(\[][^,]+,[^,]+\]|\[[^,]+,[^,]+\)")  # a level that cut() has made
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s?[^\d]{1,8}")
MANY_NUMBERS = 10  # more distinct numbers than labels are likely to be

_TIME = r"(?:[T ]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s?(?:[AP]M|Z|UTC|[-+]\d\d:?\d\d)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_FIRST = re.compile(rf"\d{{4}}([-/.])\d\d?\1\d\d?{_TIME}", re.I)
_MONTH_NAMED = re.compile(
    rf"(?:\d\d?[-. ]*{_MONTH}[-, ]*|{_MONTH} \d\d?,? )(?:\d{{4}}|\d\d){_TIME}", re.I
)
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(?:\d{{4}}|\d\d){_TIME}", re.I)
_TWO_ENDS = re.compile(
    rf"(\d\d)[-/. ]*?((?<=[-/.])\d\d?(?=[-/.])|{_MONTH})[-/., ]*(\d\d){_TIME}", re.I
)
LAST_DAY = 31
_ORDERS = ("day first", "month first")
_SHORT_YEAR = re.compile(rf"(?:(?!\d{{4}})[^:])*\d\d{_TIME}", re.I)
# Such as 10:30, which may be hours or minutes, and months or quarters without a day.
_PART_OF_A_TIME = re.compile(
    rf"\d+:\d\d(?::\d\d)?(?: ?[AP]M)?|\d{{4}}[-/ ]?[-/MQW]\d\d?"
    rf"|\d\d?/\d{{4}}|{_MONTH}[-/ ]?\d{{2,4}}",
    re.I,
)
_CLOCK = r"\d+:\d\d:\d\d(?:\.\d+)?"
_DURATION = re.compile(
    rf"-?(?:{_CLOCK}|\d+(?:\.\d+)? ?(?:days?|hours?|minutes?|seconds?)(?:,? \+?{_CLOCK})?)", re.I
)


TO_DATES = Words("pandas.to_datetime", r="as.Date()")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def are_words(cells: list[str]) -> bool:
    """Mostly, and not numbers, dates or durations."""
    kinds = (_NUMBER, _DRESSED, _YEAR_FIRST, _MONTH_NAMED, _YEAR_LAST, _DURATION)
    return sum(not any(kind.fullmatch(cell) for kind in kinds) for cell in cells) > len(cells) / 2


def days(values: pd.Series) -> Array:
    """Dates as days since 1970, or durations in days."""
    if values.dtype.kind == "M":
        values = pd.to_datetime(values, utc=True) - EPOCH
    return np.asarray(pd.to_timedelta(values) / DAY, float)


def _mostly(matches: Array, counts: Array) -> bool:
    return bool(counts[matches].sum() > counts.sum() / 2 or matches.sum() > MANY_NUMBERS)


def _stray(
    name: str, kind: str, cells: Array, counts: Array, good: Array, remedy: Note
) -> DataError:
    return DataError(
        f"Column {name!r} holds {kind}, but {counted(counts[~good].sum(), 'cell')} cannot be read "
        f"so: {listed(cells[~good])}.",
        Text.of(remedy, f", or write C({name}) if the values are labels."),
    )


def as_numbers(name: str, cells: Array, counts: Array) -> Array | None:
    plain = [cell.replace("\N{MINUS SIGN}", "-") for cell in cells]
    good = np.array([is_number(cell) for cell in plain])
    if good.all():
        return np.array([float(cell) for cell in plain])
    if all(map(_INTERVAL.fullmatch, cells)):
        return None
    dressed = np.array([bool(_DRESSED.fullmatch(cell)) for cell in plain])
    with_unit = sum(bool(_WITH_UNIT.fullmatch(cell)) for cell in plain)
    if _mostly(good | dressed, counts) or good.mean() > 0.5 or with_unit > 2 * MANY_NUMBERS:
        remedy: Note = "Correct them or leave them empty"
        if any(re.search(r"\d,\d", cell) for cell in cells):
            remedy = Text.of(
                "Use a decimal point and no thousands separator",
                Words("", command_line=" (see --decimal)"),
            )
        raise _stray(name, "numbers", cells, counts, good, remedy)
    return None


def order_of_dates(cells: Iterable[str]) -> str:
    """The one that those with the year last show: "day first", "month first", "both" or none."""
    pairs = [(int(match[1]), int(match[3])) for match in map(_YEAR_LAST.fullmatch, cells) if match]
    shown = [order for k, order in enumerate(_ORDERS) if any(pair[k] > 12 for pair in pairs)]
    return "both" if shown[1:] else "".join(shown)


def as_dates(name: str, cells: Array, counts: Array, settled: str = "") -> Array | None:
    """The `settled` order holds where the cells show none."""
    year_last = [_YEAR_LAST.fullmatch(cell) for cell in cells]
    good = np.array([bool(_YEAR_FIRST.fullmatch(c) or _MONTH_NAMED.fullmatch(c)) for c in cells])
    needs_order = np.array([match is not None for match in year_last])
    if not _mostly(good | needs_order, counts):
        return None
    _check_year(name, cells, bool(settled))
    order = order_of_dates(cells) or settled
    if order not in _ORDERS and any(int(match[1]) != int(match[3]) for match in year_last if match):
        raise DataError(
            f"In column {name!r}, day and month cannot be told apart: "
            f"{listed(cells[needs_order], 3)}. Write the dates as 2024-01-31,",
            Text("or convert them with {it} and a format.", it=TO_DATES),
        )
    values = np.full(len(cells), np.nan)
    for which, first in ((good, False), (needs_order, order == "day first")):
        dates = pd.to_datetime(
            pd.Series(cells[which]), format="mixed", dayfirst=first, utc=True, errors="coerce"
        )
        values[which] = days(dates)
    if np.isnan(values).any():
        raise _stray(name, "dates", cells, counts, ~np.isnan(values), "Write them as 2024-01-31")
    _check_conversion(name, cells, values, needs_order)
    return values


def _check_year(name: str, cells: Array, is_settled: bool) -> None:
    """A year of two digits is read as the last part only where it cannot be the first."""
    found = map(_TWO_ENDS.fullmatch, cells)
    if not (short := [match for match in found if match]):
        return
    firsts, middles, lasts = ([match[k] for match in short] for k in (1, 2, 3))
    if all(middle.isdigit() for middle in middles):
        turned = [f"20{y}-{m}-{d}" for y, m, d in zip(firsts, middles, lasts, strict=True)]
        may_be_first = pd.to_datetime(turned, format="%Y-%m-%d", errors="coerce").notna().all()
    else:  # the day comes first by custom, as in 21-Mar-15, but years repeat more than days do
        may_be_first = max(map(int, lasts)) <= LAST_DAY and len({*firsts}) < len({*lasts})
    are_alike = not any(_YEAR_LAST.fullmatch(c) and not _TWO_ENDS.fullmatch(c) for c in cells)
    if (may_be_first and are_alike and not is_settled) or max(map(int, firsts)) > LAST_DAY:
        raise DataError(
            f"In column {name!r}, the year has two digits, and may stand first or last: "
            f"{listed([match[0] for match in short], 3)}. Write the dates as 2024-01-31,",
            Text("or convert them with {it} and a format.", it=TO_DATES),
        )


def _check_conversion(name: str, cells: Array, values: Array, are_typed: Array) -> None:
    """A spreadsheet that expects the other order converts the dates that it can, and wrongly."""
    dates = pd.DatetimeIndex(np.floor(values).astype(np.int64).astype("M8[D]"))
    would_change = (dates.day != dates.month) & ~are_typed
    if are_typed.any() and would_change.any() and ((dates.day <= 12) != are_typed).all():
        raise DataError(
            f"In column {name!r}, dates up to the 12th of a month, such as "
            f"{cells[would_change][0]!r}, are written unlike the rest, such as "
            f"{cells[are_typed][0]!r}. A spreadsheet that expects the other order does that, and "
            "swaps their day and month. Import the original again with that column as text, or "
            "correct them and write all as 2024-01-31."
        )


def about_dates(name: str, cells: list[str], values: Array) -> list[Message]:
    """`values` are the days that the distinct `cells` were read as."""
    at = next((k for k, cell in enumerate(cells) if _SHORT_YEAR.fullmatch(cell)), None)
    if at is None:
        return []
    day = np.datetime64(int(np.floor(values[at])), "D")
    cell, date = Private.of("cell", [cells[at]]), Private.of("date", [day], are_numbers=True)
    return [
        Message(
            "short_years",
            "{terms} {has|have} years of two digits, which are ambiguous.",
            "The century may be wrong.",
            "If it is, write the dates as 2024-01-31.",
            terms={name: Text("{cell} was read as {date}", cell=cell, date=date)},
        )
    ]


def about_times(name: str, levels: tuple[str, ...]) -> list[Message]:
    if len(levels) <= MANY_NUMBERS or not all(map(_PART_OF_A_TIME.fullmatch, levels)):
        return []
    return [
        Message(
            "times_as_levels",
            "{terms} {looks|look} like times, but {is|are} read as a factor.",
            "Their order is lost.",
            "For a number of days, write them as 2024-01-31 or 13:45:00. For a factor, use C().",
            terms={name: counted(len(levels), "level")},
        )
    ]


def as_durations(name: str, cells: Array, counts: Array) -> Array | None:
    good = np.array([bool(_DURATION.fullmatch(cell)) for cell in cells])
    if not _mostly(good, counts):
        return None
    spans = pd.to_timedelta(pd.Series(cells).where(good).str.lower(), errors="coerce")
    if spans.isna().any():
        readable = spans.notna().to_numpy()
        raise _stray(name, "durations", cells, counts, readable, "Write them as '3 days'")
    return days(spans)
