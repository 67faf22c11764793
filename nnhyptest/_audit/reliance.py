"""How much a model's predictions change along some terms, and in what shape."""

from collections.abc import Sequence

import numpy as np

from .._base.arrays import Array
from .._base.seeds import Key
from .._design import Design, Term
from .predictor import Predictor

SHUFFLES, BINS = 4, 20


def variables_of(design: Design, terms: Sequence[Term]) -> list[str]:
    each = (design.covariates[f].written.expression for term in terms for f in term.covariates)
    return list(dict.fromkeys(name for expression in each for name in expression.variables))


def reliance(predictor: Predictor, design: Design, terms: Sequence[Term], key: Key) -> float:
    """The deviation of a row's prediction as the terms take other rows' values, in root mean
    square. For a line it is the slope times the term's deviation."""
    columns, rng = variables_of(design, terms), key.generator()
    each = (predictor.moved(columns, rng.permutation(design.n_rows)) for _ in range(SHUFFLES))
    squares = np.mean([((own - predictor.fitted) ** 2).sum(axis=0) for own in each], axis=0)
    return float(np.sqrt(np.average(squares, weights=design.response.prior) / 2))


def curve_and_slope(predictor: Predictor, design: Design, term: Term) -> tuple[Array, float]:
    """``(1 + responses, points)``: the term's values, and the accumulated local effect there, or a
    factor's mean predictions, about their mean. Also the mean derivative."""
    columns, weights = variables_of(design, [term]), design.response.row_weights
    edges = np.unique(term.values)
    if term.can_curve:
        edges = np.unique(np.quantile(term.values, np.linspace(0, 1, BINS + 1), method="nearest"))
    order = np.argsort(term.values, kind="stable")
    donors = order[np.searchsorted(term.values[order], edges)]
    if term.can_curve:
        bins = np.searchsorted(edges, term.values).clip(min=1)
        changes = predictor.moved(columns, donors[bins]) - predictor.moved(
            columns, donors[bins - 1]
        )
        steps = [
            np.bincount(bins, own * weights)[1:] / np.bincount(bins, weights)[1:] for own in changes
        ]
        heights = np.pad(steps, ((0, 0), (1, 0))).cumsum(axis=1)
        nearest = np.rint(np.interp(term.values, edges, np.arange(len(edges)))).astype(int)
        low, high = np.clip([nearest - 1, nearest + 1], 0, len(edges) - 1)
        rise = predictor.moved(columns, donors[high]) - predictor.moved(columns, donors[low])
        slopes = rise[0] / (edges[high] - edges[low])
    else:
        each = np.array([predictor.moved(columns, np.full(design.n_rows, row)) for row in donors])
        heights, slopes = (
            np.average(each, 2, weights).T,
            (each[1, 0] - each[0, 0]) / (edges[1] - edges[0]),
        )
    heights -= [
        [np.average(np.interp(term.values, edges, own), weights=weights)] for own in heights
    ]
    if term.can_curve and columns == [term.name] and len(heights) == 1:
        exact = predictor.derivatives(term.name)
        slopes = slopes if exact is None else exact
    has_slope = len(heights) == 1 and len(term.levels) <= 2
    slope = float(np.average(slopes, weights=weights)) if has_slope else np.nan
    return np.vstack([edges, heights]), slope
