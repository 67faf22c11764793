"""Columns for what a null GAM has plainly missed: a product, a step, or fine detail.

A network needs many rows to learn any of these. What the null model misses of both the response and
the tested input passes for an effect, so a needless column costs far less than a missing one.
Evidence is counted by clusters where there are any, or the columns would trace single clusters.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from ..._additive.basis import Basis
from ..._additive.reml import AdditiveFit
from ..._base.arrays import Array
from ..._base.bases import hats
from ..._base.columns import SMALL, Columns, Piece
from ..._design.responses import whitened
from ..null_model import NullFit, Problem, Stage, most_relevant
from ..units import Units

Candidate = tuple[float, Columns, Array]  # a Bonferroni p-value, the columns, and their inputs
NONE: Candidate = np.inf, Columns.of(np.empty((0, 0))), np.empty(0)

ALPHA = 0.1  # bounds the chance, in each round, of adding to a GAM that is right
MOST_ROUNDS = 6
ROWS_PER_COLUMN = 8
# Products, and steps across inputs, that get an exact score test: so many, or as have these cells.
SHORTLIST, SHORTLIST_CELLS, SHORTEST_LIST = 30, 600_000, 6
SORTED_ROWS = 10_000  # on which the place of a step across inputs is chosen
THRESHOLDS = 128  # at which an input may step
DISTINCT_THRESHOLDS = 32  # their number, were they independent
MOST_ACROSS = 6  # inputs, along whose sums and differences a step is sought
TILTS = (0.4, 0.2, 0.1, 0.05, 0.025)  # by which such a step's direction is then improved
MOST_KNOTS, FEWEST_KNOTS = 32, 12
PLACES = 512  # at which a long table looks its detail up


@dataclass(frozen=True)
class Searched:
    """The clipped ``(inputs, rows)``. Only those that `may_meet` make a product."""

    x: Array
    may_meet: Array

    @cached_property
    def numbers(self) -> Array:
        """The positions of those with more than two values. The rest have no step or detail."""
        return np.flatnonzero([((x > x.min()) & (x < x.max())).any() for x in self.x])

    @cached_property
    def squares(self) -> Array:
        return self.x * self.x

    @cached_property
    def places(self) -> Array:
        """In [0, 1), halfway between rank and value: the GAM's knots are sparse in the tails."""
        x = self.x[self.numbers]
        low, span = x.min(axis=1, keepdims=True), np.ptp(x, axis=1, keepdims=True)
        return 0.4999 * (special.expit(1.7 * x) + (x - low) / span)


def improve(problem: Problem, fit: NullFit) -> NullFit:
    null, gam, selected, used = problem.null, fit.gam, None, set[int]()
    inputs = Searched(np.ascontiguousarray(null.inputs.T), null.may_meet)
    for _ in range(MOST_ROUNDS):
        if not (more := _one_more(gam, inputs, selected, problem)):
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
    gam: AdditiveFit, inputs: Searched, done: Basis | None, problem: Problem
) -> tuple[Basis, Array] | None:
    """`done` with the columns whose score test is strongest, and their inputs; if any is strong."""
    response, units = problem.response, problem.units
    n_rows, weighted = response.size, gam.weights * gam.residuals
    df = response.df - len(gam.penalty) + gam.penalty @ np.diag(gam.inverse)
    noise = gam.weights * gam.innovations
    variance = noise @ gam.innovations / max(df, 1)
    if response.is_profiled or response.prior is not None:  # Pearson's would be far off
        variance = noise @ noise / gam.weights.sum() * n_rows / max(df, 1)
    most = int(n_rows / response.replication) // ROWS_PER_COLUMN
    room = min(most - (len(done.penalty) if done else 0), int(df) // 4)
    if not variance > 0 or room < 1 or not inputs.x.size:
        return None
    scores = weighted / np.sqrt(variance * response.replication)
    free = np.arange(problem.null.n_own, len(inputs.x))
    found = [_step(gam, inputs, scores, units)]
    if len(free) > 1:
        across = Across(gam, inputs.x, free, scores, units)
        found.append(across.first)
    if inputs.may_meet.any():
        found.append(_product(gam, inputs, scores, units))
    if (knots := min(MOST_KNOTS, room)) >= FEWEST_KNOTS:
        found.append(_detail(gam, inputs, scores, knots, units))
    best = min(found, key=lambda candidate: candidate[0])
    if best[0] * len(found) > ALPHA:
        return None
    _, columns, used = across.tilted if len(free) > 1 and best is found[1] else best
    # Detail has a ridge penalty of its own. Blocks below 0 are no part of the sample's basis.
    width = columns.shape[1]
    penalty, block = np.full(width, float(width > 1)), done.block[-1] - 1 if done else -1
    new = Basis(columns, penalty, np.full(width, block), {})
    return done.plus(new) if done else new, used


def _shortlist(strengths: Array, n_rows: int) -> Array:
    count = np.clip(SHORTLIST_CELLS // n_rows, SHORTEST_LIST, SHORTLIST)
    return np.argsort(-strengths, kind="stable")[:count]


def _best(
    gam: AdditiveFit, columns: Array, inputs: Array, scores: Array, n_tried: int, units: Units
) -> Candidate:
    within = whitened(columns.T, gam.profiling)
    cross = ((whitened(within, gam.profiling) * gam.weights) @ gam.matrix).T
    size = np.einsum("ij,ij,j->i", columns.T, columns.T, gam.weights)
    left = (within**2 @ gam.weights if gam.profiling else size) - np.einsum(
        "ij,ij->j", cross, gam.inverse @ cross
    )
    chi_square = (scores @ columns) ** 2 / np.where(left > 1e-4 * size, left, np.inf)
    if units.are_clusters:
        parts = (columns - np.average(columns, 0, gam.weights)).T * scores
        chi_square /= _design_effect(units.totals(parts), parts)
    # Two steps may part the rows alike. Rounding must not choose between them.
    chi_square = chi_square.astype(np.float32).astype(float)
    best = chi_square.argmax()
    return n_tried * special.chdtrc(1, chi_square[best]), _centred(columns[:, [best]]), inputs[best]


def _centred(table: Array, codes: Array | None = None) -> Columns:
    counts = None if codes is None else np.bincount(codes, minlength=len(table))
    return Columns((Piece(table - np.average(table, 0, counts), codes),))


def _design_effect(totals: Array, parts: Array) -> Array:
    """How many times the variance of independent `parts` their clusters' `totals` show."""
    return np.maximum((totals**2).sum(axis=-1) / np.maximum((parts**2).sum(axis=-1), 1e-12), 1)


def _product(gam: AdditiveFit, inputs: Searched, scores: Array, units: Units) -> Candidate:
    """A square counts as a product."""
    x, pairs = inputs.x, np.argwhere(np.triu(inputs.may_meet))
    squares, (single, weights) = inputs.squares, np.array([scores, gam.weights], x.dtype)
    rough = ((x * single) @ x.T) ** 2 / ((squares * weights) @ squares.T + 1e-9)
    first, second = pairs[_shortlist(rough[*pairs.T], len(scores))].T
    columns = (x[first].astype(float) * x[second]).T
    return _best(gam, columns, np.c_[first, second], scores, len(pairs), units)


def _step(gam: AdditiveFit, inputs: Searched, scores: Array, units: Units) -> Candidate:
    """Each input offers the threshold at which the residuals' running sum is furthest from 0."""
    if not len(inputs.numbers):
        return NONE
    each = ((places * THRESHOLDS).astype(np.intp) for places in inputs.places)
    steps = [bins <= np.abs(np.bincount(bins, scores).cumsum()).argmax() for bins in each]
    n_tried = len(inputs.x) * DISTINCT_THRESHOLDS
    return _best(gam, np.array(steps, float).T, inputs.numbers[:, None], scores, n_tried, units)


class Across:
    """A step along a combination of the `free` inputs. The best of their sums and differences
    gives the p-value, and if it is chosen, its direction is tilted for as long as it gains."""

    def __init__(
        self, gam: AdditiveFit, inputs: Array, free: Array, scores: Array, units: Units
    ) -> None:
        self.gam, self.scores, self.units = gam, scores, units
        self.some = slice(None, None, -(-len(scores) // SORTED_ROWS))
        given = inputs[free, self.some].T, gam.eta[self.some], scores[self.some]
        self.few = free[most_relevant(*given, MOST_ACROSS)]
        self.x, self.axes = inputs[self.few].astype(float), np.eye(len(self.few))
        first, second = (self.axes[each] for each in np.triu_indices(len(self.few), 1))
        self.n_tried = 2 * len(first) * DISTINCT_THRESHOLDS
        self.start = self._best(np.vstack([first + second, first - second]))

    def _best(self, directions: Array) -> Candidate:
        indices = directions @ self.x[:, self.some]
        order = np.argsort(indices, axis=1)
        sums = abs(self.scores[self.some][order].cumsum(axis=1))
        ends = np.take_along_axis(indices, np.take_along_axis(order, sums.argmax(1)[:, None], 1), 1)
        kept = np.sort(_shortlist(sums.max(axis=1), len(self.scores)))
        steps = 1.0 * (directions[kept] @ self.x <= ends[kept] + 1e-9)
        return _best(self.gam, steps.T, directions[kept], self.scores, self.n_tried, self.units)

    @property
    def first(self) -> Candidate:
        """Among so many steps, one parts off a few skewed residuals. Their variance must agree."""
        (pvalue, column, direction), weights = self.start, self.gam.weights
        squares = (column[:, 0] - np.average(column[:, 0], weights=weights)) ** 2
        inflation = max(1, squares @ self.scores**2 / (squares @ weights + 1e-12))
        chi_square = special.chdtri(1, min(1, pvalue / self.n_tried))
        return self.n_tried * special.chdtrc(1, chi_square / inflation), column, direction

    @property
    def tilted(self) -> Candidate:
        best, both_ways = self.start, np.vstack([self.axes, -self.axes])
        for tilt in TILTS:
            for _ in range(2):
                if (tilted := self._best(best[2] + tilt * both_ways))[0] >= best[0]:
                    break
                best = tilted
        return best[0], best[1], self.few[abs(best[2]) > TILTS[1]]


def _detail(
    gam: AdditiveFit, inputs: Searched, scores: Array, knots: int, units: Units
) -> Candidate:
    """A fine basis for the input in whose bins the residuals differ most."""
    if not len(places := inputs.places):
        return NONE
    pvalues = []
    for bins in (places * knots).astype(np.intp):
        sums, sizes = np.bincount(bins, scores), np.bincount(bins, gam.weights)
        filled = sizes > 0
        chi_square: Any = (sums[filled] ** 2 / sizes[filled]).sum()
        if units.are_clusters:
            chi_square /= _design_effect(np.bincount(units.of_rows * knots + bins, scores), scores)
        pvalues.append(special.chdtrc(max(1, filled.sum() - 1), chi_square))
    best = np.argmin(pvalues)
    if (pvalue := len(inputs.x) * pvalues[best]) > ALPHA:
        return NONE
    if len(scores) * knots <= SMALL:
        return pvalue, _centred(hats(places[best], knots)), inputs.numbers[[best]]
    table = hats((np.arange(PLACES) + 0.5) / PLACES, knots)
    return pvalue, _centred(table, (places[best] * PLACES).astype(np.intp)), inputs.numbers[[best]]


FORWARD_SELECTION = Stage(improve, trains_networks=False)
