"""Whether rows that nobody called a series are one all the same.

Sorting makes neighbours alike too, but no more so than rows a few places apart. In a series the
likeness fades with the distance. What this leaves in doubt, the diagnostics warn of.
"""

import itertools
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.columns import Columns
from .._base.messages import Message
from .._base.wording import Words
from .design import Design, make_design
from .independence import FEWEST_TIMES
from .responses import Censored

FARTHER = range(4, 9)  # the distances against which neighbours are judged
CLEAR = 3.5  # standard errors of a likeness
# Of the residuals' likeness and a term's. This much doubles a slope's variance.
PRODUCT = 1 / 3
TURNS = 0.25  # a term that wanders rises at this share of its steps at least, and falls likewise
# Rows count as sorted by the response if it goes back at no more than this share of its steps, and
# starts anew only so often. More runs than that may be subjects, each with a curve of growth.
BACKWARD_SHARE, MOST_RESTARTS = 0.05, 3
RESTART = 0.25  # a step back by this many of the response's deviations; a smaller one is a slip
ROWS_FOR_SQUARES = 10  # for each input
DECLINE = Words("pass time=False", r="pass time = FALSE", command_line="pass --independent")


def is_order_open(design: Design) -> bool:
    """Whether nothing that the user stated, and no sorting, accounts for the order of the rows."""
    sampling = design.dataset.sampling
    is_stated = design.groups is not None or "frequency" in sampling.names or sampling.dispersion
    if is_stated or sampling.is_order_idle or isinstance(design.response, Censored):
        return False
    return not _is_sorted(design.response.y)


def in_order(design: Design, candidates: Iterable[tuple[str, Array]] = ()) -> Design:
    """As with ``time=``, if neighbours are clearly alike in the residuals and in a term.

    A screen's `candidates` count as terms. They are read only if the residuals are alike.
    """
    dataset, response, n_rows = design.dataset, design.response, design.n_rows
    if n_rows < FEWEST_TIMES or dataset.sampling.strata is not None or not is_order_open(design):
        return design
    least = max(PRODUCT, CLEAR / n_rows**0.5)
    y = response.start - response.offset if design.family.is_glm else response.y
    if (shared := likeness(residuals(y, design.inputs))) <= least:
        return design
    own = ((t.values, design.other_columns((t,))) for t in design.terms)
    others = ((values, design.other_columns(())) for _, values in candidates)
    needed = max(least, PRODUCT / shared)
    if not any(
        _wanders(values)
        and likeness(values) > needed
        and likeness(residuals(values, design.inputs.take(np.array(columns, int)))) > needed
        for values, columns in itertools.chain(own, others)
    ):
        return design
    said = Message(
        "taken_as_series",
        "Neighbouring rows are clearly alike.",
        "So tests and intervals take them as a series, in the table's order.",
        "State your design with {time=} or {cluster=}; if the rows are independent, {decline}.",
        decline=DECLINE,
    )
    sampling = replace(dataset.sampling, times=np.arange(n_rows))
    dataset = replace(dataset, sampling=sampling, warnings=(*dataset.warnings, said))
    return make_design(dataset, design.family)


def likeness(values: Array) -> float:
    """By what share neighbours' ranks differ less, in the square, than those of rows farther apart.

    It is near the correlation at lag 1 in a series, and near 0 in a sorted table.
    """
    ranks = pd.Series(values).rank().to_numpy()
    near, *far = (np.mean((ranks[lag:] - ranks[:-lag]) ** 2) for lag in (1, *FARTHER))
    return float(1 - near / np.mean(far)) if any(far) else 0.0


def _wanders(values: Array) -> bool:
    """Unlike a term by which the rows are sorted, wholly or within groups."""
    steps = np.diff(values)
    return bool(min((steps > 0).mean(), (steps < 0).mean()) >= TURNS)


def residuals(y: Array, inputs: Columns) -> Array:
    """With squares, so that a curve in a term that wanders does not pass for noise that does."""
    has_squares = len(y) >= ROWS_FOR_SQUARES * inputs.shape[1]
    squares = (table**2 for table, codes in inputs.pieces if has_squares and codes is None)
    matrix = Columns.of(np.ones((len(y), 1)), inputs, *squares)
    return y - matrix @ np.linalg.lstsq(matrix.gram(), y @ matrix, rcond=1e-10)[0]


def _is_sorted(y: Array) -> bool:
    """Wholly, or within a few groups of rows."""
    steps = np.diff(y)
    back = min(steps[steps > 0], -steps[steps < 0], key=len)
    is_rare = len(back) <= BACKWARD_SHARE * np.count_nonzero(steps)
    return bool(is_rare and (back > RESTART * y.std()).sum() <= MOST_RESTARTS)
