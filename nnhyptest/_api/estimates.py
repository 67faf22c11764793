"""What a fit gives without a test: effects, curves, predictions and the classical models."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._base.errors import ArgumentError, check_choice, check_probability, warn
from .._base.messages import relayed
from .._base.wording import Text
from .._comparison.comparison import written_model
from .._design import Term, as_frame
from .._design.design import Rows
from .._design.table.columns import as_dates
from .._embedded_r.r_frames import from_r, is_r_object
from .._estimates import checks
from .._estimates.aliased import without_aliased_heights
from .._estimates.analysis import Analysis
from .._estimates.axes import Axis
from .._estimates.bands import View, curve_table
from .._estimates.groups import Groups
from .._estimates.importance import importance_table
from .._estimates.imputed import mean_of
from .._estimates.predictions import predictions
from .._estimates.slopes import slope_table
from .._estimates.subgroups import subgroup_table
from .._hypotheses.question import groups_of
from .choosing import axis_by, one_value, subgroups_of, terms_by, values_of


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
        of them allows for clusters or unequal variances. Where they apply, Wald tests of ``coxph``,
        ``polr``, ``multinom`` or a survey's model take the place of ``glm``'s; the first and the
        last allow for clusters.

        ``glm`` tests a term of one coefficient by Wald's test, as R's ``summary()`` does. It tests
        a factor of three or more levels by the likelihood ratio, as ``drop1()`` does. A term that
        is in an interaction, or in several terms of the formula, is tested in every model by the
        likelihood ratio against the model without all of those. Where the dispersion is estimated,
        a likelihood ratio is referred to the F distribution.

        Where the table is so large that mgcv would be slow, the package's own REML fits the GAM,
        with a warning.

        Returns
        -------
        pandas.DataFrame
            The columns ``hypothesis``, ``term``, ``model`` ("lm", for any linear one, or "gam"),
            ``statistic``, ``df`` and ``pvalue``.
        """
        comparison = self._analysis.comparison
        warn(*comparison.warnings)
        return comparison.table.copy()

    def effects(
        self,
        level: float = 0.95,
        *,
        terms: str | Iterable[str] | None = None,
        by: str | Iterable[str] | None = None,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """Each term's effect on the link scale, given any function of the other terms.

        A number has its effect per unit, which for a curve is a weighted average of its slope. A
        factor has each level against its first. These are ``glm``'s coefficients where ``glm`` is
        right. The intervals allow for unequal variances, clusters and rare events.

        Parameters
        ----------
        level : float
            The intervals' coverage.
        terms : str or list of str, optional
            By default, all but `by`.
        by : str or list of str, optional
            Another term. The effects are then given within its levels, or a number's thirds. A
            list gives a subgroup analysis: the overall effect, and then that within each term.
        exponentiate : bool
            Give odds, rate or hazard ratios, or the like. ``se`` stays on the link scale.

        Returns
        -------
        pandas.DataFrame
            The columns ``term``, ``contrast``, ``estimate``, ``se``, ``lower`` and ``upper``;
            with `by`, ``by``; and ``pvalue``, of the test that the interval inverts. A limit is
            infinite where the data sets none, as for a level without events. A row is NaN where
            there is nothing to compare, and within groups so is an estimate with an infinite limit.
            Effects that version 0.1.0 saved have no ``pvalue``.

            Imputations add ``fmi``, the fraction of missing information, here and to curves, means
            and contrasts.

            Subgroups also have their ``by_term``, ``n_rows``, ``n_events``, and as
            ``pvalue_interaction`` the asymptotic test of the pair.

        Examples
        --------
        >>> import nnhyptest as nh
        >>> fit = nh.fit("Ozone ~ Wind + Temp", nh.airquality(), rng=1)
        >>> fit.effects(terms="Temp").round(0)
           term  contrast  estimate   se  lower  upper  pvalue
        0  Temp  per unit       2.0  0.0    1.0    2.0     0.0
        """
        check_probability("level", level)
        self._check_ratios(exponentiate)
        if not isinstance(by, str | None):
            shown, each = subgroups_of(self._analysis.design, terms, by)
            table = subgroup_table(self._analysis, shown, each, level, exponentiate)
            self._check(shown)
            return table
        shown, within = terms_by(self._analysis.design, terms, by)
        positions = [term.position for term in shown]
        table = self._analysis.effect_table(positions, within, level, exponentiate)
        self._check(shown)
        return table if within else table.drop(columns="by")

    def curve(
        self,
        term: str,
        *,
        by: str | None = None,
        at: Any = None,
        derivative: bool = False,
        level: float = 0.95,
        simultaneous: bool = True,
        reference: Any = None,
        exponentiate: bool = False,
    ) -> pd.DataFrame:
        """A term's curve on the link scale, given any function of the other terms, with its band.

        It has a mean of 0 over the rows. It may curve whatever the formula says, as in the tests.

        Parameters
        ----------
        term : str
            A factor's curve has a point for each level. For a term such as ``log(dose)``, the name
            ``"dose"`` gives `at`, `reference` and ``value`` in that one's units.
        by : str, optional
            Another term. There is then a curve for each of its levels, or for each third of a
            number. They share one centre, so their gaps show.
        at : sequence, optional
            Values of the term: numbers, dates or levels. By default 100 that span the rows, or the
            group's rows. Beyond the rows the curve goes on straight, with a warning.
        derivative : bool
            Give the curve's slope, per unit of the term as the formula has it.
        level : float
            The band's coverage.
        simultaneous : bool
            Whether the band holds the whole curve at once, over all rows and groups, or else each
            point alone.
        reference : optional
            A value of the term. The curve is then each value against it, within each group.
        exponentiate : bool
            Give odds, rate or hazard ratios, or the like. ``se`` stays on the link scale.

        Returns
        -------
        pandas.DataFrame
            The columns ``value``, ``estimate``, ``se``, ``lower`` and ``upper``, and with `by`,
            ``by``.

        Examples
        --------
        >>> import nnhyptest as nh
        >>> fit = nh.fit("Ozone ~ Wind + Temp", nh.airquality(), rng=1)
        >>> curve = fit.curve("Wind", at=[6, 10, 14])
        >>> (curve.estimate > 0).tolist()
        [True, False, False]
        """
        check_probability("level", level)
        axis, within = axis_by(self._analysis.design, term, by)
        own, view = axis.term, self._view(axis, derivative, reference, exponentiate)
        given = None if at is None else values_of(axis, at)
        points = None if given is None else axis.to_term(given)
        groups = Groups.of(self._analysis.design, within)

        def of_part(part: Analysis) -> pd.DataFrame:
            found = part.curves([own.position], within)[own.position]
            return curve_table(found, own, groups, points, view, level, simultaneous)

        table = self._analysis.stacked(of_part).reset_index(drop=True)
        self._check([own])
        if axis.shown is not own:
            known = axis.to_shown(table["value"].to_numpy())
            table["value"] = known if given is None else np.resize(given, len(table))
        if own.levels:
            table = without_aliased_heights(table, self._analysis.design, own)
            table["value"] = np.array(own.levels, object)[table["value"].astype(int)]
        elif own.kind == "date":
            table["value"] = as_dates(table["value"].to_numpy())
        return table if within else table.drop(columns="by")

    def importance(
        self,
        level: float = 0.95,
        *,
        terms: str | Iterable[str] | Mapping[str, Iterable[str]] | None = None,
    ) -> pd.DataFrame:
        """The share that each term explains of what the other terms leave unexplained, out of fold.

        It is a partial R-squared, or the same for the deviance, and counts curves and interactions.
        The shares do not add up, and two near copies both get little: give them as a group.

        Parameters
        ----------
        level : float
            The intervals' coverage.
        terms : list of str, or dict, optional
            The terms, or a dict from a label to terms that are left out together.

        Returns
        -------
        pandas.DataFrame
            The columns ``term``, ``share``, ``lower`` and ``upper``, each from 0 to 1.

        Examples
        --------
        >>> import nnhyptest as nh
        >>> fit = nh.fit("y ~ .", nh.simulate("nonlinearity/steep", rng=1), rng=1)
        >>> fit.importance(terms="x1").round(1)
          term  share  lower  upper
        0   x1    0.9    0.9    1.0
        """
        check_probability("level", level)
        groups = groups_of(self._analysis.design, terms)
        warn(*checks.of_estimates(self._analysis, groups.values()))
        return self._analysis.stacked(
            lambda part: importance_table(list(groups), part.shares(groups.values()), level)
        ).reset_index(drop=True)

    def slopes(self, level: float = 0.95) -> pd.DataFrame:
        """Each term's slope, given the others, in the data's units and on the response's scale.

        It is a weighted average of the derivative, and ``lm``'s coefficient where ``lm`` is right.
        A factor of two levels has the change from its first to its second; one of more has NaN.
        For censored times and for levels it is on the link scale, as in :meth:`effects`.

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
        analysis, design = self._analysis, self._analysis.design
        self._check(design.single_terms)
        return analysis.stacked(
            lambda part: slope_table(design, part.slopes(range(len(design.single_terms))), level)
        ).reset_index(drop=True)

    def predict(self, data: Any = None, scale: str = "response") -> Any:
        """The network's predictions.

        Parameters
        ----------
        data : table, optional
            New rows, whose columns are matched by name. By default, the rows that were fitted.
        scale : {"response", "link"}
            The mean, or the linear predictor. Censored times have the hazard relative to that of
            a row with the mean log hazard, or its logarithm, and a conditional likelihood has the
            odds likewise. Absorbed factors and random effects are held at an average group's.

        Returns
        -------
        pandas.Series
            With the rows' labels. A new row that lacks a predictor gets NaN. An ordinal or
            multinomial response has a DataFrame, with a probability for each level; on the link
            scale the latter has each outcome's log-odds against the first.
        """
        return self._by_row(
            data, scale, lambda own, rows: _labelled(predictions(own, rows, scale), rows)
        )

    def derivatives(self, data: Any = None, scale: str = "response") -> pd.DataFrame:
        """The derivative of the network's prediction in each term, in the data's units.

        Parameters
        ----------
        data : table, optional
            As for :meth:`predict`.
        scale : {"response", "link"}
            Of the mean, or of the linear predictor. Censored times and levels have only the latter.

        Returns
        -------
        pandas.DataFrame
            A column for each term. A factor has each level's contrast with its first.
        """
        used = "link" if self._analysis.has_link_slopes else scale

        def of_part(part: Analysis, rows: Rows) -> pd.DataFrame:
            found = part.fitted_network.derivatives(part.design, part.engines, rows, used)
            return _labelled(found, rows)

        return self._by_row(data, scale, lambda own, rows: own.stacked(partial(of_part, rows=rows)))

    def variance_components(self) -> pd.DataFrame:
        """The variances of a Gaussian response's random effects, by REML.

        They are estimated about the formula's terms, with a curve for each smooth. With
        imputations they are averaged.

        Returns
        -------
        pandas.DataFrame
            The columns ``group``, ``effect``, ``variance``, ``sd``, and the ``correlation`` with
            the first effect in its parentheses. The last row is the residual's.
        """
        if (table := self._analysis.variance_components) is None:
            raise ArgumentError(
                "Variance components need a Gaussian response, and a term such as (1 | id)."
            )
        return table

    def _view(self, axis: Axis, derivative: bool, reference: Any, exponentiate: bool) -> View:
        self._check_ratios(exponentiate)
        if derivative and not axis.term.can_curve:
            raise ArgumentError(
                f"{axis.term.name!r} has nothing between its values, so it has no derivative.",
                Text("{effects()} gives its contrasts."),
            )
        if reference is None:
            return View(derivative, None, exponentiate)
        if derivative:
            raise ArgumentError(Text("A derivative has no {reference=}. Leave one out."))
        return View(False, float(axis.to_term(one_value(axis, reference))[0]), exponentiate)

    def _check_ratios(self, exponentiate: bool) -> None:
        design = self._analysis.design
        if exponentiate and not design.ratio_name:
            raise ArgumentError(
                Text(
                    "{exponentiate=True} gives ratios, and the effects on {name!r} are "
                    "differences. For ratios use {family='poisson'} or 'gamma', or the response's "
                    "log().",
                    name=design.response.name,
                )
            )

    def _check(self, terms: Iterable[Term]) -> None:
        warn(*checks.of_estimates(self._analysis, ((term.position,) for term in terms)))

    def _by_row(self, data: Any, scale: str, values: Callable[[Analysis, Rows], Any]) -> Any:
        """The mean of any imputations'."""
        check_choice("scale", scale, ("response", "link"))
        table, each = None if data is None else as_table(data), self._analysis.imputations
        rows = [(own, own.design.rows(table)) for own in each or [self._analysis]]
        warn(*checks.of_network(self._analysis))
        first, *others = (values(*own) for own in rows)
        if not all(own.index.equals(first.index) for own in others):
            raise ArgumentError("The imputations have different rows. Pass those to predict for.")
        return mean_of([first, *others])

    def gam_model(self) -> Any:
        """The working model as its own library fitted it.

        Returns
        -------
        object
            mgcv's ``gam`` object as rpy2 presents it, for ``gam.check()`` and the like; or
            statsmodels' results, if that is the back end. A multinomial response has a dict, with
            a binary model of each outcome against the first.
        """
        backend, models = self._analysis.backend, {}
        if self._analysis.imputations or self._analysis.design.needs_own_gam:
            raise ArgumentError(
                f"With groups, blocks or imputations there is no one model of {backend.name}'s.",
                Text("{compare()} has the tests of the additive model."),
            )
        for outcome, part in self._analysis.parts.items():
            fitted = backend.fit(written_model(part.design, backend))
            warn(*relayed("In the gam", fitted.warnings))
            models[outcome] = fitted.native()
        return models.get("", models)


def _labelled(values: Any, rows: Rows) -> Any:
    everywhere = values.set_axis(np.flatnonzero(rows.complete)).reindex(range(len(rows.index)))
    return everywhere.set_axis(rows.index)
