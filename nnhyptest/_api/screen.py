"""Screens of many candidates."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from .._additive import choose_backend
from .._base.errors import ArgumentError, check_choice, check_count, check_probability, warn
from .._base.messages import merged
from .._base.seeds import as_seed
from .._base.text import counted
from .._base.threads import single_threaded
from .._base.wording import Text
from .._design import Design, in_order, make_design, read_dataset
from .._design.dispersion import with_dispersion
from .._embedded_r.r_frames import is_r_object
from .._engines import Engines
from .._estimates import checks
from .._estimates.analysis import Analysis
from .._estimates.outcomes import analysis_of
from .._hypotheses import HYPOTHESES
from .._hypotheses.multiplicity import checked_adjustment
from .._hypotheses.question import as_list
from .._hypotheses.remarks import about_outlying
from .._running import checkpoint as checkpoints
from .._running.screens import run_screen, work_of_screen
from .._screening.algorithm import without
from .._screening.choosing import chosen
from .._screening.filters import Filters
from .._screening.findings import Screened
from .._screening.leading import leading
from .._screening.matching import matched
from .._screening.sets import SetSource
from .._screening.sex_chromosomes import of_sets, planned
from .._screening.sources import GenotypeSource
from .._storage.archive import as_path
from .._storage.screens import save_screen
from .._views.summary import Summary
from .._views.summary.facts import call_of
from .._views.summary.screens import about_relatives, facts_of_screen, summarise_screen
from .arguments import checked_jobs, family_named, refuse
from .estimates import as_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_TOP = 10_000


def screen(
    formula: str,
    data: Any,
    candidates: Any,
    *,
    hypotheses: str | Iterable[str] = "association",
    adjust: str | None = "bh",
    id: str | Sequence[str] | None = None,
    sets: Mapping[Any, Any] | str | os.PathLike[str] | None = None,
    min_maf: float = 0.0,
    max_maf: float = 0.5,
    max_missing: float = 1.0,
    family: str = "gaussian",
    weights: str | None = None,
    frequency: str | None = None,
    cluster: str | None = None,
    strata: str | None = None,
    time: str | Literal[False] | None = None,
    dispersion: float | None = None,
    gam: str = "auto",
    rng: int | np.random.Generator | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    n_jobs: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
    **refused: Any,
) -> "Screen":
    """Test many candidates, one at a time, each given the same covariates.

    The hypotheses are those of :meth:`Fit.test`, and the test is the asymptotic one. This is no
    mixed model: relatives need `cluster`.

    Parameters
    ----------
    formula : str
        The response and the covariates alone, such as ``"y ~ age + sex"``, or ``"y ~ 1"``.
    data : table
        As for :func:`fit`.
    candidates : list of str, table, 2-D array or path
        Names of columns of `data`; a table or array with a column for each candidate; a Parquet
        file or folder; or a ``.bed``, ``.pgen`` or ``.bgen`` file, beside which PLINK's codes for
        missing values hold in `data`. A candidate's missing values drop no row for any other.
    hypotheses : str or list of str
        Of "association", "nonlinearity" and "interaction", which is with the covariates.
    adjust : {"bh", "holm", "none"}
        The adjustment for multiplicity within each hypothesis.
    id : str or list of str, optional
        The column on which rows are matched, or several, as ``["FID", "IID"]``. A file needs it.
        Without it, a table or array must have the rows of `data`, in order.
    sets : dict or path, optional
        Sets such as genes, which are then what is tested. Each name maps to candidates' names, or
        to regions such as ``"7:1200-5400"``. A file has on each line a set's name and its members,
        or else a chromosome, a start, an end and a name.
    min_maf, max_maf, max_missing : float
        Leave out the markers whose minor allele's frequency in these rows lies beyond the first
        two, and any candidate that a larger share of the rows lacks.
    family, weights, frequency, cluster, strata, time, dispersion, gam, rng
        As for :func:`fit`.
    checkpoint, n_jobs, executor, progress
        As for :meth:`Fit.test`. Workers read a file themselves, so they must see it by its path.

    Returns
    -------
    Screen

    Examples
    --------
    >>> import nnhyptest as nh
    >>> screen = nh.screen("Ozone ~ Temp", nh.airquality(), ["Wind", "Solar.R", "Day"], rng=1)
    >>> screen.table[["term", "n"]]
          term    n
    0     Wind  116
    1  Solar.R  111
    2      Day  116
    """
    refuse("screen", refused)
    if isinstance(cluster, list | tuple):
        raise ArgumentError(Text("A screen's {cluster=} must be the name of one column."))
    kind, seed, adjust = family_named(family), as_seed(rng), checked_adjustment(adjust)
    for hypothesis in (asked := as_list(hypotheses, "hypotheses")):
        check_choice("A hypothesis", hypothesis, HYPOTHESES)
    tested, n_jobs = tuple(dict.fromkeys(asked)), checked_jobs(n_jobs, executor)

    filters = Filters.checked(min_maf=min_maf, max_maf=max_maf, max_missing=max_missing)
    roles = {"weights": weights, "frequency": frequency, "strata": strata, "time": time}
    candidates = as_table(candidates) if is_r_object(candidates) else candidates
    named = [cluster, *roles.values()]
    frame, source, ids = chosen(formula, as_table(data), candidates, id, named)
    places, notes, warnings = matched(frame, source, ids, cluster, has_times=bool(time))
    frame, places = frame[places >= 0], places[places >= 0]
    options: Any = {"family": kind, "needs_predictors": False, **roles}
    options["has_plink_codes"] = isinstance(source, GenotypeSource)
    dataset = read_dataset(formula, frame.reset_index(drop=True), cluster, **options)
    if dataset.formula.absorbed or dataset.formula.random:
        raise ArgumentError(
            Text("A screen has no absorbed factors or random effects. Use C(g), or {cluster=}.")
        )
    dataset, rows = with_dispersion(dataset, dispersion), places[dataset.index]
    design = make_design(replace(dataset, index=frame.index[dataset.index]), kind)
    design = in_order(design, leading(source, rows))
    if "interaction" in tested and not design.terms:
        raise ArgumentError("A test of interaction needs a covariate. Name one right of the '~'.")
    backend = choose_backend(gam)
    analysis = analysis_of(design, None, backend.name, backend.description, Engines(), seed)
    plan, is_genetic = planned(source, design, rows), isinstance(source, GenotypeSource)
    singles, left = source, [n for each in dataset.formula.left_expressions for n in each.variables]
    if sets is not None:
        source = SetSource.of(source, sets, len(rows), notes).without(left)
        plan = of_sets(plan, source)
    warn(*(warnings := [*warnings, *design.warnings, *plan.warnings]))

    with ExitStack() as stack:
        kept = None
        if checkpoint is not None:
            kept = stack.enter_context(checkpoints.opened(as_path(checkpoint)))
            if rng is None and kept.seed is not None:
                analysis = replace(analysis, seed=kept.seed)
            kept.claim(analysis, work_of_screen(source, tested, rows, filters))
        options = {"n_jobs": n_jobs, "executor": executor, "progress": progress}
        parts = [(_for(analysis, own), candidates) for candidates, own, _ in plan.parts]
        ran = run_screen(parts, tested, rows, filters, checkpoint=kept, **options)
    with single_threaded():
        outlying = np.flatnonzero(ran[0][0].nulls[0].fit.is_outlying).tolist()
    checked = checks.of_screen(analysis, leading(singles, rows))
    warn(*(after := [*checked, *about_outlying(design, outlying)]))
    facts = tuple(facts_of_screen(design, source, analysis.seed, filters))
    notes = [*notes, *design.notes, *plan.notes, about_relatives(design, is_genetic)]
    said = facts, tuple(notes), merged([*warnings, *after])
    outcomes = plan.joined([own for _, own in ran])
    outcomes = without(outcomes, source.labels["term"].isin(left).to_numpy() & (sets is None))
    found = source.labels, outcomes, tested, adjust, design.n_rows, analysis.seed
    return Screen(Screened(*found, call_of(design, "screen"), *said))


def _for(analysis: Analysis, design: Design) -> Analysis:
    if design is analysis.design:
        return analysis
    return analysis_of(
        design, None, analysis.gam, analysis.gam_description, Engines(), analysis.seed
    )


class Screen:
    """What :func:`screen` returns."""

    def __init__(self, screened: Screened) -> None:
        self._screened = screened

    def __repr__(self) -> str:
        candidates = counted(len(self._screened.labels), "candidate")
        hypotheses = ", ".join(self._screened.hypotheses)
        return f"<Screen of {candidates} in {counted(self.nobs, 'row')}: {hypotheses}>"

    def _repr_html_(self) -> str:
        return self.summary().to_html()

    @property
    def nobs(self) -> int:
        """The number of rows that have the response and the covariates."""
        return self._screened.n_rows

    @property
    def table(self) -> pd.DataFrame:
        """A row for each hypothesis and candidate, in the candidates' order.

        ``n`` rows have the candidate. ``estimate`` and ``se`` are of its line, on the link scale.
        ``note`` says why there is no ``pvalue``. ``pvalue_line`` is the test of that line alone,
        and ``shape`` the kind of direction with the most evidence. From a file of genotypes there
        are also ``chromosome``, ``position``, the ``allele`` that is counted, the ``other_allele``
        and the former's ``frequency``. A set has ``n_markers``, and its line is their mean's.
        """
        return self._screened.table()

    @property
    def inflation(self) -> dict[str, float]:
        """By hypothesis, the genomic inflation factor of the median p-value."""
        return dict(self._screened.inflation)

    def summary(self, top: int = 10) -> Summary:
        """The top candidates, the inflation factor, and what was not tested.

        Parameters
        ----------
        top : int
            How many candidates to show for each hypothesis.

        Returns
        -------
        Summary
        """
        return Summary(summarise_screen(self._screened, check_count("top", top, MOST_TOP)))

    def plot(self, kind: str = "manhattan", *, alpha: float = 0.05, ax: Any = None) -> "Figure":
        """Plot the p-values, with a plot for each hypothesis.

        Parameters
        ----------
        kind : {"manhattan", "qq"}
            Along the chromosomes or in the candidates' order; or against uniform ones.
        alpha : float
            The level of Bonferroni's line, or of the band.
        ax : matplotlib Axes, or several, optional
            Where to draw, one for each plot.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .._views.plots import plot_manhattan, plot_qq

        check_choice("kind", kind, ("manhattan", "qq"))
        check_probability("alpha", alpha)
        return (plot_qq if kind == "qq" else plot_manhattan)(self._screened, alpha, ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which :func:`load` opens. It holds the findings, and none of the rows.

        Of the data's values it names only the response's levels that give an estimate its sign.

        Parameters
        ----------
        path : str or path
            The file. One that exists is replaced only once the new one is complete.
        """
        save_screen(as_path(path), self._screened)
