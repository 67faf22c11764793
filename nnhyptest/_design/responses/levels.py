"""Responses whose `y` is the position of a level: in order, or without any."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit, logit

from ..._base.arrays import Array
from ..families import BINOMIAL, Training
from .response import LEAST_WEIGHT, Profiled, Response, how_parted

MOST_STEPS, CLOSE = 30, 1e-6
BOUND = 25.0  # of the log-odds from their median
ALL_PAIRS = 4  # with more levels, each is tested against the commonest alone


@dataclass(frozen=True)
class Thresholds:
    """A `Profiling`. `shared` is ``(rows, thresholds)``, the information on both one and `eta`."""

    shared: Array
    inverse: Array  # of the thresholds' own information

    def __call__(self, changes: Array) -> Array:
        weights = np.maximum(self.shared.sum(axis=1), LEAST_WEIGHT)
        changes = changes - (changes @ weights / weights.sum())[:, None]
        return changes @ self.shared @ self.inverse @ self.shared.T / weights


@dataclass(frozen=True)
class Ordered(Profiled):
    """Proportional odds: the log-odds of being at most a level are its threshold less `eta`."""

    levels: tuple[str, ...] = field(kw_only=True)

    def _around(self, thresholds: Array, eta: Array) -> tuple[Array, Array]:
        """The chances of being below each row's level, and of being at most there."""
        ends, codes = np.r_[-np.inf, thresholds, np.inf], self.y.astype(np.intp)
        return expit(ends[codes] - eta), expit(ends[codes + 1] - eta)

    def thresholds(self, eta: Array) -> Array:
        """By Newton's method. The likelihood is concave in them."""
        codes, weights, count = self.y.astype(np.intp), self.row_weights, len(self.levels)

        def sums(values: Array) -> Array:
            return np.bincount(codes, weights * values, count)

        shares = np.cumsum(sums(1.0 + 0 * weights))
        found = logit(shares[:-1] / shares[-1]) * np.sqrt(1 + 0.3 * eta.var()) + eta.mean()
        for _ in range(MOST_STEPS):
            below, upto = self._around(found, eta)
            chances = np.maximum(upto - below, 1e-14)
            low, high = below * (1 - below) / chances, upto * (1 - upto) / chances
            score = sums(high)[:-1] - sums(low)[1:]
            own = sums(high * (high + 2 * upto - 1))[:-1] + sums(low * (low + 1 - 2 * below))[1:]
            step = np.linalg.solve(_tridiagonal(own + 1e-9, -sums(low * high)[1:-1]), score)
            closing = np.max(-np.diff(step) / np.diff(found), initial=0)
            found = found + step / max(1, abs(step).max() / 2, closing / 0.8)
            if not abs(step).max() > CLOSE:
                break
        return found

    def _bounded(self, eta: Array) -> Array:
        middle = np.median(eta)
        return eta.clip(middle - BOUND, middle + BOUND)

    def _fitted(self, eta: Array) -> tuple[Array, Array]:
        eta = self._bounded(eta)
        return self._around(self.thresholds(eta), eta)

    def predicted(self, eta: Array, fitted: Array) -> Array:
        """``(rows, levels)``: their probabilities."""
        upto = expit(self.thresholds(self._bounded(fitted)) - eta[:, None])
        return np.diff(upto, axis=1, prepend=0, append=1)

    def scores(self, eta: Array) -> Array:
        return self.row_weights * (np.add(*self._fitted(eta)) - 1)

    def profiling(self, eta: Array) -> Thresholds:
        chances = np.maximum(self.predicted(self._bounded(eta), eta), 1e-14)
        upto = chances.cumsum(axis=1)[:, :-1].clip(max=1)
        slopes, weights = upto * (1 - upto), self.row_weights
        before, after = chances[:, :-1], chances[:, 1:]
        own = weights @ (slopes**2 * (1 / before + 1 / after))
        beside = weights @ (slopes[:, 1:] * slopes[:, :-1] / after[:, :-1])
        inverse = np.linalg.inv(_tridiagonal(own + 1e-9, -beside))
        return Thresholds(weights[:, None] * slopes * (before + after), inverse)

    def weights(self, eta: Array) -> Array:
        return np.maximum(self.profiling(eta).shared.sum(axis=1), LEAST_WEIGHT)

    def unit_deviances(self, eta: Array) -> Array:
        below, upto = self._fitted(eta)
        return -2 * self.row_weights * np.log(np.maximum(upto - below, 1e-14))

    def training(self, base: Array) -> Training:
        """Least squares on the working residuals."""
        scores, weights = (np.array([f(eta) for eta in base]) for f in (self.scores, self.weights))
        scale = float(weights.mean() ** -0.5)
        return Training("squared", scores / weights / scale, 0.0, scale, weights / weights.mean())


def _tridiagonal(own: Array, beside: Array) -> Array:
    return np.diag(own) + np.diag(beside, 1) + np.diag(beside, -1)


@dataclass(frozen=True)
class Categories(Response):
    """Among the rows of any two levels, a multinomial logit is a binary one (Begg and Gray, 1984).

    So this is never fitted itself.
    """

    levels: tuple[str, ...] = field(kw_only=True)

    def between(self, first: int, second: int) -> Response:
        prior = self.row_weights * np.isin(self.y, (first, second))
        event = f"{self.name} = {self.levels[second]}"
        return Response(1.0 * (self.y == second), BINOMIAL, self.offset, self.name, event, prior)

    def separation(self, values: Array) -> str:
        """Of any outcome from the first, against which its estimates are."""
        cuts = ((self.y == 0, self.y == level) for level in range(1, len(self.levels)))
        return "in some outcomes" * any(how_parted(values, [cut]) for cut in cuts)

    @property
    def tested_pairs(self) -> list[tuple[int, int]]:
        count, commonest = len(self.levels), int(np.bincount(self.y.astype(int)).argmax())
        pairs = [(a, b) for a in range(count) for b in range(a + 1, count)]
        return [pair for pair in pairs if count <= ALL_PAIRS or commonest in pair]
