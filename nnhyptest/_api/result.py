"""The result of a set of tests."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from .._base.arrays import Array
from .._base.errors import ArgumentError, check_choice, check_probability
from .._base.text import suggestion
from .._base.wording import Argument, Text
from .._estimates.term_panels import TermPanel
from .._hypotheses import METHODS
from .._hypotheses.findings import Findings
from .._hypotheses.question import as_list, label_of, term_or_pairs
from .._storage.archive import as_path
from .._storage.results import save_result
from .._views.summary import Summary, summarise
from .._views.summary.content import headline
from .._views.summary.html import frame_as_html
from .arguments import checked_jobs
from .plots import Plots

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_FINDINGS = 12  # panels
_Fit = TypeVar("_Fit", bound=Plots)


class Result(Generic[_Fit]):
    """What :meth:`Fit.test` and :func:`load` return."""

    def __init__(self, fit: _Fit, findings: Findings) -> None:
        self._fit, self._findings = fit, findings

    def __repr__(self) -> str:
        return self.table.to_string(index=False)

    def _repr_html_(self) -> str:
        return frame_as_html(self.table)

    @property
    def fit(self) -> _Fit:
        """The fit that was tested."""
        return self._fit

    @property
    def table(self) -> pd.DataFrame:
        """A row for each hypothesis and term.

        ``pvalue_adjusted`` is ``pvalue`` adjusted within each hypothesis. ``n_extreme`` of
        ``n_resamples`` resamples gave the networks a ``statistic`` as large as the data did.

        The default test joins that count with the score tests, which give most p-values: so
        ``pvalue`` is not the count's share. ``pvalue_se`` is the error that comes of counting, and
        is 0 where the score tests gave the p-value; another seed still moves it, through the null
        model. A test without resamples has counts of 0, and minus the log of its p-value as its
        ``statistic``.
        """
        return self._findings.table()

    def summary(
        self, alpha: float = 0.05, *, n_jobs: int | None = None, progress: bool | None = None
    ) -> Summary:
        """A summary in the manner of R's ``summary.lm``.

        Parameters
        ----------
        alpha : float
            The level at which the unadjusted p-values give each term's verdict. The effects'
            intervals have the coverage ``1 - alpha``.
        n_jobs, progress
            As for :meth:`Fit.test`. The first summary works out the effects and the comparison.

        Returns
        -------
        Summary
            It prints itself, and has ``to_html()`` and ``to_latex()``.
        """
        check_probability("alpha", alpha)
        analysis, findings = self._fit._analysis, self._findings
        alone = dict.fromkeys(
            q.positions[0] for q in findings.questions if q.is_single(analysis.design)
        )
        analysis.prepare_summary(list(alone), checked_jobs(n_jobs), progress)
        return Summary(summarise(analysis, findings, alpha))

    def null_distribution(self, hypothesis: str, term: str) -> Array:
        """The networks' statistics on the resamples that one test counted, in the order drawn.

        The default test's p-value may be that of its score tests instead: see :attr:`table`.

        Parameters
        ----------
        hypothesis, term : str
            As in :attr:`table`.

        Returns
        -------
        numpy.ndarray
            NaN stands for a network that diverged. It is empty for a test without resamples.
        """
        findings, label = self._findings, self._label(term)
        if not METHODS[findings.settings.method].resamples:
            raise ArgumentError(
                Argument.of("method", findings.settings.method),
                Text("draws no resamples, so it has no null distribution. Use {method='wild'}."),
            )
        for question, outcome in zip(findings.questions, findings.outcomes, strict=True):
            if (question.hypothesis, question.label) == (hypothesis, label):
                return outcome.resampled.copy()
        made = ", ".join(q.hypothesis for q in findings.questions if q.label == label)
        raise ArgumentError(f"There is no test of {hypothesis!r} for {label!r}, only of {made}.")

    def plot(
        self,
        kind: str = "findings",
        *,
        terms: str | Iterable[str] | None = None,
        alpha: float = 0.05,
        ax: Any = None,
    ) -> "Figure":
        """Plot the tests.

        Parameters
        ----------
        kind : {"findings", "overview", "null"}
            Each tested term's curve with its band, under its p-values and verdict; one plot of
            every p-value, which is what groups, pairs and more than 12 terms get; or for each test,
            the networks' statistic on the resamples and on the data.
        terms : str or list of str, optional
            The terms to show, of those in :attr:`table`.
        alpha : float
            The level of the verdicts, which the overview marks.
        ax : matplotlib Axes, or several, optional
            Where to draw, one for each plot.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .._views.plots import plot_nulls, plot_overview, plot_terms

        check_choice("kind", kind, ("findings", "overview", "null"))
        check_probability("alpha", alpha)
        findings = self._findings
        table = self.table.assign(is_at_floor=[each.is_at_floor for each in findings.outcomes])
        if terms is not None:
            table = table[table["term"].isin([self._label(t) for t in as_list(terms, "terms")])]
        if kind == "findings" and (panels := self._panels(table, alpha)):
            return plot_terms(self._fit._analysis.design, panels, ax)
        if kind != "null" or not table["n_resamples"].any():
            return plot_overview(table, alpha, ax)
        return plot_nulls([(findings.questions[k], findings.outcomes[k]) for k in table.index], ax)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which :func:`load` opens on any machine, also without R.

        The file holds the rows and columns that were analysed, so share it as you would the data.
        A torch module of your own is not saved.

        Parameters
        ----------
        path : str or path
            The file. One that exists is replaced only once the new one is complete.
        """
        save_result(as_path(path), self._fit._analysis, self._findings)

    def _panels(self, table: pd.DataFrame, alpha: float) -> list[TermPanel]:
        """Of these rows of the table; none unless they are of a few single terms."""
        analysis, findings = self._fit._analysis, self._findings
        design, asked = analysis.design, [findings.questions[k] for k in table.index]
        positions = sorted({question.positions for question in asked})
        if (
            not all(q.is_single(design) for q in asked)
            or len(positions) * len(analysis.parts) > MOST_FINDINGS
        ):
            return []
        names, titles = [design.terms[position].name for (position,) in positions], {}
        for key, name in zip(positions, names, strict=True):
            own = {
                q.hypothesis: findings.outcomes[k]
                for k, q in zip(table.index, asked, strict=True)
                if q.positions == key
            }
            titles[name] = headline(own, alpha, can_interact=len(design.terms) > 1)
        panels = self._fit._panels(
            "effect", names, None, exponentiate=bool(design.family.ratio_name)
        )
        return [replace(panel, title=titles[panel.term.name]) for panel in panels]

    def _label(self, name: Any) -> str:
        labels = list(dict.fromkeys(question.label for question in self._findings.questions))
        if name in labels:
            return name
        try:
            (terms,) = term_or_pairs(self._fit._analysis.design, name)
            return labels[labels.index(label_of(terms))]
        except ValueError:
            hint = suggestion(str(name), labels, "tested terms")
            raise ArgumentError(f"{name!r} was not tested. {hint}") from None
