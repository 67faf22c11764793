"""The logistic likelihood given each group's number of events, which is exact in groups of any
size. Fitting their intercepts instead would double the log odds ratios in pairs."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from ..._base.arrays import Array
from ..families.family import NEARLY
from .absorbed import Absorbed
from .response import LEAST_WEIGHT

# A total's chances come from its characteristic function, at multiples of 2 pi / N. With N so many
# deviations, and so many multiples, the error is below 1e-6. Small groups have every multiple.
DEVIATIONS, MOST_FREQUENCIES = 7, 8
WEIGHT_STEPS, LEAST_LEFT = 4, 0.05


@dataclass(frozen=True)
class Conditional(Absorbed):
    """A row's `prior` weight is its `trials` times a weight of its group."""

    trials: Array = field(kw_only=True)

    @property
    def has_means(self) -> bool:
        return False

    @property
    def least_dispersion(self) -> float:
        """A matched set's variance is known, and dependence in time only adds to it."""
        return float(self.prior is None)

    @property
    def _groups(self) -> Array:
        return self.factors.codes[0]

    def _given_totals(self, chances: Array) -> tuple[Array, Array]:
        """Each row's chance of an event given its group's total, and the chance of that total."""
        groups, sums, trials = self._groups, self.factors.largest, self.trials
        count = min(MOST_FREQUENCIES, int(np.ceil((sums @ trials).max() / 2)))
        deviations = np.sqrt(sums @ (trials * chances * (1 - chances)))
        wanted = np.ceil(DEVIATIONS * deviations / 2) * (count == MOST_FREQUENCIES)
        periods = 2 * np.maximum(count, wanted) + 1
        angles = 2 * np.pi * np.arange(1, count + 1) / periods[:, None]
        turns = np.exp(1j * angles)[groups]
        own = 1 + chances[:, None] * (turns - 1)
        logs = sums @ (trials[:, None] * np.log(own))
        whole = np.exp(logs - 1j * angles * (sums @ (trials * self.y))[:, None])
        totals = np.maximum(1 + 2 * whole.real.sum(axis=1), 1e-12)
        given = chances * (1 + 2 * (whole[groups] * turns / own).real.sum(axis=1)) / totals[groups]
        return given.clip(1e-12, 1 - 1e-12), totals / periods

    def _maximised(self, eta: Array) -> Array:
        """The conditional log-odds, the unconditional ones, and the total's log chance."""
        unconditional = super()._maximised(eta)
        given, totals = self._given_totals(expit(unconditional))
        return np.array([logit(given), unconditional, np.log(totals)[self._groups]])

    def completed(self, eta: Array) -> Array:
        return super().completed(eta)[0]

    def weights(self, eta: Array) -> Array:
        """With these, what the groups' means leave has the conditional covariance: exactly in a
        group with one event or one failure, and otherwise in its diagonal."""
        chances, groups = self.mean(eta), self._groups
        weights = variances = self.family.variance(chances)  # of one trial
        for _ in range(WEIGHT_STEPS):
            totals = np.bincount(groups, weights * self.trials)[groups]
            weights = variances / np.maximum(1 - weights / totals, LEAST_LEFT)
        for own, seen in ((1 - chances, 1 - self.y), (chances, self.y)):
            is_single = np.isclose(np.bincount(groups, seen * self.trials), 1)[groups]
            weights = np.where(is_single, own, weights)
        return np.maximum(weights * self.row_weights, LEAST_WEIGHT)

    def unit_deviances(self, eta: Array) -> Array:
        _, unconditional, logs = super().completed(eta)
        shares = self.row_weights / np.bincount(self._groups, self.trials)[self._groups]
        return self.plain.unit_deviances(unconditional) + 2 * shares * (logs - self._saturated)

    def deviance_residuals(self, eta: Array) -> Array:
        return self.plain.deviance_residuals(self.completed(eta))

    @cached_property
    def _saturated(self) -> Array:
        return np.log(self._given_totals(self.y)[1])[self._groups]

    def separation(self, values: Array) -> str:
        """Whether in every group the events lie on one side of the other rows."""
        for signed in (values, -values):
            lowest, highest = np.full((2, self._groups.max() + 1), -np.inf)
            np.maximum.at(lowest, self._groups[self.y > 0], -signed[self.y > 0])
            np.maximum.at(highest, self._groups[self.y < 1], signed[self.y < 1])
            if (gaps := -lowest - highest).min() >= 0 and gaps.any():
                return NEARLY if gaps.min() == 0 else "within the groups"
        return ""

    def intercept(self, eta: Array) -> float:
        return -float(np.average(eta, weights=self.prior))

    def predicted(self, eta: Array, fitted: Array) -> Array:
        """The odds, relative to a row of the same group with the mean log-odds."""
        return np.exp(eta + self.intercept(fitted))
