"""What the commands do."""

import fnmatch
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .._api.datasets import DEMO_FORMULA, airquality
from .._api.fit import Fit, fit
from .._api.result import Result
from .._api.screen import Screen, screen
from .._base.errors import ArgumentError, BackendError
from .._design.sampling import ROLES
from .._design.stacked import unstacked
from .._design.subsets import variables_in
from .._hypotheses.question import find_term
from .._screening.sources import BESIDE, GENOTYPES, PARQUET, genotypes_at
from .files import read_candidates, read_table
from .outputs import check_outputs, deliver, reported, show, summary_with_flags, tell, write_page
from .spelling import with_flags
from .tables import Wanted, formatted

CONNECT_SECONDS = 10
READING = ("sep", "decimal", "encoding", "missing", "sheet")
OUTPUTS = ("checkpoint", "report", "save")


class Options(dict[str, Any]):
    def taken(self, *names: str) -> dict[str, Any]:
        return {name: self[name] for name in names}

    def read(self, file: str, formula: str, **more: Any) -> pd.DataFrame:
        numbers = [name for name in self.taken("weights", "frequency", "time").values() if name]
        return read_table(file, formula, numbers=numbers, **self.taken(*READING), **more)

    @property
    def of_fit(self) -> dict[str, Any]:
        if self["independent"] and self["time"]:
            raise ArgumentError("--independent cannot be used with --time. Leave one out.")
        given = self.taken("family", "dispersion", "gam", *ROLES) | {"rng": self["seed"]}
        given["cluster"] = (
            self["cluster"] if self["cluster"][1:] else "".join(self["cluster"]) or None
        )
        return given | {"time": False} if self["independent"] else given

    def of_test(self, formula: str) -> dict[str, Any]:
        given = self.of_fit | self.taken("cause", "subset", "fpc", "lonely")
        if self["independent"] and not self["cluster"] and "|" in formula:
            given["cluster"] = False
        names = ("type", "scale", "rscales", "rho")
        own = {n: value for n in names if (value := self[f"replicate_{n}"]) is not None}
        if "rscales" in own:
            own["rscales"] = own["rscales"].split(",")
        if self["replicates"]:
            given["replicates"] = own | {
                "columns": [*map(str.strip, self["replicates"].split(","))]
            }
        elif own:
            raise ArgumentError(f"--replicate-{min(own)} needs the columns in --replicates.")
        return given


@reported()
def run_test(file: str, formula: str, options: Options) -> None:
    check_outputs([Path(file)], options.taken(*OUTPUTS))
    wanted = Wanted.from_flags(options)
    given = options.of_test(formula)
    data = options.read(file, formula, more=lambda frame: _of_design(given, frame))
    stacked = options["imputation"]
    model = fit(formula, unstacked(data, stacked) if stacked else data, **given)
    for name in options["by"]:
        find_term(model._analysis.design, name)  # a slip is refused before the tests
    if wanted.table != "tests" and not any(options.taken(*OUTPUTS).values()):
        return _print_table(model, wanted.of(model), options["form"])
    with _cluster(options["scheduler"]) as executor:
        result = model.test(
            options["hypothesis"],
            terms=options["term"] or None,
            n_resamples=options["resamples"],
            stop_after=options["stop_after"] or None,
            n_jobs=options["jobs"],
            executor=executor,
            **options.taken("method", "adjust", "checkpoint"),
        )

    def printed() -> None:
        if (wanted.table, options["form"]) == ("tests", "text"):
            return show(str(summary_with_flags(result.summary(n_jobs=options["jobs"]))))
        table = result.table if wanted.table == "tests" else wanted.of(result.fit)
        _print_table(result.fit, table, options["form"])

    deliver(printed, *_files(result, options["save"], options["report"], options["by"]))


def _of_design(given: dict[str, Any], frame: pd.DataFrame) -> list[str]:
    """Further columns whose cells matter."""
    patterns = ",".join(given.get("replicates", {}).get("columns", ()))
    names = [given["fpc"], *variables_in(given["subset"], frame)]
    return [name for name in names if name in frame] + _columns(patterns, frame, known=True)


@reported()
def run_screen(file: str, formula: str, candidates: str, options: Options) -> None:
    path = Path(candidates)
    stems = (path, path.parent / path.stem)
    beside = [Path(f"{stem}{suffix}") for stem in stems for suffix in (*GENOTYPES, *BESIDE)]
    beside += [Path(options["sets"])] if options["sets"] else []
    check_outputs([Path(file), path, *beside], options.taken(*OUTPUTS))
    data = options.read(file, formula, more=lambda frame: _columns(candidates, frame, known=True))
    with _cluster(options["scheduler"]) as executor:
        found = screen(
            formula,
            data,
            _candidates(candidates, data, options),
            hypotheses=options["hypothesis"],
            n_jobs=options["jobs"],
            executor=executor,
            id=list(options["id"]) or None,
            **options.taken("adjust", "checkpoint", "sets", "min_maf", "max_maf", "max_missing"),
            **options.of_fit,
        )

    def printed() -> None:
        if options["form"] == "text":
            return show(str(summary_with_flags(found.summary(options["top"]))))
        content = found.summary()._content
        for note in (*content.facts, *content.notes):
            tell(f"Note: {with_flags(note)}")
        show(formatted(found.table, options["form"]))

    deliver(printed, *_files(found, **options.taken("save", "report")))


def _candidates(text: str, data: pd.DataFrame, options: Options) -> Any:
    """A file that is streamed, a table from any other file, or else columns of the data."""
    path = Path(text)
    if path.suffix.lower() in PARQUET or genotypes_at(path):
        return path
    if text not in data and os.path.isdir(text):  # noqa: PTH112
        return path
    if text not in data and os.path.isfile(text):  # noqa: PTH113
        return read_candidates(text, options["id"], **options.taken(*READING[:-1]))
    names = _columns(text, data, known=False)
    # Of a path, it is told that there is neither such a file nor such a column.
    return path if path.suffix and names == [text] and text not in data else names


def _columns(text: str, data: pd.DataFrame, known: bool) -> list[str]:
    names = []
    for pattern in [text] if text in data else map(str.strip, text.split(",")):
        found = [pattern] if pattern in data else fnmatch.filter(map(str, data), pattern)
        names += found or [pattern] * (not known)
    return names


@reported()
def run_demo(method: str, report: Path | None) -> None:
    check_outputs([], {"report": report})
    result = fit(DEMO_FORMULA, airquality(), rng=1).test(method=method)
    deliver(lambda: show(str(result.summary())), *_files(result, None, report))


def _files(
    found: Result | Screen, save: Path | None, report: Path | None, by: tuple[str, ...] = ()
) -> Iterator[Callable[[], None]]:
    def page() -> str:
        from .report import report, screen_report

        return screen_report(found) if isinstance(found, Screen) else report(found, by)

    if save:
        yield lambda: found.save(save)
    if report:
        yield lambda: write_page(report, page)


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


def _print_table(model: Fit, table: pd.DataFrame, form: str) -> None:
    """What the summary would say beside it goes to standard error."""
    analysis = model._analysis
    design = analysis.design
    rows = f"{design.n_rows:,} rows used, {design.dataset.n_dropped:,} dropped"
    for note in (*design.notes, f"{rows}; seed {analysis.seed}; {analysis.gam_description}."):
        tell(f"Note: {with_flags(note)}")
    show(formatted(table, form))
