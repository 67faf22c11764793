"""A mean by standardisation: predict every row at one value of the term, and average.

Without groups, a factor's is corrected by the residuals over the propensities, which makes it the
augmented inverse-probability estimator.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.columns import Columns
from .._design import Response, Term
from .._design.families import BINOMIAL, TRIALS
from .._design.responses import Absorbed, profiled
from .._estimates.groups import Groups
from .._null.projection import Projection
from .._null.sample import Sample
from .estimand import Estimand, Means, of_differences
from .outcome_model import OutcomeModel, outcome_model
from .propensity import inverse_probabilities, unsupported


class Mean(NamedTuple):
    estimate: Array | float
    plain: Array  # without the correction
    influence: Array  # of each row's score
    spread: Array  # each row's own part in the average, about it
    pull: Array  # the influence of a pull on each coefficient


class Balance(NamedTuple):
    """The functions that the term's tests project off. Along them, the rows that a mean weighs must
    match those that it predicts."""

    functions: Array
    projection: Projection

    @classmethod
    def of(cls, model: OutcomeModel) -> "Balance":
        projection, kept = Projection.of(model.fit), []
        for functions, strength in [*model.nuisance.controls, model.nuisance.rough]:
            projection = projection.also_off(model.fit.matrix, Columns.of(functions.T), strength)
            kept.append(functions[np.broadcast_to(strength, len(functions)) > 0])
        return cls(np.vstack(kept), projection)

    def correction(self, imbalance: Array) -> Array | float:
        if not len(self.functions):
            return 0.0
        return (
            self.functions
            @ imbalance
            @ self.projection.further_inverse
            @ self.projection.further.dense.T
        )


def adjusted_means(sample: Sample, estimand: Estimand) -> Means:
    """A response of several levels has the risk of each, and these are scaled to add up to 1."""
    response, term = sample.design.response, sample.design.terms[estimand.term]
    if not response.family.has_levels:
        return _of_one(sample, sample, estimand)
    each = []
    for level in np.unique(response.y):
        y = 1.0 * (response.y == level)
        binary = Response(y, BINOMIAL, np.zeros(len(y)), prior=response.prior)
        each.append(_of_one(sample.with_response(binary, (term,)), sample, estimand))
    total = np.sum([own.estimates for own in each], axis=0)
    return Means.joined([replace(own, estimates=own.estimates / total) for own in each])


def _of_one(sample: Sample, whole: Sample, estimand: Estimand) -> Means:
    """The `whole` sample keeps the propensities, which are the same for every response."""
    design, term = sample.design, sample.design.terms[estimand.term]
    groups = Groups.of(design, None if estimand.by is None else design.terms[estimand.by])
    model = outcome_model(sample, term, groups)
    balance, found = Balance.of(model), []
    for rows in groups.indicators:
        each = (_mean(model, balance, whole, term, value, rows) for value in estimand.values)
        shares = [unsupported(whole, term, value, rows) for value in estimand.values]
        found.append(_as_means(model, whole, Mean(*map(np.array, zip(*each, strict=True))), shares))
    means = Means.joined(found)
    return replace(means, estimates=1 - means.estimates) if design.response.sign < 0 else means


def _mean(
    model: OutcomeModel, balance: Balance, whole: Sample, term: Term, value: float, rows: Array
) -> Mean:
    response, fit, family = model.response, model.fit, model.response.family
    weights = rows * response.row_weights / (rows @ response.row_weights or 1)
    seen = response.y[(weights > 0) & ((term.values == value) | term.can_curve)]
    eta, matrix = model.at(value)
    predicted, correction = family.mean(eta), np.zeros(len(eta))
    slopes, plain = weights * family.mean_derivative(predicted), weights @ predicted
    # Weighted residuals would undo what a mixed model has allowed for dropout.
    if not term.can_curve and len(seen) and not response.has_groups:
        correction = rows * inverse_probabilities(whole, term, value)
        correction /= correction @ response.row_weights
        fitted = family.mean(fit.eta)  # this takes a score back to a residual
        correction *= family.mean_derivative(fitted) / family.working_weights(fitted)

    of_groups = np.zeros(len(eta))  # what fixed effects make up for
    if isinstance(response, Absorbed) and fit.profiling:
        of_groups = fit.weights * fit.profiling((slopes / fit.weights)[None])[0]

    def explained(influence: Array) -> Array:
        return of_groups + fit.weights * profiled(influence[None], fit.profiling)[0]

    def pull(correction: Array) -> Array:
        return fit.inverse @ (slopes @ matrix - explained(correction) @ fit.matrix)

    influence = correction + fit.matrix @ pull(correction)
    correction = correction + balance.correction(slopes - explained(influence))
    estimate = plain + correction @ response.scores(fit.eta)
    if len(seen) and not np.ptp(seen) and not np.any(family.variance(seen[:1])):
        estimate = seen[0]  # as where no row has an event
    estimate = estimate if len(seen) and model.is_estimable else np.nan
    influence = correction + fit.matrix @ pull(correction)
    # Exposures are taken as given, so a mean count varies as its rate does.
    exposures = np.exp(whole.response.offset * (family.link_name == "log"))
    spread = weights * (predicted - plain * exposures / (weights @ exposures or 1))
    return Mean(estimate, plain, influence, spread, pull(correction))


def _as_means(model: OutcomeModel, whole: Sample, each: Mean, shares: list[float]) -> Means:
    """`each` has a row for each value."""
    family, (noise, df) = model.response.family, _noise(model, each.influence)
    sampling = of_differences(_between_rows(model, each.spread))
    variances = noise + sampling + of_differences(each.pull * model.bias @ each.pull.T)
    if not whole.knows_variances:  # Satterthwaite's, of the sum
        with np.errstate(divide="ignore", invalid="ignore"):
            df = variances**2 / (noise**2 / df + sampling**2 / max(1, whole.units.count - 1))
        df = np.minimum(df, model.reference.residuals.df)
    points = np.array([0.25, 0.5, 0.75])
    function = np.polyfit(points, family.variance(points) + 0 * points, 2)[::-1].round(9)
    bounds = (-np.inf, np.inf) if function[0] else (0, 1 if function[2] < 0 else np.inf)
    dispersions = variances.diagonal() / family.variance(each.plain)
    found = np.clip(each.estimate, *bounds), variances, df, dispersions, function, np.array(shares)
    return Means(*(own[None] for own in found))


def _noise(model: OutcomeModel, influences: Array) -> tuple[Array, Array]:
    """The variances of the means and their differences at the rows' own terms, and their df."""
    variances, df = np.zeros((2, len(influences), len(influences)))
    for at, own in enumerate(influences):
        directions = np.vstack([own, own - influences[at + 1 :]])
        variances[at, at:] = variances[at:, at] = model.reference.variances(directions)
        df[at, at:] = df[at:, at] = model.reference.degrees_of_freedom(directions)
    return variances, df


def _between_rows(model: OutcomeModel, spreads: Array) -> Array:
    """The covariance that comes of averaging over these rows, and not over their population."""
    response, units = model.response, model.nuisance.sample.units
    if response.family == TRIALS and response.trusted_dispersion:  # each trial is a unit
        spreads = spreads / np.sqrt(np.maximum(response.row_weights, 1))
    totals = units.influences(spreads)
    return totals @ totals.T
