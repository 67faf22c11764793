"""The commands and their flags. Nothing that is slow to load is imported until one runs."""

import codecs
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from .._version import __version__
from .loading import analyses

# A test holds these to the package's own tables, which would take a second to load.
FAMILIES = (
    *("gaussian", "binomial", "poisson", "gamma", "cox", "ordinal", "multinomial"),
    *("quasipoisson", "quasibinomial"),
)
METHODS = ("wild", "asymptotic", "permutation")
HYPOTHESES = ("association", "nonlinearity", "interaction")
ADJUSTMENTS = ("holm", "bh", "none")
TABLES = ("tests", "effects", "curve", "slopes", "importance", "means", "contrasts")
LONELY = ("fail", "adjust", "average", "certainty", "remove")
REPLICATE_TYPES = ("BRR", "Fay", "JK1", "JK2", "JKn", "bootstrap", "successive-difference", "ACS")
OUTPUT_FILE = click.Path(dir_okay=False, writable=True, path_type=Path)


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


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _hypotheses(*default: str) -> Any:
    return _choice(
        "--hypothesis", of=HYPOTHESES, multiple=True, default=default, help="May be repeated."
    )


_response_and_rows = _together(
    _choice("--family", of=FAMILIES, help="The response's kind."),
    click.option("--weights", metavar="COLUMN", help="Sampling or precision weights."),
    click.option("--frequency", metavar="COLUMN", help="Counts of identical rows."),
    click.option(
        "--cluster",
        metavar="COLUMN",
        multiple=True,
        help="Equal values mark dependent rows. A test takes two that cross.",
    ),
    click.option("--strata", metavar="COLUMN", help="A survey's strata."),
    click.option("--time", metavar="COLUMN", help="The order of a time series."),
    click.option("--dispersion", type=float, help="1 trusts the Poisson or binomial variance."),
    click.option("--independent", is_flag=True, help="Take no series or clusters unasked."),
)
_whole_design = _together(
    click.option("--subset", metavar="CONDITION", help="The rows to use; a survey stays whole."),
    click.option("--fpc", metavar="COLUMN", help="A stratum's population, or sampled fraction."),
    _choice("--lonely", of=LONELY, help="For a stratum with one cluster."),
    click.option(
        "--replicates",
        metavar="COLUMNS",
        help="Replicate weights, with commas between them and * for any text.",
    ),
    _choice("--replicate-type", of=REPLICATE_TYPES, default=None, help="Or else their scale."),
    click.option("--replicate-scale", type=float, help="Of their sum of squares."),
    click.option("--replicate-rscales", metavar="NUMBERS", help="Of each, with commas between."),
    click.option("--replicate-rho", type=float, help="Fay's factor."),
    click.option(
        "--imputation",
        metavar="COLUMN",
        help="Numbers the imputations that FILE stacks. Rows with 0, the original, are left out.",
    ),
)
_running = _together(
    _choice("--gam", of=("auto", "mgcv", "statsmodels"), help="The library for additive models."),
    click.option(
        "--seed", type=click.IntRange(0), help="Of the folds and resamples.  [default: 0]"
    ),
    click.option("--jobs", type=click.IntRange(1), help="Threads.  [default: every core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
    click.option("--checkpoint", type=OUTPUT_FILE, help="Keep progress here, and go on from it."),
    _choice("--format", "form", of=("text", "csv", "json"), help="The summary, or a table."),
)
_report = click.option("--report", type=OUTPUT_FILE, help="Also write an HTML page, with plots.")
_files = _together(
    _report,
    click.option(
        "--save",
        type=OUTPUT_FILE,
        help="Also write the result, for nnhyptest.load(). A test's file holds the rows "
        "that it used; a screen's holds none.",
    ),
    click.option("--sep", help="A text file's separator, such as ';', tab or space."),
    click.option("--decimal", type=click.Choice([".", ","]), help="Its decimal mark."),
    click.option("--encoding", default="utf-8", callback=_encoding, help="Its encoding."),
    click.option(
        "--missing",
        metavar="[COLUMN=]CODE",
        multiple=True,
        help="A cell that stands for no value, such as -9. May be repeated. Without a column, it "
        "takes the place of a text file's usual NA, NaN and '.'.",
    ),
    click.option("--sheet", help="A workbook's sheet, by name or from 1."),
)


@main.command("test")
@click.argument("file")
@click.argument("formula")
@_response_and_rows
@_whole_design
@click.option("--cause", metavar="CODE", help="The event in Surv(), among competing risks.")
@_choice(
    "--method", of=METHODS, help="The default test, the one without resamples, or the paper's."
)
@_hypotheses("association", "nonlinearity")
@click.option("--term", multiple=True, help="Only this term, or a pair as in a:b. May be repeated.")
@click.option("--resamples", type=click.IntRange(1), default=999, help="The most for one test.")
@click.option(
    "--stop-after",
    type=click.IntRange(0),
    default=50,
    help="Stop a test at this many extreme resamples; 0 runs all.",
)
@_choice("--adjust", of=ADJUSTMENTS, help="For multiplicity.")
@_running
@_choice("--table", of=TABLES, help="The table to print.")
@click.option(
    "--by",
    metavar="TERM",
    multiple=True,
    help="Estimate within this term's groups. Repeat it for the effects in subgroups.",
)
@click.option("--at", metavar="VALUE", multiple=True, help="Of the term. May be repeated.")
@click.option("--reference", metavar="VALUE", help="Against which a curve or contrasts are set.")
@click.option("--pairs", type=click.Choice(("reference", "all")), help="Of contrasts.")
@click.option("--scale", type=click.Choice(("difference", "ratio")), help="Of contrasts.")
@click.option(
    "--times", type=float, multiple=True, help="Of means of censored times. May be repeated."
)
@click.option("--measure", type=click.Choice(("survival", "rmst", "incidence")), help="Of those.")
@click.option(
    "--level", type=float, help="The coverage of that table's intervals.  [default: 0.95]"
)
@click.option(
    "--exponentiate",
    is_flag=True,
    help="Effects or curves as ratios; se stays that of their logarithm.",
)
@_files
def analyse(file: str, formula: str, **options: Any) -> None:
    """Test the terms of FORMULA on the data in FILE.

    FILE is CSV or TSV (also gzipped, or - for standard input), Excel, Parquet, .rds, Stata, SPSS
    or SAS.

    \b
    Example:
      nnhyptest test air.csv 'Ozone ~ lin(Solar.R) + s(Wind) + s(Temp)' --seed 1
    """
    work = analyses(options["gam"])
    work.run_test(file, formula, work.Options(options))


@main.command()
@click.argument("file")
@click.argument("formula")
@click.argument("candidates")
@click.option(
    "--id",
    metavar="COLUMN",
    multiple=True,
    help="The identifier on which rows are matched. Repeat it for one of several parts, as FID "
    "and IID.",
)
@click.option("--sets", metavar="FILE", help="Test these sets, of names or regions.")
@click.option("--min-maf", default=0.0, help="Leave out rarer markers.")
@click.option("--max-maf", default=0.5, help="Leave out commoner markers.")
@click.option("--max-missing", default=1.0, help="The share of rows that a candidate may lack.")
@_response_and_rows
@_hypotheses("association")
@_choice("--adjust", of=ADJUSTMENTS, default="bh", help="For multiplicity.")
@_running
@click.option(
    "--top", type=click.IntRange(1, 10_000), default=10, help="Candidates in the summary."
)
@_files
def screen(file: str, formula: str, candidates: str, **options: Any) -> None:
    """Test many CANDIDATES, each given the covariates of FORMULA.

    FILE holds the response and the covariates, as for 'test'. CANDIDATES is a .bed, .pgen, .bgen or
    Parquet file, or another table; or columns of FILE, with commas between them and * for any
    text.

    \b
    Example:
      nnhyptest screen people.csv 'case ~ age + pc1' sample.bed \\
        --id IID --family binomial
    """
    work = analyses(options["gam"])
    work.run_screen(file, formula, candidates, work.Options(options))


@main.command()
@click.option("--method", type=click.Choice(METHODS), default=METHODS[0], help="As for test.")
@_report
def demo(method: str, report: Path | None) -> None:
    """Analyse New York's air quality in 1973."""
    analyses("auto").run_demo(method, report)


@main.command()
def doctor() -> None:
    """Say what was found, and how to get the rest."""
    from .doctor import findings

    for what, found in findings().items():
        click.echo(textwrap.fill(f"{what}: {found}", 80, subsequent_indent="  "))
