"""The score test of a partially linear model's coefficients, at any value of them.

At 0 it is a term's test, and its inversion is the effect's interval.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.arrays import Array
from .._base.columns import Columns
from .._design.grouped_responses import NOTHING_WITHIN
from .._design.responses import whitened
from .partial import Partial
from .reference.distribution import SMALLEST

MOST_STEPS, SETTLED = 30, 1e-6  # of the compared rows' intercept
NOTHING_LEFT = 1e-4  # of a term's variance; splines miss as much of a function that they know
# The other terms predict all but the first share of a term, and the projection leaves the second
# times as much: what it leaves is then its own misfit, and no variation of the term.
DETERMINED, MISFIT = 0.005, 5


@dataclass(frozen=True)
class Contrast:
    """The coefficient of a fit's `column`, which was `raw` before it was projected, and compares
    these `rows`. The other terms leave the share `unexplained` of the term, out of fold."""

    partial: Partial
    column: int
    raw: Array
    rows: Array
    unexplained: float

    @property
    def estimate(self) -> float:
        return float(self.partial.fit.coefficients[self.column])

    @cached_property
    def direction(self) -> Array:
        """What the fit gains as the coefficient grows by 1, and the others follow."""
        fit = self.partial.fit
        return fit.matrix @ (fit.inverse[self.column] / fit.inverse[self.column, self.column])

    @cached_property
    def information(self) -> float:
        return max(
            self.partial.response.information(self.direction, self.partial.fit.eta), SMALLEST
        )

    @cached_property
    def se(self) -> float:
        (variance,) = self.partial.reference.variances(self.direction[None])
        return float(np.sqrt(variance) / self.information)

    @cached_property
    def left(self) -> float:
        """The share of its variance that the other terms leave; NaN if it has none."""
        fit, raw = self.partial.fit, self.raw[self.rows]
        if len(np.unique(raw[self.partial.response.row_weights[self.rows] > 0])) < 2:
            return np.nan
        weights = fit.weights[self.rows]
        whole = weights @ (raw - np.average(raw, weights=weights)) ** 2
        if self.partial.response.has_groups:
            total, (own,) = whole, whitened(self.raw[None], fit.profiling)
            whole = fit.weights @ (own - np.average(own, weights=fit.weights)) ** 2
            if whole < NOTHING_WITHIN * total:
                return 0.0
        return min(1.0, 1 / (fit.inverse[self.column, self.column] * whole))

    @property
    def is_estimable(self) -> bool:
        is_misfit = self.unexplained < DETERMINED and self.left > MISFIT * self.unexplained
        return min(self.left, self.unexplained) >= NOTHING_LEFT and not is_misfit

    @property
    def pvalue(self) -> float:
        return float(self.pvalues(np.zeros(1))[0])

    def pvalues(self, values: Array) -> Array:
        """Of the hypotheses that the coefficient has these `values`."""
        partial, changes = self.partial, values - self.estimate
        if partial.response.family.is_least_squares:
            scores = -changes * self.information
            return partial.reference.pvalues(self.direction[None], scores, is_fitted=True)
        etas = (partial.fit.eta + change * self.direction for change in changes)
        direction = Columns.of(self.direction[:, None])
        return np.array([_tested(partial, direction, eta, self.rows) for eta in etas])


def joint_pvalue(partial: Partial) -> float:
    """That all its coefficients are 0."""
    fit = partial.fit
    columns = fit.matrix.take(np.arange(1, fit.matrix.shape[1]))
    eta = fit.eta - columns @ fit.coefficients[1:]
    return _tested(partial, columns, eta, np.ones(len(eta), bool))


def _tested(partial: Partial, directions: Columns, eta: Array, rows: Array) -> float:
    """The compared `rows` get an intercept anew, so that they keep their total."""
    response, reference = partial.response, partial.reference

    def along_rows(eta: Array) -> tuple[Array, float]:
        """The information that their intercept shares with each row, and its own."""
        weights = response.weights(eta)
        shared = weights * response.whitened(response.whitened(1.0 * rows[None], eta), eta)[0]
        return shared, float(max(shared @ rows, NOTHING_WITHIN * weights @ rows))

    for _ in range(0 if response.is_profiled and rows.all() else MOST_STEPS):
        step = response.scores(eta) @ rows / along_rows(eta)[1]
        if abs(step) < SETTLED:
            break
        eta = eta + rows * (step if response.family.is_least_squares else np.clip(step, -1, 1))
    reference, (shared, own) = reference.at(eta), along_rows(eta)
    directions = directions.minus(Columns.of(1.0 * rows[:, None]), shared[None] @ directions / own)
    return reference.joint_pvalue(directions, response.scores(eta) @ directions, is_fitted=True)
