"""Adjusted means and their contrasts."""

import math
import numbers
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._base.errors import ArgumentError, check_choice, check_probability, warn
from .._base.messages import Message
from .._base.wording import Argument, Text
from .._design import Design, Term
from .._design.responses import Censored, Conditional
from .._estimates import checks
from .._estimates.analysis import Analysis
from .._estimates.groups import Groups
from .._hypotheses.multiplicity import checked_adjustment
from .._means import tables
from .._means.estimand import MEASURES, Estimand, Means
from .._means.survival import default_times, has_recurrences
from .choosing import axis_by, listed_values, one_value, points_of, values_of

FEW_VALUES = 5  # a number with more is shown at its quartiles


class AdjustedMeans:
    _analysis: Analysis

    def means(
        self,
        term: str,
        *,
        at: Any = None,
        by: str | None = None,
        times: Any = None,
        measure: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The response's mean had every row one value of a term, averaged over the rows.

        These are adjusted means, risks or survival curves. The other terms may have any effect,
        and may interact with this one.

        Parameters
        ----------
        term : str
            For a term such as ``log(dose)``, the name ``"dose"`` gives values in that one's units.
        at : sequence, optional
            Values of the term. By default a factor's levels, or the values nearest to a number's
            quartiles.
        by : str, optional
            Another term. The average is then over each of its levels, or a number's thirds.
        times : number or sequence, optional
            For censored times. By default about 100 times of events, or for a restricted mean the
            last time at which every group is still followed.
        measure : {"survival", "rmst", "incidence"}, optional
            For censored times: the chance of no event so far, which is the default; the mean time
            without one, up to each time; or the chance of the event so far. With competing risks,
            the first two count every cause, and the last the fit's `cause` alone.
        level : float
            The coverage of each interval.

        Returns
        -------
        pandas.DataFrame
            The columns ``value``, ``estimate``, ``se``, ``lower`` and ``upper``; and where they
            apply, ``by`` and ``time``. An ordinal or multinomial response has the probability of
            each ``outcome``. A row is NaN where no row of the data tells of it.

        Examples
        --------
        >>> import nnhyptest as nh
        >>> fit = nh.fit("Ozone ~ Wind + Temp", nh.airquality())
        >>> fit.means("Temp", at=[70, 85]).estimate.diff().iloc[1] > 15
        np.True_
        """
        check_probability("level", level)
        shown, values, estimand, means = self._means(term, at, None, by, times, measure)
        names = tables.shown_values(shown, values)
        table = tables.means_table(self._analysis.design, estimand, means, names, level)
        return _followed(table, times, estimand)

    def contrasts(
        self,
        term: str,
        *,
        pairs: str = "reference",
        scale: str = "difference",
        reference: Any = None,
        adjust: str | None = "holm",
        at: Any = None,
        by: str | None = None,
        times: Any = None,
        measure: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Differences or ratios of the adjusted :meth:`means`, such as a risk difference.

        Parameters
        ----------
        term, at, by, times, measure, level
            As for :meth:`means`.
        pairs : {"reference", "all"}
            Each value against one, or every pair of them.
        scale : {"difference", "ratio"}
            Both have the same p-value. A ratio's ``se`` is that of its logarithm. For a response in
            ``log()``, it is a ratio of geometric means.
        reference : optional
            The level or value against which the others are set. By default, the first.
        adjust : {"holm", "bh", "none"}
            For the number of pairs, within each group and time. The intervals are not adjusted.

        Returns
        -------
        pandas.DataFrame
            The columns ``contrast``, ``estimate``, ``se``, ``lower``, ``upper``, ``pvalue`` and
            ``pvalue_adjusted``; and ``by``, ``time`` and ``outcome`` as in :meth:`means`. An
            interval excludes no effect exactly when ``pvalue`` is below ``1 - level``.

        Examples
        --------
        >>> import nnhyptest as nh
        >>> fit = nh.fit("Ozone ~ Wind + Temp", nh.airquality())
        >>> fit.contrasts("Temp", at=[70, 80, 90], scale="ratio").contrast.tolist()
        ['80 / 70', '90 / 70']
        """
        check_probability("level", level)
        check_choice("pairs", pairs, ("reference", "all"))
        check_choice("scale", scale, ("difference", "ratio"))
        adjust = checked_adjustment(adjust)
        if reference is not None and pairs == "all":
            raise ArgumentError(Text("{pairs='all'} has no {reference=}. Leave one out."))
        shown, values, estimand, means = self._means(term, at, reference, by, times, measure)
        if len(values) < 2:
            raise ArgumentError(Text("A contrast needs two values. Give more in {at=}."))
        first = 0 if reference is None else values.tolist().index(points_of(shown, reference)[0])
        asked = tables.Contrasts(first if pairs == "reference" else None, scale == "ratio", adjust)
        names = tables.value_labels(shown, values)
        table = tables.contrasts_table(self._analysis.design, estimand, means, names, asked, level)
        return _followed(table, times, estimand)

    def _means(
        self, term: str, at: Any, reference: Any, by: str | None, times: Any, measure: str | None
    ) -> tuple[Term, Array, Estimand, Means]:
        """Also the term as it is shown, and its values so."""
        analysis, design = self._analysis, self._analysis.design
        if isinstance(design.response, Conditional):
            raise ArgumentError(
                "A conditional likelihood leaves each group's risk unknown, so it has no means.",
                Text("{effects()} and {curve()} give its odds ratios."),
            )
        axis, within = axis_by(design, term, by)
        values = _default_values(axis.shown) if at is None else values_of(axis, at)
        if reference is not None:
            values = np.append(values, one_value(axis, reference))
        values = pd.unique(values.astype(float))
        points = tuple(axis.to_term(values).tolist())
        estimand = Estimand(axis.term.position, points, within.position if within else None)
        estimand = _with_times(design, estimand, Groups.of(design, within), times, measure)
        _check_size(design, estimand)
        means = tables.means_of(analysis, estimand)
        warn(*checks.of_estimates(analysis, [(axis.term.position,)]))
        warn(*tables.about_overlap(axis.shown, values, means))
        return axis.shown, values, estimand, means


def _default_values(term: Term) -> Array:
    if not term.can_curve or term.n_distinct <= FEW_VALUES:
        return np.unique(term.values)
    quartiles = np.unique(np.quantile(term.values, [0.25, 0.5, 0.75], method="nearest"))
    if len(quartiles) > 1:
        return quartiles
    return np.quantile(np.unique(term.values), [0, 0.25, 0.5, 0.75], method="nearest")


def _with_times(
    design: Design, estimand: Estimand, groups: Groups, times: Any, measure: str | None
) -> Estimand:
    if not isinstance(design.response, Censored):
        if times is not None or measure is not None:
            name = Argument("measure" if times is None else "times")
            raise ArgumentError(name, "is for censored times, which are written with Surv().")
        return estimand
    if has_recurrences(design):
        raise ArgumentError(
            "Some subjects are followed on after an event, and a survival curve is of the first. "
            "Fit each subject's rows up to that one."
        )
    check_choice("measure", measure := measure or "survival", MEASURES)
    estimand = replace(estimand, measure=measure)
    if times is None:
        return replace(estimand, times=default_times(design, estimand, groups))
    given = listed_values(times, "times")
    if not all(isinstance(time, numbers.Real) and 0 <= float(time) < math.inf for time in given):
        raise ArgumentError(Argument("times"), "must hold numbers from 0 up, in the data's units.")
    return replace(estimand, times=tuple(np.unique(np.array(given, float)).tolist()))


def _check_size(design: Design, estimand: Estimand) -> None:
    if len(getattr(design.response, "levels", ())) > limits.UNORDERED_LEVELS:
        raise ArgumentError(
            f"The means of {design.response.name!r} are its levels' probabilities, and it has more "
            f"than {limits.UNORDERED_LEVELS}.",
            Text("Merge some, or for its mean use {family='gaussian'}."),
        )
    count = len(estimand.values) * max(1, len(estimand.times))
    if len(estimand.values) > limits.LEVELS or count * design.n_rows > limits.BASIS_CELLS:
        raise ArgumentError(
            f"{count:,} means of {design.n_rows:,} rows are too many: the limits are "
            f"{limits.LEVELS} values, and {limits.BASIS_CELLS:,} means times rows.",
            Text("Choose fewer with {at=}."),
        )


def _followed(table: pd.DataFrame, times: Any, estimand: Estimand) -> pd.DataFrame:
    """A curve ends with its rows' follow-up. Times that were asked for stay, with a warning."""
    if not estimand.measure or not (are_unknown := table["estimate"].isna()).any():
        return table
    if times is None and not are_unknown.all():
        return table[~are_unknown].reset_index(drop=True)
    warn(
        Message(
            "follow_up",
            "In some groups no row is followed to the time {time:g}.",
            "So their estimates there are NA.",
            "Choose earlier {times=}.",
            time=table["time"][are_unknown].min(),
        )
    )
    return table
