"""A p-value and how it was had: by counting resamples, or without any."""

import math
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array

# Networks train in single precision, so statistics this close are ties.
TIE_TOLERANCE = 1e-6


def as_extreme(observed: float, resampled: Array) -> Array:
    """Which resamples count against rejection: ties do, and so does a NaN on either side."""
    return ~(resampled < observed - TIE_TOLERANCE * abs(observed))


@dataclass(frozen=True)
class Resampled:
    """`resampled` holds the statistics that were counted, in order."""

    statistic: float
    resampled: Array
    stopped: bool

    @classmethod
    def counted(cls, statistic: float, resampled: Array, stop_after: int | None) -> "Resampled":
        """Count up to the resample that is the `stop_after`-th as extreme as the data."""
        extreme = np.flatnonzero(as_extreme(statistic, resampled))
        if stop_after is not None and len(extreme) >= stop_after:
            return cls(statistic, resampled[: extreme[stop_after - 1] + 1], stopped=True)
        return cls(statistic, resampled, stopped=False)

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
    def pvalue(self) -> float:
        """``h / L`` if stopped (Besag and Clifford, 1991), and else ``(b + 1) / (B + 1)``."""
        observed = 0 if self.stopped else 1
        return (self.n_extreme + observed) / (self.n_resamples + observed)

    @property
    def pvalue_se(self) -> float:
        """The Monte Carlo error: binomial, or to first order negative binomial if stopped."""
        return math.sqrt(self.pvalue * (1 - self.pvalue) / self.n_resamples)

    @property
    def is_at_floor(self) -> bool:
        """No resample reached the data, so the true p-value may be far smaller."""
        return not self.n_extreme


@dataclass(frozen=True)
class Computed:
    statistic: float
    pvalue: float

    n_resamples = n_extreme = n_diverged = 0
    pvalue_se = 0.0
    is_at_floor = False

    def as_array(self) -> Array:
        """As files keep it."""
        return np.array([self.statistic, self.pvalue])


Outcome = Resampled | Computed
