"""The networks' statistics as one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..curves import Statistics

# Of the default test's level. The score tests have the rest.
NETWORKS_SHARES = {
    "association": {"other_curves": 0.01, "two_way": 0.07, "three_way": 0.02},
    "nonlinearity": {"other_curves": 0.05},
    "interaction": {"two_way": 0.1, "three_way": 0.05},
    "pair": {"two_way": 0.05},
    "block": {"two_way": 0.03},
}
# Of the level, among the parts of a user's network's derivative. A pair's "line" is its product,
# and its "hyperbola" the curved products.
USERS_SHARES = {
    "association": {
        "line": 0.58,
        "hyperbola": 0.15,
        "other_curves": 0.05,
        "products": 0.11,
        "two_way": 0.08,
        "three_way": 0.03,
    },
    "nonlinearity": {"hyperbola": 0.9, "other_curves": 0.1},
    "interaction": {"products": 0.7, "two_way": 0.18, "three_way": 0.12},
    "pair": {"line": 0.9, "hyperbola": 0.06, "two_way": 0.04},
}
# The roots at which the resamples' upper tails are closest to a normal's. The first two are nearly
# chi-square, whose cube root is Wilson and Hilferty's; what hidden units learn has longer tails.
POWERS = {"line": 1 / 3, "hyperbola": 1 / 3, "other_curves": 0.2}
POWERS |= dict.fromkeys(("products", "two_way", "three_way"), 0.25)
# Resamples that put the statistics on one scale. They are not counted, so the combined statistic
# is the same function of the data however soon the test stops.
PILOT = 48
DEGENERATE = 1e-9  # a statistic of the standardised target that varies less than this is left out


@dataclass(frozen=True)
class Combination:
    """Minus the log of the weighted harmonic mean of rough p-values.

    A root of each statistic is taken to be normal. The p-values need be no better than that,
    because the result is again referred to its resamples.
    """

    names: tuple[str, ...]
    weights: Array
    means: Array
    deviations: Array

    @classmethod
    def of(cls, blocks: Iterable[Statistics], shares: dict[str, float]) -> "Combination":
        """From the last `PILOT` replicates of these blocks."""
        first, *rest = blocks
        pilot = {n: np.concatenate([first[n], *(b[n] for b in rest)])[-PILOT:] for n in first}
        finite = _finite(pilot)
        names = tuple(
            name
            for name in shares
            if name in pilot and finite.any() and pilot[name][finite].std() > DEGENERATE
        )
        roots = [pilot[name][finite] ** POWERS[name] for name in names]
        weights = np.array([shares[name] for name in names])
        means, deviations = (np.array([f(root) for root in roots]) for f in (np.mean, np.std))
        return cls(names, weights / weights.sum(), means, deviations)

    def __call__(self, statistics: Statistics) -> Array:
        """NaN for a replicate whose network diverged; 0 if no statistic varies."""
        finite = _finite(statistics)
        combined = np.where(finite, 0.0, np.nan)
        if self.names:
            roots = np.column_stack([statistics[n][finite] ** POWERS[n] for n in self.names])
            log_pvalues = special.log_ndtr((self.means - roots) / self.deviations)
            combined[finite] = np.logaddexp.reduce(np.log(self.weights) - log_pvalues, axis=1)
        return combined


def _finite(statistics: Statistics) -> Array:
    return np.isfinite(list(statistics.values())).all(axis=0)
