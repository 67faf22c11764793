"""An effect's interval: the values that the score test of its line does not reject.

Unlike Wald's, it stays sound for a group with few events or none.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._null.noise.moments import TINY, Moments

SCORES = np.linspace(0, 5, 21)  # normal scores, at which the limits are kept
STEP = 0.5  # of the search, in standard errors
LONGEST_STEP, FARTHEST = 0.7, 15.0  # on a link that is not the identity; a limit past that is none
MOST_STEPS = 150
# With fewer degrees of freedom, or more skewness, a sandwich alone is not to be trusted.
FEW, SKEWED = 30, 0.15
HALL = 0.75  # moves a 95% limit as far as the Edgeworth expansion of a t statistic does


@dataclass(frozen=True)
class Contrast:
    """It compares these `rows`. As its coefficient grows by 1, the fit `eta` grows by `direction`,
    and the gap between a typical two of them by `reach`."""

    eta: Array
    direction: Array
    rows: Array
    reach: float
    estimate: float
    moments: Moments

    @cached_property
    def weights(self) -> Array:
        return self.moments.response.weights(self.eta)

    @cached_property
    def information(self) -> float:
        return max(self.moments.response.information(self.direction, self.eta), TINY)

    @cached_property
    def loadings(self) -> Array:
        """Of the independent noise, on the score."""
        return self.moments.carriers.back(self.direction[None])[0]

    @cached_property
    def df(self) -> float:
        return self.moments.degrees_of_freedom(self.loadings, self.weights)

    @cached_property
    def sandwich(self) -> float:
        return self.moments.sandwich(self.loadings[None]).item()

    @cached_property
    def pooled(self) -> float:
        return self.moments.pooled(self.loadings[None], self.weights).item()

    @cached_property
    def skewness(self) -> float:
        return self.moments.third(self.loadings, self.eta) / max(self.pooled**1.5, TINY)

    @cached_property
    def is_sparse(self) -> bool:
        """Strata and blocks of time are few by design, and the pooled variance knows neither."""
        units, few = self.moments.units, float(FEW)
        if units.strata is not None or units.timeline:
            few = min(few, units.count * units.free_share / 5)
        return self.df < few or abs(self.skewness) > SKEWED


def interval(contrast: Contrast) -> tuple[float, Array]:
    """The standard error; and ``(2, SCORES)``, the lower and upper limits less the estimate."""
    variance = contrast.pooled if contrast.moments.are_known else contrast.sandwich
    if contrast.is_sparse:
        variance = max(variance, contrast.pooled)
    if not (se := float(np.sqrt(variance) / contrast.information)):
        return 0.0, np.zeros((2, len(SCORES)))
    return se, np.array([side * _distances(contrast, side, se) for side in (-1, 1)])


def limits_at(limits: Array, level: float) -> tuple[float, float]:
    """Past the last score they go on in a straight line."""
    place = special.ndtri((1 + level) / 2) / SCORES[1]
    at = min(int(place), len(SCORES) - 2)
    near, far = limits[:, at], limits[:, at + 1]
    with np.errstate(invalid="ignore"):
        lower, upper = np.where(np.isinf(far), far, near + (place - at) * (far - near))
    return float(lower), float(upper)


def _distances(contrast: Contrast, side: int, se: float) -> Array:
    """Walk away from the estimate until the test rejects at every level. It may never do so."""
    response, rows = contrast.moments.response, contrast.rows
    eta, distances, scores, step = contrast.eta, [0.0], [0.0], STEP * se
    reach, is_linear = contrast.reach, response.family.is_least_squares
    n_recentrings = 0 if response.is_profiled and rows.all() else 2
    while scores[-1] < SCORES[-1] and len(scores) < MOST_STEPS:
        if not is_linear:
            step = min(step, LONGEST_STEP / reach)
            if (distances[-1] - max(0, -side * contrast.estimate)) * reach > FARTHEST:
                break
        eta = eta + side * step * contrast.direction
        for _ in range(n_recentrings):  # the compared rows keep their total
            weights = response.weights(eta)
            eta = eta + rows * np.clip(response.scores(eta) @ rows / (weights @ rows), -1, 1)
        distances.append(distances[-1] + step)
        scores.append(max(scores[-1] + 1e-9, _score(contrast, eta, side)))
        step *= np.clip(STEP / (scores[-1] - scores[-2]), 0.5, 1.5)
    return np.interp(SCORES, scores, distances, right=np.inf)


def _score(contrast: Contrast, eta: Array, side: int) -> float:
    """The evidence against the coefficient that gives `eta`, as a normal score.

    Where few units or skewed ones carry it, the sandwich and the pooled variance must both reject.
    """
    moments, rows = contrast.moments, contrast.rows
    weights = moments.response.weights(eta)
    h = contrast.direction - rows * (contrast.direction * weights @ rows) / (weights @ rows)
    score, found = -side * h @ moments.response.scores(eta), []
    if not moments.are_known:
        variance = contrast.sandwich * moments.response.information(h, eta) / contrast.information
        t = score / max(np.sqrt(variance), TINY**0.25)
        if moments.response.family.is_least_squares and contrast.df < FEW and contrast.is_sparse:
            # A few skewed rows that lie low also vary little. Other families' weights say so.
            t /= np.sqrt(1 + HALL * max(0, side * contrast.skewness) * abs(t))
        found.append(_as_normal(t, contrast.df))
    if moments.are_known or contrast.is_sparse:
        h = moments.carriers.at(moments.response, eta).back(h[None])[0]
        variance = max(moments.pooled(h[None], weights).item(), TINY**0.5)
        skewness = -side * moments.third(h, eta) / variance**1.5
        z = _with_long_tail(score / np.sqrt(variance), skewness)
        found.append(z if moments.are_known else _as_normal(z, moments.units.count - 1))
    return min(found)


def _as_normal(t: float, df: float) -> float:
    return float(-special.ndtri(max(special.stdtr(df, -t), TINY)))


def _with_long_tail(z: float, skewness: float) -> float:
    """By the saddlepoint of a Poisson count of that skewness. A short tail is taken as normal."""
    if skewness < 1e-3 or z < 0.1:
        return z
    mean = skewness**-2
    count = mean + z / skewness
    log_ratio = np.log1p(z * skewness)
    root = np.sqrt(2 * (count * log_ratio - count + mean))
    return min(z, root + np.log(log_ratio * np.sqrt(count) / root) / root)
