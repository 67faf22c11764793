"""The functions along which the asymptotic test looks at the residuals: hidden units, untrained."""

from collections.abc import Container, Iterator

import numpy as np

from ..._base.arrays import Array
from ..._base.bases import centred, products
from ..._design import Term
from ..._null.null_model import most_relevant
from ..._null.study import Study
from ..curves import Axis, curved_products
from ..nulls import FittedNull
from ..question import Question

# Of the level. Each is split evenly among its directions.
SHARES = {
    "association": {
        "line": 0.58,
        "hyperbola": 0.15,
        "other_curves": 0.07,
        "products": 0.14,
        "two_way": 0.03,
        "three_way": 0.03,
    },
    "nonlinearity": {"hyperbola": 0.7, "other_curves": 0.3},
    "interaction": {"products": 0.7, "two_way": 0.18, "three_way": 0.12},
    "pair": {"products": 0.9, "two_way": 0.1},
}
CENTRES = np.linspace(-1.5, 1.5, 7)[:, None]  # of the steps and of the bumps, in deviations
STEP_SLOPE, BUMP_WIDTH = 2.0, 0.5
MOST_IN_THREES = 8  # other inputs


def directions(study: Study, question: Question, null: FittedNull) -> Iterator[tuple[str, Array]]:
    """Blocks of ``(directions, rows)``, each with its kind."""
    terms = question.terms(study.design)
    if question.is_pair:
        return _of_pair(study, terms, null)
    return of_terms(study, terms, null, SHARES[question.kind])


def of_terms(
    study: Study, terms: tuple[Term, ...], null: FittedNull, kinds: Container[str]
) -> Iterator[tuple[str, Array]]:
    if "line" in kinds:
        yield "line", np.vstack([study.lines(term) for term in terms])
    for term in terms if "other_curves" in kinds else ():
        if term.can_curve:
            yield from (each for each in _curves(null.axis(study, term)) if each[0] in kinds)
    if "products" in kinds and len(null.others):
        yield from _products(study, terms, null)


def _curves(axis: Axis) -> Iterator[tuple[str, Array]]:
    yield "hyperbola", axis.simple_curves.T[2:]
    left = axis.remainder(shapes(axis.clipped))
    yield "other_curves", left[left.std(axis=1) > 1e-5]


def shapes(x: Array) -> Array:
    """Steps and bumps: from ``(..., rows)`` to ``(..., shapes, rows)``."""
    offsets = x[..., None, :] - CENTRES.astype(x.dtype)
    steps, bumps = np.tanh(STEP_SLOPE * offsets), np.exp(offsets**2 * (-0.5 / BUMP_WIDTH**2))
    return np.concatenate([steps, bumps], axis=-2)


def partners(others: Array, fitted: Array, residuals: Array) -> dict[str, Array]:
    """By kind, the functions of the ``(inputs, rows)`` by which a tested input is multiplied."""
    few = most_relevant(others.T, fitted, residuals, MOST_IN_THREES)
    first, second = np.tanh(others[few])[np.array(np.triu_indices(len(few), 1))]
    curved = centred(np.hypot(1, others[~_are_flags(others)]))
    return {"products": others, "two_way": curved, "three_way": centred(first * second)}


def _are_flags(inputs: Array) -> Array:
    low, high = inputs.min(axis=1, keepdims=True), inputs.max(axis=1, keepdims=True)
    return ((inputs == low) | (inputs == high)).all(axis=1)


def _products(
    study: Study, terms: tuple[Term, ...], null: FittedNull
) -> Iterator[tuple[str, Array]]:
    others = study.clipped[:, null.others].T.astype(float)
    flags, functions = others[_are_flags(others)], partners(others, null.fitted, null.observed)
    can_curve = [term.can_curve for term in terms for _ in range(study.n_inputs(term))]
    for own, curves in zip(null.unexplained.T, can_curve, strict=True):
        for kind, each in functions.items():
            yield kind, own * each
        if curves and len(flags):
            yield "two_way", centred(np.hypot(1, own)) * flags


def _of_pair(
    study: Study, terms: tuple[Term, ...], null: FittedNull
) -> Iterator[tuple[str, Array]]:
    a, b = null.sides(study, terms)
    yield "products", products(a, b)
    yield "two_way", curved_products(a, b, terms)
