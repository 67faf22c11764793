"""Noise of unknown variance and shape: a score over its CR2 sandwich, referred to Student's t with
Bell and McCaffrey's degrees of freedom, or several scores to Box's F.

A sandwich of few or heavy-tailed residuals is too small more often than Student's t allows: an
exposed group without an event has no variance at all. So a sandwich below the pooled variance is
drawn up toward it. In skewed noise a sandwich also grows with the score, so t gets Hall's
correction: it shrinks on the short side, and on the long side grows toward the pooled t.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..._base.columns import Columns
from .distribution import (
    LEAST_SPARE,
    SMALLEST,
    Reference,
    Residuals,
    principal_axes,
    rounding_error,
)
from .multipliers import Multipliers
from .whitening import Whitening

POOLED_DF = 4.0  # that the pooled variance counts for, beside a smaller sandwich
# On the short side and the long. At 0.75 a 95% limit moves as the Edgeworth expansion of t has it.
HALL = (1.0, 0.75)
MOST_HALL = 1.0  # times the variance; the expansion holds no further
# Drawing up a small sandwich thins t's tails, so its degrees of freedom beyond the first grow by
# this share. One that is far above the pooled variance gains none, and has at most its own parts'.
CREDIT, FAR_ABOVE = 0.8, (1.5, 3.0)


class Sandwich(NamedTuple):
    """Of blocks of ``k`` scores each."""

    covariance: Array  # (blocks, k, k)
    df: Array
    skewness: Array  # of a block's first score
    ratio: Array  # to the pooled variance


@dataclass(frozen=True)
class Studentised(Reference):
    """The pooled cumulants of a row are multiples of its working weight, as in each family. An
    outlying row counts in a sandwich, but says nothing of other rows."""

    noise: Array  # the adjusted residuals, whitened
    dispersion: float
    within: float  # the covariance of two rows of a cluster, over the product of their weights
    row_third: float
    unit_third: float
    fourth: float

    @classmethod
    def of(cls, residuals: Residuals, whitening: Whitening) -> Self:
        response, units = residuals.response, residuals.units
        noise = whitening.innovations(residuals.adjusted)
        r, w = noise * ~residuals.is_outlying, residuals.weights * ~residuals.is_outlying
        spare = np.maximum(1 - residuals.leverages, LEAST_SPARE)
        rounding = rounding_error(response) / w.mean()
        shapes = w * residuals.kept * units.weights  # of the rows' variances
        dispersion = max(r * r @ spare / (shapes @ spare), rounding, SMALLEST**0.25)
        dispersion = max(dispersion, response.least_dispersion)
        totals, weights = units.totals(r), units.totals(w)
        within = max(0, totals @ totals - r @ r) / max(weights @ weights - w @ w, SMALLEST)
        thirds = (r**3).sum() / w.sum(), (totals**3).sum() / w.sum()
        fourth = max(0, (r**4).sum() - 3 * dispersion**2 * (shapes @ shapes))
        fourth /= w.sum()
        state = residuals, whitening, residuals.eta, residuals.weights
        return cls(*state, noise, dispersion, within, *thirds, fourth)

    def pvalues(self, directions: Array, scores: Array, *, is_fitted: bool = False) -> Array:
        covariance, df, skewness, ratio = self._sandwich(
            self.whitening.back(directions)[:, None], is_fitted
        )
        t = scores / np.sqrt(covariance[:, 0, 0])
        short, long = (
            1 + np.clip(side * skewness * t, 0, MOST_HALL) for side in (-HALL[0], HALL[1])
        )
        t *= np.sqrt(np.clip(ratio, 1, long) / short)
        return np.maximum(2 * special.stdtr(df, -abs(t)), SMALLEST)

    def joint_pvalue(self, directions: Columns, scores: Array, *, is_fitted: bool = False) -> float:
        """The ANOVA-type statistic (Brunner, Dette and Munk, 1997). In a balanced design its value
        and its denominator's degrees of freedom are those of the F test."""
        loadings = self.whitening.of_columns(directions)
        axes = principal_axes(loadings.gram(self.weights))
        if len(axes) < 2:
            one = self.pvalues((directions @ axes.T).T, axes @ scores, is_fitted=is_fitted)
            return one.min(initial=1)
        loadings = loadings.times(axes.T)
        if is_fitted and self.residuals.units.are_plain_rows:  # which needs none written out
            lengths = np.sqrt(loadings.squares())[None, None]
            trace, (df,), *_ = self._sandwich(lengths, True, len(axes))
            total = trace.item()
            covariance = loadings.gram(self.noise**2) + SMALLEST**0.5 * np.eye(len(axes))
            covariance *= total / np.trace(covariance)
            pooled = loadings.gram(self._own(self.weights))
        else:
            (covariance,), (df,), *_ = self._sandwich((dense := loadings.dense.T)[None], is_fitted)
            total, pooled = np.trace(covariance), self._pooled(dense, self.weights)
        shape = df * covariance / total + POOLED_DF * pooled / np.trace(pooled)
        rank = np.trace(shape) ** 2 / (shape**2).sum()
        return max(float(special.fdtrc(rank, df, ((axes @ scores) ** 2).sum() / total)), SMALLEST)

    def variances(self, directions: Array) -> Array:
        return self._sandwich(self.whitening.back(directions)[:, None], True).covariance[:, 0, 0]

    def degrees_of_freedom(self, directions: Array) -> Array:
        return self._sandwich(self.whitening.back(directions)[:, None], True).df

    def pooled(self, directions: Array) -> Array:
        return self._pooled(self.whitening.back(directions), self.weights)

    def contributions(self, directions: Array) -> Array:
        return self.residuals.units.contributions(self.whitening.back(directions) * self.noise)

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.whitening.forward(self._multipliers.draw(rng, count) * self.noise)

    @cached_property
    def _multipliers(self) -> Multipliers:
        return Multipliers.of(self.noise, self.residuals)

    @property
    def row_variances(self) -> Array | None:
        return self.noise**2 if self.residuals.units.are_plain_rows else None

    def _own(self, weights: Array) -> Array:
        """Each row's variance, less what it shares with its cluster."""
        dispersions = self.dispersion * self.residuals.units.weights
        return weights * np.maximum(dispersions - self.within * weights, 0)

    def _pooled(self, loadings: Array, weights: Array) -> Array:
        """Along the last two axes."""
        own = (loadings * self._own(weights)) @ loadings.mT
        if not self.within:
            return own
        totals = self.residuals.units.totals(loadings * weights)
        return own + self.within * totals @ totals.mT

    def _shares(self, loadings: Array, squares: Array, weights: Array) -> Array:
        """``(blocks, units)``: each unit's part in the trace of the pooled covariance."""
        units = self.residuals.units
        own = units.totals(squares * self._own(weights)) + SMALLEST**0.5
        if not self.within:
            return own
        return own + self.within * (units.totals(loadings * weights) ** 2).sum(axis=1)

    def _sandwich(self, loadings: Array, is_fitted: bool, k: int = 0) -> Sandwich:
        """`loadings` are ``(blocks, k, rows)``, and orthogonal within a block. Or they are the
        lengths of `k` such, and the covariance is then its trace."""
        units, weights, k = self.residuals.units, self.weights, k or loadings.shape[1]
        squares = np.einsum("bki,bki->bi", loadings, loadings)
        noise, spare = self._left(loadings, squares, is_fitted, k)
        totals = units.contributions(loadings * noise[:, None])
        covariance = totals @ totals.mT

        shares = self._shares(loadings, squares, weights)
        pooled = shares.sum(axis=1)
        df = self._satterthwaite(shares / pooled[:, None], spare)
        df = np.clip(df, 1, units.most_df(squares * weights, self.residuals.response.df))
        fitted = pooled
        if weights is not self.residuals.weights:
            fitted = self._shares(loadings, squares, self.residuals.weights).sum(axis=1)
        # Heavy tails leave the sandwich fewer degrees of freedom than normal noise would.
        informative = 1 / (1 / df + self.fourth * (squares**2 @ weights) / pooled / pooled / 2)
        total = np.trace(covariance, axis1=1, axis2=2) + k * SMALLEST**0.5
        ratio = total / fitted
        ratio = np.maximum(ratio, (informative * ratio + POOLED_DF) / (informative + POOLED_DF))
        ratio = np.maximum(ratio, self.residuals.response.least_dispersion / self.dispersion)
        covariance = (covariance + SMALLEST**0.5 * np.eye(loadings.shape[1])) / total[:, None, None]
        skewness = self._third(loadings[:, 0]) / pooled**1.5
        credited = np.maximum(df, np.minimum(df + CREDIT * (df - 1), self.residuals.df))
        parts = (totals[..., : units.count] ** 2).sum(axis=1) / total[:, None]
        observed = np.clip(((k + 2) / (np.vecdot(parts, parts) + SMALLEST**0.5) - 2) / k, 1, df)
        df = credited + np.interp(ratio, FAR_ABOVE, (0, 1)) * (observed - credited)
        return Sandwich(covariance * (ratio * pooled)[:, None, None], df, skewness, ratio)

    def _satterthwaite(self, shares: Array, spare: Array) -> Array:
        """Leverage correlates the residuals. That is exact for the rows with the most of it, and
        other units are taken to be correlated with those of a like share."""
        residuals, units = self.residuals, self.residuals.units
        inflated = shares / np.sqrt(spare)
        if not units.are_plain_rows:
            return np.maximum(1 / units.concentration(inflated), 1)
        own, at = shares[:, residuals.leading], residuals.leading
        inflated[:, at] *= np.sqrt(np.maximum(1 - residuals.leverages[at], LEAST_SPARE))
        among = np.vecdot(own @ residuals.correlations, own)
        return np.maximum(1 / (units.concentration(inflated) + among), 1)

    def _left(
        self, loadings: Array, squares: Array, is_fitted: bool, k: int
    ) -> tuple[Array, Array]:
        """The residuals had each block been fitted too, since the null's would cap the evidence.
        And ``(blocks, units)``, the share of its variance that leverage then leaves to a unit."""
        units, weights = self.residuals.units, self.weights
        sizes = (squares @ weights)[:, None] / k + SMALLEST
        own, noise = squares * weights / sizes, self.noise[None]
        shares = units.totals(own) + SMALLEST
        before = units.totals(own * self.residuals.leverages) / shares
        added = 0 if is_fitted else units.totals(own * own) / shares
        spare = np.maximum(1 - np.maximum(before + added, shares / k), LEAST_SPARE)
        if not is_fitted:
            slopes = loadings @ self.noise / sizes
            noise = noise - weights * (slopes[:, None] @ loadings)[:, 0]
            noise *= np.sqrt(np.maximum(1 - before, LEAST_SPARE) / spare)[:, units.of_rows]
        return noise, spare

    def _third(self, loadings: Array) -> Array:
        """The third cumulant of each score."""
        weighted, units = loadings * self.weights, self.residuals.units
        rows = between = (loadings * loadings * weighted).sum(axis=1)
        if units.are_clusters:
            between = units.totals(weighted) ** 3 @ units.totals(self.weights) ** -2
        return self.unit_third * between + self.row_third * (rows - between)
