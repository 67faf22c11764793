"""Survival, restricted means and cumulative incidence, standardised over the rows.

Each cause has a Cox model. With h a row's hazards in a step of time and S its survival so far, its
incidence grows by S (1 - exp(-Σh)) times the cause's share of Σh. The variance is a sandwich of the
martingale residuals, through both the coefficients and the baseline.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._base import limits
from .._base.arrays import Array
from .._design import Design, Term
from .._design.responses import Censored
from .._design.responses.censored import BOUND, Hazards
from .._estimates.groups import Groups
from .._null.sample import Sample
from .estimand import Estimand, Means, of_differences
from .outcome_model import OutcomeModel, outcome_model
from .propensity import unsupported

MOST_STEPS, FEWEST_STEPS = 500, 50  # of time, between which events are pooled
STEP_CELLS = 2_000_000  # steps times rows
POINTS = 100  # of a curve


def censored(design: Design) -> Censored:
    assert isinstance(design.response, Censored)
    return design.response


def follow_up(design: Design, term: Term, value: float, rows: Array) -> Array:
    """The times of those `rows` that tell of this value: a level's own, or for a number, all."""
    return censored(design).risk.stop[(rows > 0) & ((term.values == value) | term.can_curve)]


def default_times(design: Design, estimand: Estimand, groups: Groups) -> tuple[float, ...]:
    """A curve has the events' times, and the end of each group's follow-up. A restricted mean has
    the first of those ends."""
    term = design.terms[estimand.term]
    each = (follow_up(design, term, v, r) for v in estimand.values for r in groups.indicators)
    ends = [own.max() for own in each if len(own)]
    if estimand.measure == "rmst":
        return (float(min(ends)),)
    count = np.clip(limits.CELLS // (design.n_rows * len(estimand.values)), 2, POINTS)
    return tuple(np.union1d(_spread(_event_times(censored(design)), count), ends).tolist())


def _event_times(response: Censored) -> Array:
    return response.risk.stop[np.any([cause.y for cause in response.causes], axis=0)]


def _spread(times: Array, most: int) -> Array:
    """All of them, or `most` that lie halfway between even ranks and even gaps."""
    if len(distinct := np.unique(times)) <= most:
        return distinct
    places = np.linspace(0, 1, len(distinct)) + (distinct - distinct[0]) / np.ptp(distinct)
    return np.unique(distinct[np.searchsorted(places, np.linspace(0, places[-1], most))])


@dataclass(frozen=True)
class Cause:
    model: OutcomeModel
    hazards: Hazards
    steps: Array  # the step of time of each event
    baselines: Array  # (strata, steps)

    @classmethod
    def of(cls, model: OutcomeModel, ends: Array, n_strata: int) -> "Cause":
        assert isinstance(model.response, Censored)
        hazards, risk = model.response.profiling(model.fit.eta), model.response.risk
        steps = np.searchsorted(ends, risk.stop[risk.events])
        baselines = np.zeros((n_strata, len(ends)))
        np.add.at(baselines, (risk.strata[risk.events], steps), hazards.steps)
        return cls(model, hazards, steps, baselines)

    def influence(self, on_steps: Array, on_coefficients: Array) -> tuple[Array, Array]:
        """Of each row on some outputs; and of further independent errors, which the residuals do
        not show. The outputs have these derivatives in each event's step, and in the coefficients.
        """
        hazards, fit, response = self.hazards, self.model.fit, self.model.response
        events = hazards.risk.events

        def expected(at_events: Array) -> Array:
            over_time = hazards.risk.accumulated(hazards.steps[:, None] * at_events)
            return hazards.relative[:, None] * over_time

        at_events = on_steps / hazards.totals[:, None]
        pulls = fit.inverse @ (on_coefficients - (expected(at_events).T @ fit.matrix).T)
        changes = fit.matrix @ pulls
        of_events = response.row_weights[events, None] * at_events
        at_events = at_events - hazards.means(changes)
        found = changes * response.scores(fit.eta)[:, None] - expected(at_events)
        found[events] += response.row_weights[events, None] * at_events
        # Leverage takes variance from a residual: all of it, from the last row at risk.
        shares = (hazards.relative[events] / hazards.totals).clip(max=1)
        leverages = fit.hat.leverages * fit.weights * response.row_weights
        deviations = np.sqrt(np.concatenate([shares, leverages, self.model.bias]))
        return found, np.vstack([of_events, changes, pulls]) * deviations[:, None]


def survival_means(sample: Sample, estimand: Estimand) -> Means:
    design, term = sample.design, sample.design.terms[estimand.term]
    response, times = censored(design), np.array(estimand.times)
    groups = Groups.of(design, None if estimand.by is None else design.terms[estimand.by])
    levels, is_free = np.unique(term.values), not response.risk.strata.any()

    def strata_at(values: Array | float) -> Array:
        """Unless the formula has strata, each group and level has a baseline, so that their
        hazards need not be proportional."""
        if not is_free:
            return response.risk.strata
        level = 0 if term.can_curve else np.searchsorted(levels, values)
        return groups.of_rows + len(groups.labels) * level

    events = _event_times(response)
    count = np.clip(STEP_CELLS // design.n_rows, FEWEST_STEPS, MOST_STEPS)
    ends = np.union1d(_spread(events, count), times)
    causes, strata = [], strata_at(term.values)
    for number, cause in enumerate(response.causes):
        own = sample.with_response(cause, (term,)) if number else sample
        assert isinstance(own.response, Censored)
        model = outcome_model(own, term, groups, own.response.within(strata) if is_free else None)
        causes.append(Cause.of(model, ends, strata_at(levels[-1]).max() + 1))

    # Each output is a sum over the steps, of the incidence that each adds times its `worth`.
    worth = 1.0 * (ends <= times[:, None])
    if estimand.measure == "rmst":
        middles = pd.Series(events).groupby(np.searchsorted(ends, events)).mean()
        worth *= times[:, None] - middles.reindex(range(len(ends))).fillna(0).to_numpy().clip(0)
    counted = causes[:1] if estimand.measure == "incidence" else causes
    tops = times if estimand.measure == "rmst" else np.ones(len(times))
    found = []
    for rows in groups.indicators:
        weights = rows * response.row_weights * _are_first(design)
        weights = weights / (weights.sum() or 1)
        each = [_lost(causes, counted, v, strata_at(v), weights, worth) for v in estimand.values]
        means = _as_means(sample, estimand, rows, tops, *map(np.array, zip(*each, strict=True)))
        lost = means.estimates if causes[0].model.is_estimable else np.nan * means.estimates
        is_lost = estimand.measure == "incidence"
        found.append(replace(means, estimates=lost if is_lost else tops[:, None] - lost))
    return Means.joined(found)


def _subjects(design: Design) -> pd.DataFrame | None:
    """The rows in order of time, if the clusters are subjects: none is in two rows at once."""
    response, clusters = censored(design), design.dataset.clusters
    if response.risk.start is None or clusters is None:
        return None
    ended = np.any([cause.y for cause in response.causes], axis=0)
    rows = pd.DataFrame({"start": response.risk.start, "stop": response.risk.stop, "ended": ended})
    rows = rows.assign(id=clusters).sort_values(["id", "start"])
    rows["before"] = rows.groupby("id")["stop"].shift()
    return None if (rows["before"] > rows["start"] + 1e-9 * rows["start"].abs()).any() else rows


def _are_first(design: Design) -> Array:
    """Whether a row begins a subject's follow-up."""
    rows = _subjects(design)
    return (
        np.ones(design.n_rows, bool)
        if rows is None
        else rows["before"].isna().sort_index().to_numpy()
    )


def has_recurrences(design: Design) -> bool:
    rows = _subjects(design)
    return rows is not None and bool((rows["ended"] & rows["id"].duplicated(keep="last")).any())


def _lost(
    causes: list[Cause],
    counted: list[Cause],
    value: float,
    strata: Array,
    weights: Array,
    worth: Array,
) -> tuple[Array, Array, Array]:
    """The outputs of the `counted` causes' incidence; each row's influence on them; and that of
    the errors that the residuals do not show."""
    at = [cause.model.at(value) for cause in causes]
    relatives = [
        np.exp(np.clip(eta - np.median(cause.model.fit.eta), -BOUND, BOUND))[:, None]
        for cause, (eta, _) in zip(causes, at, strict=True)
    ]
    hazards = [r * cause.baselines[strata] for cause, r in zip(causes, relatives, strict=True)]
    total = np.sum(hazards, axis=0)
    survival = np.exp(-total.cumsum(axis=1))
    shares = np.sum(hazards[: len(counted)], axis=0) / np.maximum(total, 1e-300)
    incidence = (-np.diff(survival, prepend=1) * shares).cumsum(axis=1)
    to_outputs = -np.diff(worth, append=0).T
    outputs = incidence @ to_outputs
    influence, unseen = weights[:, None] * (outputs - weights @ outputs), []

    # A hazard in step j moves the incidence at T by `gained` at j, less the incidence at T.
    for number, cause in enumerate(causes):
        gained = incidence + survival * (number < len(counted))
        own, risk = hazards[number], cause.hazards.risk
        on_eta = (own * gained).cumsum(axis=1) - incidence * own.cumsum(axis=1)
        first, second = (
            pd.DataFrame(weights[:, None] * relatives[number] * each)
            .groupby(strata)
            .sum()
            .reindex(risk.strata[risk.events], fill_value=0)
            .to_numpy()
            for each in (gained, incidence)
        )
        steps = cause.steps[:, None]
        on_steps = np.take_along_axis(first, steps, 1) * worth.T[cause.steps]
        on_steps -= (second * (np.arange(second.shape[1]) >= steps)) @ to_outputs
        on_coefficients = at[number][1].T @ (weights[:, None] * (on_eta @ to_outputs))
        of_rows, of_more = cause.influence(on_steps, on_coefficients)
        influence += of_rows
        unseen.append(of_more)
    return weights @ outputs, influence.T, np.vstack(unseen).T


def _as_means(
    sample: Sample,
    estimand: Estimand,
    rows: Array,
    tops: Array,
    lost: Array,
    influence: Array,
    unseen: Array,
) -> Means:
    """The last three have a row for each value, and in it one for each time."""
    design, units, term = sample.design, sample.units, sample.design.terms[estimand.term]
    totals = units.influences(influence.swapaxes(0, 1))
    unseen = unseen.swapaxes(0, 1)
    df = np.inf
    if units.are_clusters:  # the units on which the largest of these variances rests
        squares = totals**2 / np.maximum((totals**2).sum(axis=2, keepdims=True), 1e-300)
        df = np.clip(3 / (squares**2).sum(axis=2).max() - 2, units.df / 4, units.df)
    variances = of_differences(totals @ totals.mT * (1 + 1 / df) + unseen @ unseen.mT)
    stops = [follow_up(design, term, value, rows) for value in estimand.values]
    at_risk = np.array([[(own >= time).sum() for own in stops] for time in estimand.times])
    lost = np.where(at_risk > 0, lost.T.clip(0, tops[:, None]), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Before its first event a curve has no variance, and is judged by the rows at risk.
        spread = lost * (tops[:, None] - lost)
        dispersions = np.where(spread > 0, np.einsum("tii->ti", variances) / spread, 1 / at_risk)
    function = np.c_[0 * tops, tops, -np.ones(len(tops))]
    shares = np.tile([unsupported(sample, term, v, rows) for v in estimand.values], (len(tops), 1))
    return Means(lost, variances, np.full(variances.shape, df), dispersions, function, shares)
