"""What a fit gives without a test: slopes, predictions, plots and the classical models."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._additive.r_frames import from_r, is_r_object
from .._base.errors import check_choice, check_probability, warn
from .._design import as_frame
from .._design.design import Rows
from .._estimates.analysis import Analysis
from .._estimates.comparison import written_model
from .._estimates.slopes import slope_table
from .._estimates.term_curves import term_curves
from .._hypotheses.question import as_list, find_term

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def as_table(data: Any) -> pd.DataFrame:
    return as_frame(from_r(data) if is_r_object(data) else data)


class Estimates:
    _analysis: Analysis

    @property
    def nobs(self) -> int:
        """The number of rows used."""
        return self._analysis.design.n_rows

    def compare(self) -> pd.DataFrame:
        """The classical tests of the same terms.

        These are the tests of ``lm`` or ``glm``, Wood's (2013) test of each smooth, and mgcv's
        test of nonlinearity. With statsmodels in place of mgcv the last two are Wald tests. None
        of them allows for clusters or unequal variances.

        ``glm`` tests a term of one coefficient by Wald's test, as R's ``summary()`` does. It tests
        a factor of three or more levels by the likelihood ratio, as ``drop1()`` does. A term that
        is in an interaction, or in several terms of the formula, is tested in every model by the
        likelihood ratio against the model without all of those. Where the dispersion is estimated,
        a likelihood ratio is referred to the F distribution.

        Returns
        -------
        pandas.DataFrame
            The columns ``hypothesis``, ``term``, ``model`` ("lm", also for ``glm``, or "gam"),
            ``statistic``, ``df`` and ``pvalue``.
        """
        comparison = self._analysis.comparison
        for message in comparison.warnings:
            warn(message)
        return comparison.table.copy()

    def slopes(self, level: float = 0.95) -> pd.DataFrame:
        """Each term's slope, given the others, in the data's units and on the response's scale.

        It is a weighted average of the derivative, and ``lm``'s coefficient where ``lm`` is right.
        A factor of two levels has the change from its first to its second; one of more has NaN.

        Parameters
        ----------
        level : float
            The intervals' coverage.

        Returns
        -------
        pandas.DataFrame
            The columns ``term``, ``slope``, ``se``, ``lower`` and ``upper``.

        Examples
        --------
        >>> import nnhyptest as nh
        >>> fit = nh.fit("y ~ .", nh.simulate("nonlinearity/steep", rng=1), rng=1)
        >>> round(float(fit.slopes().slope[0]), 1)
        2.8
        """
        check_probability("level", level)
        analysis = self._analysis
        slopes = analysis.slopes(range(len(analysis.design.terms)))
        return slope_table(analysis.design, analysis.seed, slopes, level)

    def predict(self, data: Any = None, scale: str = "response") -> pd.Series:
        """The network's predictions.

        Parameters
        ----------
        data : table, optional
            New rows, whose columns are matched by name. By default, the rows that were fitted.
        scale : {"response", "link"}
            The mean, or the linear predictor.

        Returns
        -------
        pandas.Series
            With the rows' labels. A new row that lacks a predictor gets NaN.
        """
        analysis, rows = self._analysis, self._rows(data, scale)
        eta = analysis.fitted_network.link(analysis.engines, rows)[0]
        values = analysis.design.family.mean(eta) if scale == "response" else eta
        return _labelled(pd.Series(values, name=analysis.design.response.name), rows)

    def derivatives(self, data: Any = None, scale: str = "response") -> pd.DataFrame:
        """The derivative of the network's prediction in each term, in the data's units.

        Parameters
        ----------
        data : table, optional
            As for :meth:`predict`.
        scale : {"response", "link"}
            Of the mean, or of the linear predictor.

        Returns
        -------
        pandas.DataFrame
            A column for each term. A factor has each level's contrast with its first.
        """
        analysis, rows = self._analysis, self._rows(data, scale)
        found = analysis.fitted_network.derivatives(analysis.design, analysis.engines, rows, scale)
        return _labelled(found, rows)

    def _rows(self, data: Any, scale: str) -> Rows:
        check_choice("scale", scale, ("response", "link"))
        return self._analysis.design.rows(None if data is None else as_table(data))

    def gam_model(self) -> Any:
        """The working model as its own library fitted it.

        Returns
        -------
        object
            mgcv's ``gam`` object as rpy2 presents it, for ``gam.check()`` and the like; or
            statsmodels' results, if that is the back end.
        """
        backend = self._analysis.backend
        fitted = backend.fit(written_model(self._analysis.design, backend))
        for message in fitted.warnings:
            warn(f"In the gam: {message}")
        return fitted.native()

    def plot(
        self, kind: str = "effect", *, terms: str | Iterable[str] | None = None, ax: Any = None
    ) -> "Figure":
        """Plot a panel for each term, on the link scale.

        Parameters
        ----------
        kind : {"effect", "derivative"}
            The network's accumulated local effect and the GAM's curve, over the partial residuals;
            or the network's derivative at each row, whose scatter shows interactions.
        terms : str or list of str, optional
            The terms to show.
        ax : matplotlib Axes, or several, optional
            Where to draw, one for each term.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from .._views.plots import plot_terms

        check_choice("kind", kind, ("effect", "derivative"))
        design = self._analysis.design
        shown = list(design.terms)
        if terms is not None:
            shown = [find_term(design, name) for name in as_list(terms, "terms")]
        return plot_terms(design.response, term_curves(self._analysis, shown, kind), kind, ax)


def _labelled(values: Any, rows: Rows) -> Any:
    everywhere = values.set_axis(np.flatnonzero(rows.complete)).reindex(range(len(rows.index)))
    return everywhere.set_axis(rows.index)
