"""Which reader a file's name calls for, and one message for whatever goes wrong in it."""

import gzip
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from ..._base.errors import ArgumentError, DataError, NNHypTestError
from ..._design import as_frame
from ..._design.formula import find_column, loosely, names_in, parse_formula
from ..._design.table.annotations import Annotations, annotations_of
from . import labelled, r_data
from .decimals import with_decimal_points
from .delimited import read_text
from .missing import without_codes
from .totals import without_totals
from .workbooks import read_sheet

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
NOT_READ = (".ods", ".xlsb", ".numbers", ".zip", ".bz2", ".xz", ".fst", ".qs", ".jmp")

# Each takes the path and the encoding.
_BINARY: dict[str, Callable[[Path, str], pd.DataFrame]] = {
    **dict.fromkeys((".parquet", ".pq"), lambda path, _: _read_parquet(path)),
    **dict.fromkeys((".feather", ".arrow"), lambda path, _: _read_feather(path)),
    **dict.fromkeys((".rds", ".rda", ".rdata"), r_data.read_frame),
    **dict.fromkeys((".sav", ".zsav", ".por"), labelled.read_spss),
    **dict.fromkeys((".xpt", ".sas7bdat"), labelled.read_sas),
    ".dta": lambda path, _: labelled.read_stata(path),
}


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    return as_frame(parquet.read_table(path))


def _read_feather(path: Path) -> pd.DataFrame:
    from pyarrow import feather

    return as_frame(feather.read_table(path))


def read_table(
    name: str,
    formula: str,
    *,
    numbers: Sequence[str] = (),
    sep: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    sheet: str | None = None,
    missing: Sequence[str] = (),
    more: Callable[[pd.DataFrame], list[str]] = lambda _: [],
) -> pd.DataFrame:
    """The name's ending gives the format. "-" is standard input, as text.

    `numbers` are further columns that will be used as such, and `more` finds others in the table.
    """
    wanted = {loosely(column) for column in (*names_in(formula), *numbers)}
    frame, annotations, sep = _read(name, wanted, sep, encoding, sheet)
    if annotations is None:
        annotations = annotations_of(frame)
        return annotations.attached_to(without_codes(frame, missing, annotations, is_text=False))
    parsed = parse_formula(formula, tuple(frame.columns), [], [])
    others = [find_column(column, tuple(frame.columns), []) for column in numbers] + more(frame)
    slopes = [name for each in parsed.slopes for name in each.variables]
    others += [name for block in parsed.blocks for name in block.columns]
    variables = dict.fromkeys(
        (*parsed.response.variables, *parsed.right_variables, *slopes, *others)
    )
    used = [column for column in variables if column not in parsed.factor_variables]
    frame = with_decimal_points(frame, used, decimal, sep, annotations)
    frame = without_codes(frame, missing, annotations, is_text=True)
    return annotations.attached_to(without_totals(frame, used, annotations))


def read_candidates(
    name: str,
    ids: Sequence[str],
    *,
    sep: str | None,
    decimal: str | None,
    encoding: str,
    missing: Sequence[str],
) -> pd.DataFrame:
    """A table of which every column but the `ids` is a candidate."""
    frame, annotations, sep = _read(name, set(map(loosely, ids)), sep, encoding, None)
    if annotations is not None:
        used = [column for column in frame.columns if column not in ids]
        frame = with_decimal_points(frame, used, decimal, sep, annotations)
    shared = [flag for flag in missing if "=" not in flag]
    return without_codes(frame, shared, Annotations(), is_text=annotations is not None)


def _read(
    name: str, wanted: set[str], sep: str | None, encoding: str, sheet: str | None
) -> tuple[pd.DataFrame, Annotations | None, str | None]:
    """With annotations if its cells are still text, and the separator if it had one."""
    path = Path(name)
    suffix, annotations = path.suffix.lower(), Annotations()
    if sheet is not None and suffix not in WORKBOOKS:
        raise ArgumentError("--sheet is for Excel workbooks only.")
    try:
        if name != "-" and not path.exists():
            raise DataError(f"There is no file {name!r}.")
        if path.is_dir() and next(path.rglob("*.parquet"), None):
            suffix = ".parquet"
        if suffix in _BINARY:
            return _BINARY[suffix](path, encoding), None, None
        if suffix in WORKBOOKS:
            frame, sep = read_sheet(path, sheet, wanted, annotations), None
        else:
            content = sys.stdin.buffer.read() if name == "-" else path.read_bytes()
            content = gzip.decompress(content) if suffix == ".gz" else content
            frame, sep = read_text(content.decode(encoding), sep, wanted, annotations)
    except NNHypTestError:
        raise
    except UnicodeError as error:
        if suffix in NOT_READ:
            raise DataError(f"{suffix} files are not read. Save the table as CSV.") from None
        raise DataError(
            f"{name!r} is not text in the encoding {encoding} ({error}). Name "
            "its encoding, as with --encoding cp1252 or --encoding utf-16."
        ) from None
    except ImportError:
        raise DataError(f"To read {suffix} files, run: pip install 'nnhyptest[files]'.") from None
    except Exception as error:  # each library has errors of its own
        raise DataError(f"{name!r} cannot be read: {error}") from None
    return frame, annotations, sep
