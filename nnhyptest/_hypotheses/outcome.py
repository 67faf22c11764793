"""A p-value and how it was had: by counting resamples, or without any."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array

# Networks train in single precision, so statistics this close are ties.
TIE_TOLERANCE = 1e-6
# For the histogram of a test that its scores decide: resamples if it needs none, else extreme ones.
FOR_A_PLOT, FEWEST_EXTREME = 63, 20


def as_extreme(observed: float, resampled: Array) -> Array:
    """Which resamples count against rejection: ties do, and so does a NaN on either side."""
    return ~(resampled < observed - TIE_TOLERANCE * abs(observed))


class Scores(NamedTuple):
    """The part of a test that needs no resamples, and its share of the level."""

    pvalue: float = 1.0
    share: float = 0.0

    def curtailed(self, n_resamples: int, stop_after: int | None) -> tuple[int, int | None]:
        """The same two, but so that a test ends once its resamples cannot beat these scores."""
        if stop_after is None or not self.share:
            return n_resamples, stop_after
        to_beat = _sidak(self.pvalue, self.share / (1 - self.share))
        if not (most_extreme := math.floor(to_beat * (n_resamples + 1))):
            return min(n_resamples, FOR_A_PLOT), stop_after
        return n_resamples, min(stop_after, max(most_extreme + 1, FEWEST_EXTREME))


@dataclass(frozen=True)
class Resampled:
    """`resampled` holds the statistics that were counted, in order."""

    statistic: float
    resampled: Array
    stopped: bool
    scores: Scores = Scores()  # noqa: RUF009 (a tuple)

    @classmethod
    def counted(
        cls, statistic: float, resampled: Array, stop_after: int | None, scores: Scores
    ) -> "Resampled":
        """Count up to the resample that is the `stop_after`-th as extreme as the data."""
        extreme = np.flatnonzero(as_extreme(statistic, resampled))
        if stop_after is not None and len(extreme) >= stop_after:
            return cls(statistic, resampled[: extreme[stop_after - 1] + 1], True, scores)
        return cls(statistic, resampled, False, scores)

    @property
    def n_resamples(self) -> int:
        return len(self.resampled)

    @property
    def n_extreme(self) -> int:
        return int(as_extreme(self.statistic, self.resampled).sum())

    @property
    def n_diverged(self) -> int:
        return int(np.isnan(self.resampled).sum())

    @property
    def counted_pvalue(self) -> float:
        """``h / L`` if stopped (Besag and Clifford, 1991), and else ``(b + 1) / (B + 1)``."""
        observed = 0 if self.stopped else 1
        return (self.n_extreme + observed) / (self.n_resamples + observed)

    @property
    def _parts(self) -> tuple[float, float]:
        """The counted p-value and the scores', each adjusted for its share by Šidák's rule."""
        counted, (pvalue, share) = self.counted_pvalue, self.scores
        if not share:
            return counted, 1.0
        return _sidak(counted, 1 - share), _sidak(pvalue, share)

    @property
    def pvalue(self) -> float:
        return min(self._parts)

    @property
    def is_counted(self) -> bool:
        """Whether the resamples gave the p-value."""
        return self._parts[0] == self.pvalue

    @property
    def pvalue_se(self) -> float:
        """The Monte Carlo error: binomial, or to first order negative binomial if stopped."""
        counted, share = self.counted_pvalue, 1 - self.scores.share
        error = math.sqrt(counted * (1 - counted) / self.n_resamples)
        return self.is_counted * error * (1 - counted) ** (1 / share - 1) / share

    @property
    def is_at_floor(self) -> bool:
        """No resample reached the data, so the true p-value may be far smaller."""
        return self.is_counted and not self.n_extreme


def _sidak(pvalue: float, share: float) -> float:
    return -math.expm1(math.log1p(-pvalue) / share) if pvalue < 1 else 1.0


@dataclass(frozen=True)
class Computed:
    statistic: float
    pvalue: float

    n_resamples = n_extreme = n_diverged = 0
    resampled = np.empty(0)
    pvalue_se = 0.0
    is_at_floor = False

    @classmethod
    def of(cls, pvalue: float) -> "Computed":
        """Its statistic is on the scale of the networks'."""
        return cls(0.0 - math.log(pvalue), pvalue)

    def as_array(self) -> Array:
        """As files keep it."""
        return np.array([self.statistic, self.pvalue])


Outcome = Resampled | Computed
