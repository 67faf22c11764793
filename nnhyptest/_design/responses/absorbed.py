"""Fixed effects of any number of levels. They are fitted anew for each `eta`, and get no column."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import scipy
from scipy import linalg, sparse

from ..._base.arrays import Array, indicators
from ..families import GAUSSIAN
from .response import GroupEffects, Profiled, Response

MOST_DENSE = 1_000  # levels beside the largest factor's; more are solved by conjugate gradients
RIDGE = 1e-10  # of a level's weight, since the factors share an intercept
MOST_STEPS, LONGEST_STEP, SETTLED = 50, 3.0, 1e-9
RECENT = 4  # fits that are kept, since each is asked for several things


@dataclass(frozen=True)
class Factors:
    codes: tuple[Array, ...]  # the one with most levels first

    @cached_property
    def largest(self) -> Any:
        return indicators(self.codes[0])

    @cached_property
    def rest(self) -> Any:
        return sparse.vstack([indicators(own) for own in self.codes[1:]], "csr")

    @property
    def n_effects(self) -> int:
        """Beside the intercept."""
        return int(sum(own.max() for own in self.codes))


@dataclass(frozen=True)
class FixedEffects(GroupEffects):
    """The weighted least-squares fit by the factors. The largest is eliminated by its means."""

    factors: Factors
    weights: Array

    def __call__(self, changes: Array) -> Array:
        return self.fitted(changes) - (changes @ self.weights / self.weights.sum())[:, None]

    def power(self, changes: Array, exponent: float) -> Array:
        """A projection is its own root, and leaves what it has left as it is."""
        return changes - self(changes) if exponent > 0 else changes

    def fitted(self, changes: Array) -> Array:
        """Of ``(changes, rows)``, with their mean."""
        means = self._means(changes)
        if len(self.factors.codes) == 1 or not len(changes):
            return means
        rest = self.factors.rest
        more = (rest.T @ self._solved(rest @ ((changes - means) * self.weights).T)).T
        return means + more - self._means(more)

    def _means(self, changes: Array) -> Array:
        sums = (self.factors.largest @ (changes * self.weights).T).T
        return (sums / self._totals).take(self.factors.codes[0], axis=1)

    @cached_property
    def _totals(self) -> Array:
        return np.bincount(self.factors.codes[0], self.weights)

    @cached_property
    def _system(self) -> Any:
        """The other factors' normal equations; or if those are few, their Cholesky factor."""
        weighted = self.factors.rest * self.weights
        shared, own = weighted @ self.factors.largest.T, weighted @ self.factors.rest.T
        gram = own - shared / self._totals @ shared.T + sparse.diags_array(RIDGE * own.diagonal())
        return linalg.cho_factor(gram.toarray()) if gram.shape[0] <= MOST_DENSE else gram.tocsr()

    def _solved(self, sums: Array) -> Array:
        if not sparse.issparse(gram := self._system):
            return linalg.cho_solve(gram, sums, check_finite=False)
        options = {"rtol": 1e-9, "M": sparse.diags_array(1 / (self.factors.rest @ self.weights))}
        return np.transpose([scipy.sparse.linalg.cg(gram, own, **options)[0] for own in sums.T])

    def adjusted(self, pearson: Array, units: Array) -> tuple[Array, Array]:
        root, left = np.sqrt(self.weights), np.ones(len(pearson))
        for codes in self.factors.codes:
            cells = np.unique(codes * (units.max() + 1) + units, return_inverse=True)[1]
            own, whole = (np.bincount(each, self.weights)[each] for each in (cells, codes))
            is_nested = own > (1 - 1e-9) * whole
            inflation = np.where(is_nested, 1, 1 - np.minimum(own / whole, 0.9)) ** -0.5
            means = np.bincount(cells, pearson * root)[cells] / own
            pearson = pearson + (inflation - 1) * root * means
            left *= 1 - is_nested * self.weights / whole
        return pearson, left


@dataclass(frozen=True)
class Absorbed(Profiled):
    factors: Factors = field(kw_only=True)

    has_groups = True

    @property
    def n_absorbed(self) -> int:
        return self.factors.n_effects

    @property
    def knows_variances(self) -> bool:  # type: ignore[override]
        return bool(self.trusted_dispersion)

    def with_values(self, y: Array, prior: Array | None, replication: float = 1.0) -> Response:
        given = y, GAUSSIAN, np.zeros(len(y))
        return Absorbed(*given, prior=prior, replication=replication, factors=self.factors)

    def completed(self, eta: Array) -> Array:
        if self.family.is_least_squares:
            return eta + self._by_prior.fitted((self.y - eta)[None])[0]
        if (found := self._recent.get(key := eta.tobytes())) is None:
            if len(self._recent) >= RECENT:
                self._recent.clear()
            found = self._recent[key] = self._maximised(eta)
        return found

    def profiling(self, eta: Array) -> FixedEffects:
        if self.family.is_least_squares:
            return self._by_prior
        return FixedEffects(self.factors, self.weights(eta))

    def weights(self, eta: Array) -> Array:
        return self._by_prior.weights if self.family.is_least_squares else super().weights(eta)

    def _maximised(self, eta: Array) -> Array:
        """By Fisher's scoring."""
        plain = self.plain
        eta = eta + self._by_prior.fitted((plain.start - eta)[None])[0]
        for _ in range(MOST_STEPS):
            weights = plain.weights(eta)
            (step,) = FixedEffects(self.factors, weights).fitted(
                (plain.scores(eta) / weights)[None]
            )
            eta = eta + step * self._shortening(step)
            if not weights @ step**2 > SETTLED:
                break
        return eta

    def _shortening(self, step: Array) -> Array | float:
        """What is left must still be a sum of the factors' effects."""
        sizes = abs(step) if len(self.factors.codes) == 1 else abs(step).max()
        return 1 / np.maximum(1, sizes / LONGEST_STEP)

    @cached_property
    def _by_prior(self) -> FixedEffects:
        return FixedEffects(self.factors, np.maximum(self.row_weights, 1e-10))

    @cached_property
    def _recent(self) -> dict[bytes, Array]:
        return {}

    def intercept(self, eta: Array) -> float:
        """That gives the rows their total, with all groups alike."""
        if self.family.is_least_squares:
            return float(np.average(self.y - eta, weights=self.prior))
        return float(np.log(self.row_weights @ self.y / (self.row_weights @ np.exp(eta))))
