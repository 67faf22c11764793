"""Censored times under proportional hazards. The baseline hazard is fitted anew for each `eta`, so
the scores are martingale residuals, and the deviance is that of the partial likelihood."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import xlogy

from ..._base.arrays import Array
from ..families import Training
from .response import LEAST_WEIGHT, Profiled
from .risk_sets import RiskSets

BOUND = 12.0  # of a log hazard from the median; sums over risk sets then keep their digits


@dataclass(frozen=True)
class Hazards:
    """A fit's `relative` hazards times the rows' weights, and at each event their `totals`."""

    risk: RiskSets
    relative: Array
    totals: Array
    steps: Array  # of the baseline
    expected: Array  # each row's events

    def means(self, values: Array) -> Array:
        """``(events, columns)``: of the rows at risk, each by its chance of being the event."""
        return self.risk.sums(self.relative[:, None] * values) / self.totals[:, None]

    def __call__(self, changes: Array) -> Array:
        """As a `Profiling`: their mean in the risk set, averaged over each row's time at risk."""
        changes = changes - (changes @ self.expected / self.expected.sum())[:, None]
        along = self.risk.accumulated(self.steps[:, None] * self.means(changes.T))
        return along.T * (self.relative / np.maximum(self.expected, LEAST_WEIGHT))


@dataclass(frozen=True)
class Censored(Profiled):
    """`y` is 1 for an event. To its hazard, the rows with a `competing` one are censored."""

    risk: RiskSets = field(kw_only=True)
    competing: Array | None = field(default=None, kw_only=True)

    @property
    def causes(self) -> "list[Censored]":
        """Itself, and then any competing events as one."""
        if self.competing is None:
            return [self]
        return [
            self,
            replace(self, y=1.0 * self.competing, competing=None).within(self.risk.strata),
        ]

    def within(self, strata: Array) -> "Censored":
        """With a baseline for each of these."""
        return replace(self, risk=RiskSets.of(self.risk.start, self.risk.stop, self.y > 0, strata))

    @property
    def n_informative(self) -> int:
        return int(self.y.sum())

    def profiling(self, eta: Array) -> Hazards:
        risk = self.risk
        relative = self.row_weights * np.exp(np.clip(eta - np.median(eta), -BOUND, BOUND))
        totals = risk.sums(relative[:, None])[:, 0]
        totals = np.maximum(totals, 1e-3 * relative[risk.events])  # whatever rounding has done
        steps = risk.tied_means(self.row_weights[risk.events]) / totals
        expected = np.maximum(relative * risk.accumulated(steps[:, None])[:, 0], 0)
        return Hazards(risk, relative, totals, steps, expected)

    def separation(self, values: Array) -> str:
        """Whether each event befalls the highest of the rows at risk, or each the lowest."""
        risk = self.risk
        for signed in (values, -values):
            rivals = risk.largest(signed)[risk.moments]
            if (signed[risk.events] >= rivals).all():
                return "by the order of the events"
        return ""

    def scores(self, eta: Array) -> Array:
        return self.row_weights * self.y - self.profiling(eta).expected

    def weights(self, eta: Array) -> Array:
        return np.maximum(self.profiling(eta).expected, LEAST_WEIGHT)

    def unit_deviances(self, eta: Array) -> Array:
        """The martingale residuals add up to 0, and give each row its share in others' events."""
        fit, events, weights = self.profiling(eta), self.risk.events, self.row_weights
        halves = fit.expected - weights * self.y
        own = weights[events] * np.log(fit.relative[events] / weights[events])
        halves[events] += fit.steps * fit.totals * np.log(fit.totals) - own
        return 2 * halves

    def yardstick(self, deviance: float) -> float:
        """The events, as in the explained randomness of O'Quigley, Xu and Stare (2005)."""
        return float(self.row_weights @ self.y)

    def log_ratio(self, deviance: float, other: float) -> float:
        return (deviance - other) / self.yardstick(deviance)

    def deviance_residuals(self, eta: Array) -> Array:
        expected = self.weights(eta) / self.row_weights
        halves = xlogy(self.y, self.y / expected) - self.y + expected
        return np.sign(self.y - expected) * np.sqrt(2 * np.maximum(halves, 0))

    def training(self, base: Array) -> Training:
        """As counts, with the baseline of `base`."""
        expected = np.array([self.weights(eta) / self.row_weights for eta in base])
        return self._weighted(self.family.training(self.y, np.log(expected)))

    def predicted(self, eta: Array, fitted: Array) -> Array:
        """The hazard, relative to a row with the mean log hazard."""
        return np.exp(eta - np.average(fitted, weights=self.prior))
