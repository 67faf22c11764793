"""Columns for what a null GAM has plainly missed: a product, a step, or fine detail.

A network needs many rows to learn any of these. What the null model misses of both the response and
the tested input passes for an effect, so a needless column costs far less than a missing one.
Evidence is counted by clusters where there are any, or the columns would trace single clusters.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from ..._additive.basis import Basis
from ..._additive.reml import AdditiveFit
from ..._base.arrays import Array
from ..._base.bases import hats
from ..._design.responses import whitened
from ..null_model import NullFit, Problem, Stage, most_relevant
from ..units import Units

Candidate = tuple[float, Array, Array]  # a Bonferroni p-value, the columns, and their inputs

ALPHA = 0.1  # bounds the chance, in each round, of adding to a GAM that is right
MOST_ROUNDS = 6
ROWS_PER_COLUMN = 8
SHORTLIST = 30  # products that get an exact score test
THRESHOLDS = 128  # at which an input may step
DISTINCT_THRESHOLDS = 32  # their number, were they independent
MOST_ACROSS = 6  # inputs, along whose sums and differences a step is sought
TILTS = (0.4, 0.2, 0.1, 0.05, 0.025)  # by which such a step's direction is then improved
MOST_KNOTS, FEWEST_KNOTS = 32, 12


def improve(problem: Problem, fit: NullFit) -> NullFit:
    null, gam, selected, used = problem.null, fit.gam, None, set[int]()
    for _ in range(MOST_ROUNDS):
        if not (more := _one_more(gam, null.inputs, null.may_meet, selected, problem)):
            break
        selected, others = more[0], more[1] - null.n_own
        gam = problem.basis.plus(selected).fit(problem.response)
        used.update(null.columns[others[others >= 0]].tolist())
    if not selected:
        return fit
    held_out = problem.units.held_out(gam)
    fit = replace(fit, fitted=gam.eta, held_out=held_out, gam=gam, gam_held_out=held_out)
    return replace(fit, selected=selected, selected_inputs=frozenset(used))


def _one_more(
    gam: AdditiveFit, inputs: Array, may_meet: Array, done: Basis | None, problem: Problem
) -> tuple[Basis, Array] | None:
    """`done` with the columns whose score test is strongest, and their inputs; if any is strong.

    The `inputs` are clipped. Only those that `may_meet` make a product.
    """
    response, units = problem.response, problem.units
    n_rows, weighted = response.size, gam.weights * gam.residuals
    df = response.df - len(gam.penalty) + gam.penalty @ np.diag(gam.inverse)
    noise = gam.weights * gam.innovations
    variance = noise @ gam.innovations / max(df, 1)
    if response.is_profiled or response.prior is not None:  # Pearson's would be far off
        variance = noise @ noise / gam.weights.sum() * n_rows / max(df, 1)
    most = int(n_rows / response.replication) // ROWS_PER_COLUMN
    room = min(most - (len(done.penalty) if done else 0), int(df) // 4)
    if not variance > 0 or room < 1 or not inputs.size:
        return None
    scores, places = weighted / np.sqrt(variance * response.replication), _places(inputs.T)
    found = [_step(gam, places, scores, units)]
    if len(free := np.arange(problem.null.n_own, inputs.shape[1])) > 1:
        found.append(_step_across(gam, inputs, free, scores, units))
    if may_meet.any():
        found.append(_product(gam, inputs.astype(float), may_meet, scores, units))
    if (knots := min(MOST_KNOTS, room)) >= FEWEST_KNOTS:
        found.append(_detail(gam, places, scores, knots, units))
    pvalue, columns, used = min(found, key=lambda candidate: candidate[0])
    if pvalue * len(found) > ALPHA:
        return None
    # Detail has a ridge penalty of its own. Blocks below 0 are no part of the sample's basis.
    width = columns.shape[1]
    penalty, block = np.full(width, float(width > 1)), done.block[-1] - 1 if done else -1
    new = Basis(columns - columns.mean(axis=0), penalty, np.full(width, block), {})
    return done.plus(new) if done else new, used


def _places(inputs: Array) -> Array:
    """In [0, 1), halfway between rank and value: the GAM's knots are sparse in the tails."""
    low, span = inputs.min(axis=1, keepdims=True), np.ptp(inputs, axis=1, keepdims=True)
    return 0.4999 * (special.expit(1.7 * inputs) + (inputs - low) / span)


def _best(
    gam: AdditiveFit, columns: Array, inputs: Array, scores: Array, n_tried: int, units: Units
) -> Candidate:
    within = whitened(columns.T, gam.profiling)
    cross = gam.matrix.T @ (whitened(within, gam.profiling) * gam.weights).T
    size = gam.weights @ columns**2
    left = within**2 @ gam.weights - np.einsum("ij,ij->j", cross, gam.inverse @ cross)
    chi_square = (scores @ columns) ** 2 / np.where(left > 1e-4 * size, left, np.inf)
    if units.are_clusters:
        parts = (columns - np.average(columns, 0, gam.weights)).T * scores
        chi_square /= _design_effect(units.totals(parts), parts)
    best = chi_square.argmax()
    return n_tried * special.chdtrc(1, chi_square[best]), columns[:, [best]], inputs[best]


def _design_effect(totals: Array, parts: Array) -> Array:
    """How many times the variance of independent `parts` their clusters' `totals` show."""
    return np.maximum((totals**2).sum(axis=-1) / np.maximum((parts**2).sum(axis=-1), 1e-12), 1)


def _product(
    gam: AdditiveFit, inputs: Array, may_meet: Array, scores: Array, units: Units
) -> Candidate:
    """A square counts as a product."""
    pairs = np.argwhere(np.triu(may_meet))
    rough = ((inputs.T * scores) @ inputs) ** 2 / ((inputs.T**2 * gam.weights) @ inputs**2 + 1e-9)
    first, second = pairs[np.argsort(-rough[*pairs.T], kind="stable")[:SHORTLIST]].T
    return _best(
        gam, inputs[:, first] * inputs[:, second], np.c_[first, second], scores, len(pairs), units
    )


def _step(gam: AdditiveFit, places: Array, scores: Array, units: Units) -> Candidate:
    """Each input offers the threshold at which the residuals' running sum is furthest from 0."""
    each = (places * THRESHOLDS).astype(np.intp)
    steps = [bins <= np.abs(np.bincount(bins, scores).cumsum()).argmax() for bins in each]
    own = np.arange(len(steps))[:, None]
    return _best(
        gam, np.array(steps, float).T, own, scores, len(places) * DISTINCT_THRESHOLDS, units
    )


def _step_across(
    gam: AdditiveFit, inputs: Array, free: Array, scores: Array, units: Units
) -> Candidate:
    """A step along a combination of the `free` inputs. The best of their sums and differences
    gives the p-value, and if that is small, its direction is tilted for as long as it gains."""
    few = free[most_relevant(inputs[:, free], gam.eta, scores, MOST_ACROSS)]
    x, axes = inputs[:, few].T.astype(float), np.eye(len(few))
    first, second = (axes[each] for each in np.triu_indices(len(few), 1))

    def best(directions: Array) -> Candidate:
        indices = directions @ x
        order = np.argsort(indices, axis=1)
        ends = np.take_along_axis(order, abs(scores[order].cumsum(axis=1)).argmax(1)[:, None], 1)
        steps = indices <= np.take_along_axis(indices, ends, 1) + 1e-9
        return _best(gam, 1.0 * steps.T, directions, scores, n_tried, units)

    n_tried = 2 * len(first) * DISTINCT_THRESHOLDS
    pvalue, column, direction = best(np.vstack([first + second, first - second]))
    # Among so many steps, one parts off a few skewed residuals. Their own variance must agree.
    squares = (column[:, 0] - np.average(column[:, 0], weights=gam.weights)) ** 2
    inflation = max(1, squares @ scores**2 / (squares @ gam.weights + 1e-12))
    least, chi_square = pvalue, special.chdtri(1, min(1, pvalue / n_tried))
    pvalue = n_tried * special.chdtrc(1, chi_square / inflation)
    for tilt in np.repeat(TILTS, 2) if pvalue < ALPHA else ():
        if (found := best(direction + tilt * np.vstack([axes, -axes])))[0] < least:
            least, column, direction = found
    return pvalue, column, few[abs(direction) > TILTS[1]]


def _detail(gam: AdditiveFit, places: Array, scores: Array, knots: int, units: Units) -> Candidate:
    """A fine basis for the input in whose bins the residuals differ most."""
    pvalues = []
    for bins in (places * knots).astype(np.intp):
        sums, sizes = np.bincount(bins, scores), np.bincount(bins, gam.weights)
        filled = sizes > 0
        chi_square: Any = (sums[filled] ** 2 / sizes[filled]).sum()
        if units.are_clusters:
            chi_square /= _design_effect(np.bincount(units.of_rows * knots + bins, scores), scores)
        pvalues.append(special.chdtrc(max(1, filled.sum() - 1), chi_square))
    best = np.argmin(pvalues)
    return len(places) * pvalues[best], hats(places[best], knots), np.array([best])


FORWARD_SELECTION = Stage(improve, trains_networks=False)
