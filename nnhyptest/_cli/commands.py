"""The command line. Results go to standard output, and all else to standard error."""

import codecs
import os
import sys
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import click
import pandas as pd

from .._api.datasets import DEMO_FORMULA, airquality
from .._api.fit import Fit, fit
from .._api.result import Result
from .._base.errors import (
    ArgumentError,
    BackendError,
    NNHypTestError,
    NNHypTestWarning,
    StorageError,
)
from .._design.families import ALIASES, FAMILIES
from .._design.sampling import ROLES
from .._hypotheses import HYPOTHESES, METHODS
from .._hypotheses.multiplicity import ADJUSTMENTS
from .._hypotheses.question import find_term
from .._storage.replacing import real_path
from .._version import __version__
from .files import read_table
from .spelling import summary_with_flags, with_flags
from .tables import TABLES, Wanted, formatted

CONNECT_SECONDS = 10
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


class Mistake(click.ClickException):
    exit_code = 2


@contextmanager
def _reported() -> Iterator[None]:
    def show(message: Any, *_: Any, **__: Any) -> None:
        _tell(f"Warning: {with_flags(message)}")

    with warnings.catch_warnings():
        warnings.simplefilter("default", NNHypTestWarning)
        warnings.showwarning = show
        try:
            yield
        except NNHypTestError as error:
            raise Mistake(with_flags(error)) from None


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="nnhyptest")
def main() -> None:
    """P-values from neural networks."""


def _choice(*flags: str, of: Any, **options: Any) -> Any:
    choices = click.Choice(list(of), case_sensitive=False)
    return click.option(*flags, type=choices, **{"default": next(iter(of))} | options)


def _encoding(_context: Any, _parameter: Any, name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"{name!r} is not an encoding.") from None


@main.command("test")
@click.argument("file")
@click.argument("formula")
@_choice("--family", of=[*FAMILIES, *ALIASES], help="The response's kind.")
@click.option("--weights", metavar="COLUMN", help="Sampling or precision weights.")
@click.option("--frequency", metavar="COLUMN", help="Counts of identical rows.")
@click.option("--cluster", metavar="COLUMN", help="Equal values mark dependent rows.")
@click.option("--strata", metavar="COLUMN", help="A survey's strata.")
@click.option("--time", metavar="COLUMN", help="The order of a time series.")
@_choice(
    "--method", of=METHODS, help="The default test, the one without resamples, or the paper's."
)
@_choice(
    "--hypothesis",
    of=HYPOTHESES,
    multiple=True,
    default=("association", "nonlinearity"),
    help="May be repeated.",
)
@click.option("--term", multiple=True, help="Only this term, or a pair as in a:b. May be repeated.")
@click.option("--resamples", type=click.IntRange(1), default=999, help="The most for one test.")
@click.option(
    "--stop-after",
    type=click.IntRange(0),
    default=50,
    help="Stop a test at this many extreme resamples; 0 runs all.",
)
@_choice("--adjust", of=ADJUSTMENTS, help="For multiplicity.")
@_choice("--gam", of=("auto", "mgcv", "statsmodels"), help="The library for additive models.")
@click.option(
    "--seed", type=click.IntRange(0), help="Without one, the summary prints the one drawn."
)
@click.option("--jobs", type=click.IntRange(1), help="Threads.  [default: every core]")
@click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster.")
@click.option("--checkpoint", type=OUTPUT_FILE, help="Keep progress here, and go on from it.")
@_choice("--format", "form", of=("text", "csv", "json"), help="The summary, or a table.")
@_choice("--table", of=TABLES, help="The table to print.")
@click.option("--by", metavar="TERM", help="Effects and curves within this term's groups.")
@click.option(
    "--level", type=float, help="The coverage of that table's intervals.  [default: 0.95]"
)
@click.option(
    "--exponentiate", is_flag=True, help="Effects as ratios; se stays that of their logarithm."
)
@click.option("--report", type=OUTPUT_FILE, help="Also write an HTML page, with plots.")
@click.option("--save", type=OUTPUT_FILE, help="Also write the result, for nnhyptest.load().")
@click.option("--sep", help="A text file's separator, such as ';', tab or space.")
@click.option("--decimal", type=click.Choice([".", ","]), help="Its decimal mark.")
@click.option("--encoding", default="utf-8", callback=_encoding, help="Its encoding.")
@click.option("--sheet", help="A workbook's sheet, by name or from 1.")
def analyse(file: str, formula: str, **options: Any) -> None:
    """Test the terms of FORMULA on the data in FILE.

    FILE is CSV or TSV (also gzipped, or - for standard input), Excel, Parquet, .rds, Stata, SPSS
    or SAS.

    \b
    Example:
      nnhyptest test air.csv 'Ozone ~ lin(Solar.R) + s(Wind) + s(Temp)' --seed 1
    """

    def taken(*names: str) -> dict[str, Any]:
        return {name: options[name] for name in names}

    with _reported():
        _check_outputs(Path(file), taken("checkpoint", "report", "save"))
        wanted = Wanted(terms=options["term"], **taken("table", "by", "level", "exponentiate"))
        wanted.check(has_report=bool(options["report"]))
        numbers = [name for name in taken("weights", "frequency", "time").values() if name]
        reading = taken("sep", "decimal", "encoding", "sheet")
        data = read_table(file, formula, numbers=numbers, **reading)
        model = fit(formula, data, **taken("family", "cluster", "gam", *ROLES), rng=options["seed"])
        if wanted.by is not None:
            find_term(model._analysis.design, wanted.by)  # a slip is refused before the tests
        if wanted.table != "tests" and not any(taken("checkpoint", "report", "save").values()):
            return _print_table(model, wanted.of(model), options["form"])
        with _cluster(options["scheduler"]) as executor:
            result = model.test(
                options["hypothesis"],
                terms=options["term"] or None,
                n_resamples=options["resamples"],
                stop_after=options["stop_after"] or None,
                n_jobs=options["jobs"],
                executor=executor,
                **taken("method", "adjust", "checkpoint"),
            )

        def printed() -> None:
            if (wanted.table, options["form"]) == ("tests", "text"):
                return _print(str(summary_with_flags(result.summary())))
            table = result.table if wanted.table == "tests" else wanted.of(result.fit)
            _print_table(result.fit, table, options["form"])

        _deliver(result, printed, **taken("save", "report", "by"))


@main.command()
@click.option("--report", type=OUTPUT_FILE, help="Also write an HTML page, with plots.")
def demo(report: Path | None) -> None:
    """Analyse New York's air quality in 1973."""
    with _reported():
        _check_outputs(None, {"report": report})
        result = fit(DEMO_FORMULA, airquality(), rng=1).test()
        _deliver(result, lambda: _print(str(result.summary())), report=report)


@main.command()
def doctor() -> None:
    """Say what was found, and how to get the rest."""
    from .doctor import findings

    for what, found in findings().items():
        click.echo(textwrap.fill(f"{what}: {found}", 80, subsequent_indent="  "))


def _check_outputs(file: Path | None, outputs: dict[str, Path | None]) -> None:
    """Before the work is done, and so that no output replaces the data or another output."""
    taken = {real_path(file): "the data"} if file else {}
    for flag, path in outputs.items():
        if path is None:
            continue
        try:
            is_in_folder, exists = path.parent.is_dir(), path.exists()
        except OSError as error:
            raise ArgumentError(
                f"--{flag} names {path}, which cannot be reached: {error.strerror}."
            ) from None
        if not is_in_folder:
            raise ArgumentError(f"--{flag} names a file in {path.parent}, which is no folder.")
        target = real_path(path)
        is_written_in_place = flag == "report" and exists
        if not is_written_in_place and not os.access(target.parent, os.W_OK | os.X_OK):
            raise ArgumentError(
                f"--{flag} names a file in {target.parent}, which you cannot write to."
            )
        if (other := taken.setdefault(target, f"--{flag}")) != f"--{flag}":
            raise ArgumentError(f"--{flag} names the same file as {other}. Name another.")


@contextmanager
def _cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client

        client = Client(address, timeout=CONNECT_SECONDS)
    except ImportError:
        raise BackendError("--scheduler needs Dask: pip install 'nnhyptest[dask]'.") from None
    except (OSError, ValueError) as error:
        raise BackendError(f"No Dask scheduler answers at {address!r}: {error}") from None
    with client:
        yield client


def _deliver(
    result: Result,
    printed: Callable[[], None],
    save: Path | None = None,
    report: Path | None = None,
    by: str | None = None,
) -> None:
    """Every output is tried, so that the failure of one does not lose the run."""
    outputs = [printed]
    if save:
        outputs.append(lambda: result.save(save))
    if report:
        outputs.append(lambda: _write_report(result, report, by))
    failures = []
    for output in outputs:
        try:
            output()
        except Exception as error:
            failures.append(error)
    # A reader that has left, as `head` does, needs no message: click ends quietly.
    failures = [error for error in failures if not isinstance(error, BrokenPipeError)] or failures
    for failure in failures[:-1]:
        _tell(f"Error: {failure}")
    if failures:
        raise failures[-1]


def _print(text: str) -> None:
    try:
        click.echo(text)
    except UnicodeEncodeError as error:
        raise StorageError(
            f"Standard output's encoding, {error.encoding}, lacks a character. Set PYTHONUTF8=1."
        ) from None
    except OSError as error:
        _abandon(sys.stdout)
        if isinstance(error, BrokenPipeError):
            raise
        raise StorageError(f"Standard output could not be written: {error.strerror}.") from None


def _tell(message: str) -> None:
    """The run goes on though nobody reads its messages."""
    try:
        click.echo(message, err=True)
    except OSError:
        _abandon(sys.stderr)


def _abandon(stream: Any) -> None:
    """Or else Python would fail once more, as it flushes the stream at exit."""
    with suppress(OSError), Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _print_table(model: Fit, table: pd.DataFrame, form: str) -> None:
    """What the summary would say beside it goes to standard error."""
    analysis = model._analysis
    design = analysis.design
    rows = f"{design.n_rows:,} rows used, {design.dataset.n_dropped:,} dropped"
    for note in (*design.notes, f"{rows}; seed {analysis.seed}; {analysis.gam_description}."):
        _tell(f"Note: {with_flags(note)}")
    _print(formatted(table, form))


def _write_report(result: Result, path: Path, by: str | None) -> None:
    import matplotlib

    matplotlib.use("agg")
    from .report import report

    try:
        path.write_text(report(result, by), encoding="utf-8")
    except OSError as error:
        raise StorageError(f"{path} could not be written: {error.strerror}.") from None
