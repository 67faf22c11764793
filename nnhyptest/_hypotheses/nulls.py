"""The three null hypotheses, and what a test needs of one once it is fitted."""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .._null.noise import Law, Residuals, choose_law
from .._null.null_model import Entry, most_relevant
from .._null.projection import Projection
from .._null.study import Study
from .question import Question

# How the tested term x enters the linear predictor, beside any function g of the others.
HYPOTHESES: dict[str, Entry] = {
    "association": "not at all",  # g(others)
    "nonlinearity": "linearly",  # b x + g(others)
    "interaction": "additively",  # s(x) + g(others)
}
EXACT_FIT = 1e-6  # residuals this small beside the response are rounding, and hold no evidence


@dataclass(frozen=True)
class FittedNull:
    """The data keeps its in-sample residuals. Its held-out ones hold the null model's error, which
    has a pattern that no resample has."""

    enter: Entry
    observed: Array
    law: Law
    projection: Projection
    others: Array  # the inputs with which the tested ones may be seen to interact
    unexplained: Array  # (tested inputs, rows), less their fits by the others


def fit_null(study: Study, question: Question) -> FittedNull:
    terms, enter = question.terms(study.design), HYPOTHESES[question.hypothesis]
    null, response = study.null(terms, enter), study.response
    fit, x = study.fit_null(null, response, question.key(study.key)), study.given_others(terms)

    observed, held_out = response.scores(fit.fitted), response.scores(fit.held_out)
    if observed.std() < EXACT_FIT * response.scores(response.flat).std():
        observed = held_out = np.zeros(len(observed))
    residuals = Residuals(response, study.units, fit.fitted, observed, held_out)

    # Along x's fit by the others, the null model's error would pass for an effect of x. A line in x
    # takes that error up, but for the part that is not additive.
    projection = Projection.of(fit, study.basis.columns(null.effects))
    if enter == "not at all" or (enter == "linearly" and len(x.undersmoothed)):
        projection = projection.also_off(study.basis.matrix, np.vstack([x.fitted, x.undersmoothed]))

    others = np.array(study.design.other_columns(terms), np.intp)
    others = others[most_relevant(study.clipped[:, others], fit.fitted - response.offset, held_out)]
    law = choose_law(study.steps.laws, residuals)
    return FittedNull(enter, observed, law, projection, others, x.inputs - x.fitted)
