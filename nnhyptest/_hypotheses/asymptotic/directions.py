"""The functions along which the score tests look at the residuals: hidden units, untrained."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Array
from ..._base.bases import centred, products
from ..._design import Term
from ..._null.null_model import most_relevant
from ..._null.residual_null import ResidualNull
from ..._null.sample import Sample
from ..curves import Axis, curved_products
from ..nulls import axis, sides
from ..question import Question

# Of the level. The effect has over a third even beside the networks, so that a term's p-value is at
# most three times its effect's. The line is the same test, unless rows are weighted or winsorised.
SHARES = {
    "association": {
        "effect": 0.38,
        "line": 0.265,
        "hyperbola": 0.2,
        "other_curves": 0.035,
        "products": 0.08,
        "two_way": 0.03,
        "three_way": 0.01,
    },
    "nonlinearity": {"hyperbola": 0.75, "other_curves": 0.25},
    "interaction": {"products": 0.75, "two_way": 0.17, "three_way": 0.08},
    "pair": {"products": 0.9, "two_way": 0.1},
}
CENTRES = np.linspace(-1.5, 1.5, 7)[:, None]  # of the steps and of the bumps, in deviations
STEP_SLOPE, BUMP_WIDTH = 2.0, 0.5
MOST_IN_THREES = 8  # other inputs
IN_THE_NULL = 1e-10  # a direction of which the projection leaves less than this has no score
# Of each kind of product, those with the most evidence at a first look get their test: as many as
# have these cells, and the second at least. The rest count with a p-value of 1.
SHORTLIST_CELLS, SHORTEST_LIST = 2**20, 8
CELLS_AT_ONCE = 2**21
Guide = tuple[Sample, ResidualNull]


class Directions(NamedTuple):
    kind: str
    block: Array  # (directions, rows)
    n_passed_over: int = 0


def directions(
    sample: Sample, question: Question, null: ResidualNull, guide: Guide
) -> Iterator[Directions]:
    """They match those of the `guide`. A long table's come a few at a time."""
    for kind, block, n_passed_over in _directions(sample, question, null, guide):
        count = 1 if question.is_pair else min(len(block), 1 + block.size // CELLS_AT_ONCE)
        for at, part in enumerate(np.array_split(block, max(1, count))):
            yield Directions(kind, part, 0 if at else n_passed_over)


def _directions(
    sample: Sample, question: Question, null: ResidualNull, guide: Guide
) -> Iterator[Directions]:
    terms, kinds = question.terms(sample.design), SHARES[question.kind]
    if question.is_pair:
        a, b = sides(sample, null, terms)
        yield Directions("products", products(a, b))
        yield Directions("two_way", curved_products(a, b, terms))
        return
    for term in terms if "other_curves" in kinds else ():
        if term.can_curve:
            yield from _curves(axis(sample, null, term))
    if "products" in kinds and len(null.others):
        yield from _products(sample, terms, null, guide)


def projected(sample: Sample, null: ResidualNull, block: Array) -> tuple[Array, Array]:
    """What the null model leaves of these directions, and whether that is anything."""
    left = null.projection.of_directions(sample.basis.matrix, block)
    sizes = (null.projection.whitened(left) ** 2).sum(axis=1)
    return left, sizes > IN_THE_NULL * (block**2).sum(axis=1)


def _curves(x: Axis) -> Iterator[Directions]:
    yield Directions("hyperbola", x.simple_curves.T[2:])
    left = x.remainder(shapes(x.clipped))
    yield Directions("other_curves", left * (left.std(axis=1, keepdims=True) > 1e-5))


def shapes(x: Array) -> Array:
    """Steps and bumps: from ``(..., rows)`` to ``(..., shapes, rows)``."""
    offsets = x[..., None, :] - CENTRES.astype(x.dtype)
    steps, bumps = np.tanh(STEP_SLOPE * offsets), np.exp(offsets**2 * (-0.5 / BUMP_WIDTH**2))
    return np.concatenate([steps, bumps], axis=-2)


def partners(
    others: Array, fitted: Array, residuals: Array, chosen_by: Array | None = None
) -> dict[str, Array]:
    """By kind, the functions of the ``(inputs, rows)`` by which a tested input is multiplied."""
    chosen_by = others if chosen_by is None else chosen_by
    few = most_relevant(chosen_by.T, fitted, residuals, MOST_IN_THREES)
    first, second = np.tanh(others[few])[np.array(np.triu_indices(len(few), 1))]
    curved = centred(np.hypot(1, others[~_are_flags(chosen_by)]))
    return {"products": others, "two_way": curved, "three_way": centred(first * second)}


def _are_flags(inputs: Array) -> Array:
    low, high = inputs.min(axis=1, keepdims=True), inputs.max(axis=1, keepdims=True)
    return ((inputs == low) | (inputs == high)).all(axis=1)


def _products(
    sample: Sample, terms: tuple[Term, ...], null: ResidualNull, guide: Guide
) -> Iterator[Directions]:
    others, guiding = (own.clipped[:, null.others].T for own in (sample, guide[0]))
    lead = guide[1]
    functions = guides = partners(others, lead.fitted, lead.observed, guiding)
    if lead is not null:
        guides = partners(guiding, lead.fitted, lead.observed)
    can_curve = [term.can_curve for term in terms for _ in range(sample.n_inputs(term))]
    every, curving = np.arange(len(can_curve)), np.flatnonzero(can_curve)
    most = max(SHORTEST_LIST, SHORTLIST_CELLS // len(null.observed))
    kinds = [(kind, kind, every, _straight) for kind in functions]
    for kind, name, columns, shape in [*kinds, ("two_way", "products", curving, _bent)]:
        if not (count := len(columns) * len(functions[name])):
            continue
        chosen = np.arange(count)
        if count > most:
            batches = np.array_split(columns, -(-len(columns) // most))
            each = (shape(lead.left[:, batch].T) for batch in batches)
            chosen = np.argsort(-_evidence(each, guides[name], lead), None, kind="stable")[:most]
        first, second = np.divmod(chosen, len(functions[name]))
        used, first = np.unique(first, return_inverse=True)
        own = shape(null.unexplained(columns[used]).T)
        yield Directions(kind, own[first] * functions[name][second], count - len(chosen))


def _straight(inputs: Array) -> Array:
    return inputs


def _bent(inputs: Array) -> Array:
    return centred(np.hypot(1, inputs))


def _evidence(batches: Iterator[Array], functions: Array, null: ResidualNull) -> Array:
    """``(inputs, functions)``: each product's chi-square, with no projection."""
    residuals, squares = null.observed / (abs(null.observed).max() or 1), functions**2
    each = (np.array([own * residuals, own**2 * null.weights], np.float32) for own in batches)
    return np.vstack([(a @ functions.T) ** 2 / (b @ squares.T + 1e-12) for a, b in each])
