"""The curves of the GAM for comparison, to be drawn beside the network's."""

from dataclasses import replace

import numpy as np

from .._additive.model import Fitted, Model
from .._base.arrays import Array
from .._base.errors import DataError
from .._design import Design, Term
from .._design.evaluation import coded, evaluated
from .._design.formula import Expression
from .comparison import Attempt

CURVE_POINTS = 200
CURVE_ROWS = 10_000  # over which an interacting term's curve is averaged


def gam_curves(design: Design, gam: Attempt) -> list[Array]:
    """Each term's ``(2, points)``: its values and its component. Without a fit, no points."""
    return [
        np.empty((2, 0))
        if gam.fit is None or term.block
        else _curve(design, gam.model, gam.fit, term)
        for term in design.terms
    ]


def _curve(design: Design, model: Model, fit: Fitted, term: Term) -> Array:
    """The accumulated local component, as the network's curve is. Of an additive term, its summand.

    Each step is the mean change in the fit as the term moves on to the next point, among the rows
    between the two. A factor's is among all rows.
    """
    points = _spread(np.unique(term.values, return_index=True)[1], CURVE_POINTS)
    x, order = term.values[points], np.argsort(term.values, kind="stable")
    starts, ends = (np.searchsorted(term.values[order], x, side) for side in ("left", "right"))
    interacts = any(e.terms > {term.position} for e in model.components)
    most = CURVE_ROWS // len(x) if interacts else 1
    among = [
        _spread(order[start:end] if term.can_curve else order, most)
        for start, end in zip(starts[:-1], ends[1:], strict=True)
    ]
    step = np.repeat(np.arange(len(among)), [len(rows) for rows in among])
    own, others = np.append(points[step], points[step + 1]), np.tile(np.concatenate(among), 2)
    try:
        before, after = _moved(design, model, fit, term, own, others).reshape(2, -1)
    except DataError:  # as log(a - b) is, the model is undefined between the rows
        return np.empty((2, 0))
    changes = np.bincount(step, after - before) / np.bincount(step)
    return np.array([x, np.append(0, changes.cumsum())])


def _moved(
    design: Design, model: Model, fit: Fitted, term: Term, own: Array, others: Array
) -> Array:
    """The fit with this term's values from the rows `own`, and all others' from `others`."""
    rows = np.tile(others, (len(model.variables), 1))
    rows[list(term.covariates)] = own
    eta = fit.at(rows)
    # A variable like I(a/b) then takes values that no row has. It is a line, and among the last.
    composites = zip(design.composites, design.dataset.formula.composites, strict=True)
    for at, (composite, written) in enumerate(composites, len(rows) - len(design.composites)):
        if not set(composite.members) & set(term.covariates):
            continue
        ends = np.zeros((len(rows), 2), int)
        ends[at] = composite.values.argmin(), composite.values.argmax()
        slope = np.diff(fit.at(ends)) / np.ptp(composite.values)
        values = _recomputed(design, written.expression, term, own, others)
        eta += slope * (values - composite.values[others])
    return eta


def _recomputed(
    design: Design, expression: Expression, term: Term, own: Array, others: Array
) -> Array:
    dataset = design.dataset
    moved = {v for f in term.covariates for v in design.covariates[f].written.expression.variables}
    # The fitted rows go first, so that a factor keeps its levels.
    columns = {
        name: replace(c, values=np.append(c.values, c.values[own if name in moved else others]))
        for name, c in dataset.columns.items()
        if name in expression.variables
    }
    value = evaluated(expression, columns, dataset.columns)
    return (coded(value)[0] if value.has_levels else value.values)[design.n_rows :]


def _spread(items: Array, most: int) -> Array:
    return items[np.linspace(0, len(items) - 1, min(len(items), most)).round().astype(int)]
