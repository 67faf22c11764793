"""The three null hypotheses, and what both methods need of one once it is fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.arrays import Array
from .._base.bases import centred
from .._base.seeds import Key
from .._design import Response, Term
from .._null import guards
from .._null.noise import Law, Residuals, choose_law
from .._null.noise.carrying import carrying, effective_count
from .._null.null_model import NOT_ADDITIVE, Entry, NullFit, most_relevant
from .._null.precision import precisions
from .._null.projection import Projection
from .._null.soft_clip import soft_clipped
from .._null.study import GivenOthers, Study
from .curves import Axis
from .question import Question

# How the tested term x enters the linear predictor, beside any function g of the others.
HYPOTHESES: dict[str, Entry] = {
    "association": "not at all",  # g(others)
    "nonlinearity": "linearly",  # b x + g(others)
    "interaction": "additively",  # s(x) + g(others)
}
EXACT_FIT = 1e-6  # residuals this small beside the response are rounding, and hold no evidence


@dataclass(frozen=True)
class Remarks:
    """What the user should know of a fitted null."""

    outlying: tuple[int, ...]  # rows
    is_in_doubt: bool
    is_weighted: bool
    n_carrying: float  # the independent units on which the term's line in effect rests


@dataclass(frozen=True)
class FittedNull:
    """The data keeps its in-sample residuals. Its held-out ones hold the null model's error, which
    has a pattern that no resample has."""

    enter: Entry
    fitted: Array  # on the link scale, less the offset
    observed: Array
    law: Law
    projection: Projection
    others: Array  # the inputs with which the tested ones may be seen to interact
    # (rows, tested inputs), less their fits by the others, so that an interaction among the others
    # cannot pass for one with them.
    unexplained: Array
    is_additive: bool
    remarks: Remarks

    @cached_property
    def weights(self) -> Array:
        """Of the rows, with a mean of 1."""
        return self.projection.weights / self.projection.weights.mean()

    def sides(self, study: Study, pair: tuple[Term, ...]) -> list[Array]:
        """``(inputs, rows)`` of each of a pair: what all other terms leave of it."""
        return np.split(self.unexplained.T, [study.n_inputs(pair[0])])

    def axis(self, study: Study, term: Term) -> Axis:
        """Where the line is the null, it is that in the term itself, however far its values lie."""
        clipped = study.clipped_axis(term)[:, 0].astype(float)
        return Axis(
            term.standardised if self.enter == "linearly" else clipped, clipped, self.weights
        )


def remarks(study: Study, question: Question) -> Remarks:
    """A test has left them, unless it was taken from a checkpoint."""
    if study.comparisons[0] is not study:
        each = [remarks(comparison, question) for comparison in study.comparisons]
        return Remarks((), any(r.is_in_doubt for r in each), False, max(r.n_carrying for r in each))
    if _remarks_key(study, question) not in study.shared:
        fit_null(study, question)
    return study.shared[_remarks_key(study, question)]


def _remarks_key(study: Study, question: Question) -> Key:
    return question.key(study.key).child("remarks")


def fit_null(study: Study, question: Question) -> FittedNull:
    return for_testing(study, question, fit_mean(study, question))


def _entry(question: Question) -> Entry:
    return "apart" if question.is_pair else HYPOTHESES[question.hypothesis]


def given_others(study: Study, question: Question) -> list[GivenOthers]:
    """Each of a pair is fitted by all other terms, its partner among them."""
    terms = question.terms(study.design)
    return [study.given_others(g) for g in (zip(terms) if question.is_pair else [terms])]


def fit_mean(study: Study, question: Question) -> NullFit:
    null = study.null(question.terms(study.design), _entry(question))
    return study.fit_null(null, study.response, question.key(study.key), spares_outlying=True)


def for_testing(study: Study, question: Question, fit: NullFit) -> FittedNull:
    """The residuals, their weights, what they are projected off, and their law."""
    terms, enter = question.terms(study.design), _entry(question)
    response, matrix = study.response, study.basis.matrix
    sides, fitted = given_others(study, question), fit.fitted - response.offset
    x = GivenOthers.joined(sides)

    observed, held_out = both_scores(response, fit.fitted, fit.held_out)
    others = relevant_others(study, terms, fitted, held_out)
    inputs = study.clipped[:, others]

    precision, is_weighted = row_factors(study, terms, fit, inputs, held_out)
    if precision is not None:
        observed, held_out = observed * precision, held_out * precision
    projection = Projection.of(fit, precision)
    is_carrying = _carrying(study, terms, enter, projection)
    scores = observed, held_out, fit.is_outlying
    observed, held_out = projection.without_say(matrix, is_carrying, *scores)

    # Along x's fit by the others, the null model's error would pass for an effect of x. A line in x
    # takes that error up, but for the part that is not additive.
    further, is_additive = [], fit.gain <= NOT_ADDITIVE
    if enter == "not at all" or (enter == "linearly" and len(x.undersmoothed)):
        further += guards.along_fit(fit, x)
    if question.is_pair and len(others):
        further.append(guards.of_pair(study, sides[0], sides[1], inputs))
    rough = guards.if_in_doubt(study, fit, x, inputs, fitted, held_out)
    if further := further + rough:
        projection = projection.also_off(matrix, np.vstack(further))

    leading = projection.of_directions(matrix, np.vstack([x.inputs, np.hypot(1, x.inputs)]))
    information = study.units.totals(leading[: len(x.inputs)] ** 2 * projection.weights)
    n_carrying = max(map(effective_count, information))
    if enter != "not at all":
        partners = _unexplained(sides[1]) if question.is_pair else inputs
        leading = np.vstack([leading, (x.inputs - x.fitted)[:1] * partners.T])
    fits = fit.fitted, observed, held_out, projection.weights
    residuals = Residuals(response, study.units, *fits, fit.is_outlying, is_carrying, leading)
    law = choose_law(study.steps.laws, residuals)

    outlying = tuple(np.flatnonzero(fit.is_outlying).tolist())
    found = Remarks(outlying, bool(rough), is_weighted, n_carrying)
    study.shared[_remarks_key(study, question)] = found
    return FittedNull(
        enter, fitted, observed, law, projection, others, _unexplained(x), is_additive, found
    )


def both_scores(response: Response, fitted: Array, held_out: Array) -> tuple[Array, Array]:
    observed = response.scores(fitted)
    if observed.std() < EXACT_FIT * response.scores(response.flat).std():
        return np.zeros(len(observed)), np.zeros(len(observed))
    return observed, response.scores(held_out)


def relevant_others(study: Study, terms: tuple[Term, ...], fitted: Array, scores: Array) -> Array:
    others = np.array(study.design.other_columns(terms), np.intp)
    return others[most_relevant(study.clipped[:, others], fitted, scores)]


def row_factors(
    study: Study, terms: tuple[Term, ...], fit: NullFit, others: Array, held_out: Array
) -> tuple[Array | None, bool]:
    """What the scores are multiplied by, if anything; and whether that holds precisions."""
    precision = _precisions(study, terms, fit, others, held_out * ~fit.is_outlying)
    is_weighted, response = precision is not None, study.response
    if study.design.is_survey and response.prior is not None and not response.is_profiled:
        # A heavy row's leverage takes part of its weight, and leaves the score biased as an
        # unweighted one is. This gives it back.
        precision = fit.gam.inflations().clip(max=2) * (1 if precision is None else precision)
    return precision, is_weighted


def _carrying(study: Study, terms: tuple[Term, ...], enter: Entry, projection: Projection) -> Array:
    """A line or curve of the term's own could not be fitted without its farthest rows."""
    carried = [term for term in terms if enter == "not at all" or not term.can_curve]
    if not carried or study.knows_variances:
        return np.zeros(study.design.n_rows, bool)
    stacked = np.vstack([study.lines(term) for term in carried])
    if enter == "not at all":
        return carrying(projection.of_directions(study.basis.matrix, stacked), study.units)
    return carrying(centred(stacked), study.units)


def _unexplained(x: GivenOthers) -> Array:
    left = (x.inputs - x.fitted).T
    left /= np.maximum(left.std(axis=0), 1e-6)
    varies = left.std(axis=0) > 0.5
    left[:, varies] = soft_clipped(left[:, varies])
    return left


def _precisions(
    study: Study, terms: tuple[Term, ...], fit: NullFit, others: Array, scores: Array
) -> Array | None:
    """From the other inputs, and their part of the additive fit."""
    if not study.steps.weighs or not study.response.family.has_dispersion:
        return None
    count = np.isin(fit.columns, study.basis.columns(study.other_effects(terms))).sum()
    part = fit.gam.matrix[:, :count] @ fit.gam.coefficients[:count] + study.response.offset
    if np.ptp(part) > 1e-9 * abs(part).max():
        others = np.c_[others, soft_clipped((part - part.mean()) / part.std())]
    return precisions(others.astype(float), scores, fit.gam.weights, study.units)
