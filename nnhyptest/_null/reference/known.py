"""Independent rows whose mean fixes their variance: binary responses, censored times, and counts
with a trusted dispersion. A score is referred to the saddlepoint approximation of its distribution.

A row is a sum of two-point variables with its variance and skew. For a binary response that is the
Bernoulli distribution itself, and for a count it is nearly the binomial or Poisson's.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..._base.columns import SMALL, Columns
from ..._design.responses import Censored
from .distribution import SMALLEST, Reference, Residuals, knows_variances, principal_axes
from .saddlepoint import TwoPointSums, two_sided
from .whitening import Whitening

# An event ends its row's follow-up. So the cumulative hazard is least just where events came early
# and a score is large, and the more so the more rows end that way. The event itself has the same
# mean and the opposite fault. It gets this share of the variance, times the share of such rows.
OF_EVENTS = 0.5
MOST_INFLATION = 1.5
UNFITTED = 0.75  # of the inflation by a factor's own levels, which their joint test goes without
LARGEST_TRIAL = 0.25  # the variance of one


@dataclass(frozen=True)
class KnownVariance(Reference):
    # A partial likelihood's information falls short of a score's variance, the more so the more of
    # the events its fit has used up. This factor on the deviation makes up for that.
    inflation: float

    @classmethod
    def of(cls, residuals: Residuals, whitening: Whitening) -> Self | None:
        if not knows_variances(residuals.response, residuals.units):
            return None
        observed, adjusted = residuals.observed, residuals.adjusted
        ratio = adjusted @ adjusted / max(observed @ observed, SMALLEST)
        is_censored = isinstance(residuals.response, Censored)
        inflation = np.clip(ratio, 1, MOST_INFLATION) if is_censored else 1
        return cls(residuals, whitening, residuals.eta, residuals.weights, float(inflation))

    @cached_property
    def row_variances(self) -> Array:
        response, variances = self.residuals.response, self.weights
        if isinstance(response, Censored):
            share = OF_EVENTS * np.average(response.y, weights=response.row_weights)
            variances = variances + share * response.scores(self.eta)
        return variances * self.inflation**2 * (response.trusted_dispersion or 1)

    @cached_property
    def _trials(self) -> tuple[Array, Array]:
        """Of each row: the number of its two-point variables, and their chance of the higher."""
        response, family = self.residuals.response, self.residuals.response.family
        variances = self.row_variances / self.inflation**2 / (response.trusted_dispersion or 1) ** 2
        counts = np.ones(len(variances))
        if response.trusted_dispersion:
            counts = np.maximum(variances / LARGEST_TRIAL, 1)
        skewness = family.third_cumulants(family.mean(self.eta)) / np.sqrt(variances / counts)
        return counts, (1 - skewness / np.hypot(2, skewness)) / 2

    def contributions(self, directions: Array) -> Array:
        return self.whitening.back(directions) * np.sqrt(self.row_variances)

    def pvalues(self, directions: Array, scores: Array, *, is_fitted: bool = False) -> Array:
        return two_sided(scores, TwoPointSums(self.contributions(directions), *self._trials))

    def joint_pvalue(self, directions: Columns, scores: Array, *, is_fitted: bool = False) -> float:
        """A chi-square test, of principal components that are each made normal by their tail."""
        axes = principal_axes(self.whitening.of_columns(directions).gram(self.row_variances))
        if not len(axes):
            return 1.0
        # Their own columns are not fitted under this hypothesis, so those inflate less.
        own = is_fitted * (len(axes) - 1) / max(self.residuals.leverages.sum(), len(axes))
        tails = replace(self, inflation=self.inflation ** (1 - UNFITTED * own))
        batches = np.array_split(axes, min(len(axes), 1 + len(axes) * len(directions) // SMALL))
        pvalues = [tails.pvalues((directions @ some.T).T, some @ scores) for some in batches]
        squares = special.chdtri(1, np.concatenate(pvalues))
        return max(float(special.chdtrc(len(axes), squares.sum())), SMALLEST)

    def variances(self, directions: Array) -> Array:
        return (self.contributions(directions) ** 2).sum(axis=1)

    def pooled(self, directions: Array) -> Array:
        return self.sandwich(directions)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        counts, chances = self._trials
        counts, chances = counts.round().astype(int), chances.clip(1e-12, 1 - 1e-12)
        shape = count, len(counts)
        events = (
            rng.binomial(counts, chances, shape)
            if counts.max() > 1
            else rng.random(shape) < chances
        )
        scales = np.sqrt(self.row_variances / (counts * chances * (1 - chances)))
        return self.whitening.forward((events - counts * chances) * scales)
