"""What a reference distribution is made from, and what it gives.

A *direction* is a function of the inputs, as ``(..., rows)``, and its *score* is its product with
the residuals. A direction `is_fitted` if the model that left the residuals has a column for it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..._additive.leverage import Hat
from ..._base.arrays import Array
from ..._base.columns import Columns
from ..._design import Response
from ..._design.responses import GroupEffects
from ..units import Units
from .whitening import Whitening

SMALLEST = 1e-300  # p-value or variance
LEAST_SPARE = 0.02  # of a unit's variance, beyond its leverage
MOST_LEADING = 128
ROUNDING = 1e-6  # residuals this small beside the response hold no evidence
NEGLIGIBLE = 1e-7  # of the largest variance among some directions


@dataclass(frozen=True)
class Residuals:
    """What the fit `eta` leaves of a `response`: the log-likelihood's derivatives in it."""

    response: Response
    units: Units
    eta: Array
    weights: Array  # the working ones
    observed: Array
    adjusted: Array  # for leverage, as in CR2, and so of the size of the noise
    leverages: Array
    is_outlying: Array
    # The rows of the highest leverage, and the squared correlations of their residuals.
    leading: Array
    correlations: Array
    kept: Array | float  # the share of each row's variance that its own cluster's effects leave

    @classmethod
    def of(
        cls,
        response: Response,
        units: Units,
        eta: Array,
        hat: Hat,
        is_outlying: Array,
        optimism: float,
    ) -> "Residuals":
        """`optimism` is the factor by which networks have shrunk the residuals' variance."""
        observed, weights = response.scores(eta), response.weights(eta)
        are_real = np.mean(observed**2) > rounding_error(response)
        observed, pearson = observed * are_real, response.pearson(eta) * are_real
        pearson = hat.adjusted(pearson, units.groups, 0.5)
        kept: Array | float = 1.0
        if response.has_groups and isinstance(effects := response.profiling(eta), GroupEffects):
            pearson, kept = effects.adjusted(pearson, units.of_rows)
        adjusted, leverages = pearson * np.sqrt(weights * optimism), hat.leverages
        leading = _largest(leverages, MOST_LEADING)
        own = (
            hat.factor(leading) / np.sqrt(np.maximum(1 - leverages[leading], LEAST_SPARE))[:, None]
        )
        correlations = np.minimum((own @ own.T) ** 2, 1) * (1 - np.eye(len(own)))
        residuals = observed, adjusted, leverages, is_outlying, leading, correlations, kept
        return cls(response, units, eta, weights, *residuals)

    @property
    def df(self) -> float:
        """The residual degrees of freedom, or those of the design if they are fewer."""
        return min(self.response.df - self.leverages.sum(), self.units.df)


def _largest(values: Array, count: int) -> Array:
    near = np.flatnonzero(values >= np.partition(values, -min(count, len(values)))[-count:][0])
    return near[np.argsort(-values[near], kind="stable")[:count]]


def rounding_error(response: Response) -> float:
    """A mean square."""
    return ROUNDING**2 * float(np.mean(response.scores(response.flat) ** 2))


def knows_variances(response: Response, units: Units) -> bool:
    """From the mean. Otherwise only a unit's own residual tells of its variance."""
    return response.knows_variances and units.are_plain_rows


@dataclass(frozen=True)
class Reference(ABC):
    """Of scores whose mean is right at `eta`, where the working weights are `weights`."""

    residuals: Residuals
    whitening: Whitening
    eta: Array
    weights: Array

    @classmethod
    @abstractmethod
    def of(cls, residuals: Residuals, whitening: Whitening) -> Self | None:
        """`None` if it does not suit them."""

    @abstractmethod
    def pvalues(self, directions: Array, scores: Array, *, is_fitted: bool = False) -> Array:
        """Two-sided, of each by itself."""

    @abstractmethod
    def joint_pvalue(self, directions: Columns, scores: Array, *, is_fitted: bool = False) -> float:
        """Of all at once. Some may be combinations of the others."""

    @abstractmethod
    def variances(self, directions: Array) -> Array:
        """Of fitted directions' scores, as `pvalues` takes them."""

    @abstractmethod
    def contributions(self, directions: Array) -> Array:
        """``(directions, units)``, whose products add up to the scores' `sandwich`."""

    @abstractmethod
    def pooled(self, directions: Array) -> Array:
        """The scores' covariance, were all units alike."""

    @abstractmethod
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """``(count, rows)``: residuals as the null could have given them."""

    @property
    @abstractmethod
    def row_variances(self) -> Array | None:
        """If the rows are independent, but for what a baseline or thresholds take of them."""

    def sandwich(self, directions: Array) -> Array:
        contributions = self.contributions(directions)
        return contributions @ contributions.T

    def degrees_of_freedom(self, directions: Array) -> Array:
        """Of each fitted direction's sandwich."""
        return np.full(len(directions), np.inf)

    def at(self, eta: Array) -> Self:
        """Under the hypothesis that the mean is another."""
        response = self.residuals.response
        whitening = self.whitening.at(response, eta)
        return replace(self, whitening=whitening, eta=eta, weights=response.weights(eta))


def choose_reference(kinds: Iterable[type[Reference]], residuals: Residuals) -> Reference:
    """The first that suits."""
    whitening = Whitening.of(residuals.response, residuals.units, residuals.eta, residuals.adjusted)
    return next(found for kind in kinds if (found := kind.of(residuals, whitening)))


def principal_axes(covariance: Array) -> Array:
    """``(axes, scores)``: uncorrelated combinations of the scores, each with a variance of 1."""
    variances, axes = np.linalg.eigh(covariance)
    kept = variances > NEGLIGIBLE * max(variances[-1], SMALLEST)
    return (axes[:, kept] / np.sqrt(variances[kept])).T
