"""A response with its family: all that a fit asks of a linear predictor `eta`."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from ..._base.arrays import Array, ones
from ..._base.messages import Message
from ..families import GAUSSIAN, Family, Training
from ..families.family import COMPLETELY, NEARLY, separation
from ..terms import Term

LEAST_WEIGHT = 1e-10


class Profiling(Protocol):
    """What a baseline hazard, or an ordinal model's thresholds, take up of ``(changes, rows)`` in
    the linear predictor, beyond their mean. With ``W`` the working weights and ``K`` this map, the
    information is ``W (I - K)``."""

    def __call__(self, changes: Array) -> Array: ...


class GroupEffects(ABC):
    """The `Profiling` of fixed or random effects, which may take up nearly all of a change."""

    @abstractmethod
    def __call__(self, changes: Array) -> Array: ...

    @abstractmethod
    def power(self, changes: Array, exponent: float) -> Array:
        """That power of ``I - K``, of them."""

    def adjusted(self, pearson: Array, units: Array) -> tuple[Array, Array | float]:
        """These residuals, adjusted as in CR2 for the effects that several `units` share. And the
        share of each one's variance that a unit's own effects leave."""
        return pearson, 1.0


def whitened(changes: Array, profiling: Profiling | None, exponent: float = 0.5) -> Array:
    """``(changes, rows)`` that can be weighted and compared as if there were no groups."""
    return profiling.power(changes, exponent) if isinstance(profiling, GroupEffects) else changes


def profiled(changes: Array, profiling: Profiling | None) -> Array:
    """``(I - K)`` of them."""
    return changes - profiling(changes) if profiling else changes


@dataclass(frozen=True)
class Response:
    """Values to be modelled: those of the formula's left side, or any others."""

    y: Array
    family: Family
    offset: Array
    name: str = ""
    event: str = ""  # in words, if the values are 1 for an event and else 0
    prior: Array | None = None  # weights, or trials; a row with 0 has no say
    trusted_dispersion: float | None = None  # if the user knows it
    replication: float = 1.0  # rows that count as one, where a model's complexity is chosen

    is_profiled = has_groups = False

    @property
    def has_means(self) -> bool:
        """Whether a fit tells each row's mean."""
        return self.family.is_glm

    @property
    def least_dispersion(self) -> float:
        """Below which a sandwich is put down to chance."""
        return 0.0

    @property
    def n_absorbed(self) -> int:
        """Fixed effects, beside the intercept."""
        return 0

    @property
    def fields(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(Response)}

    @cached_property
    def plain(self) -> "Response":
        """Without any groups."""
        return Response(**self.fields)

    def with_values(self, y: Array, prior: Array | None, replication: float = 1.0) -> "Response":
        """A Gaussian response in the same groups."""
        return Response.gaussian(y, prior, replication)

    @classmethod
    def gaussian(cls, y: Array, prior: Array | None = None, replication: float = 1.0) -> "Response":
        return cls(y, GAUSSIAN, np.zeros(len(y)), prior=prior, replication=replication)

    def oriented(self) -> "Response":
        y, offset = self.family.oriented(self.y, self.offset)
        return replace(self, y=y, offset=offset)

    @property
    def sign(self) -> int:
        """Of this response's linear predictor in that of the `oriented` one."""
        return -1 if self.family.is_turned(self.y) else 1

    @property
    def row_weights(self) -> Array:
        return ones(len(self.y)) if self.prior is None else self.prior

    @cached_property
    def size(self) -> int:
        """The rows that have a say."""
        return int(np.count_nonzero(self.row_weights))

    @property
    def n_informative(self) -> int:
        """The rows in which its information lies."""
        return self.size

    @cached_property
    def knows_variances(self) -> bool:
        """Of its rows, from the mean. A weight may depend on the response, and then it does not."""
        if self.trusted_dispersion:
            return True
        return self.family.knows_variances and bool(np.isin(self.row_weights, (0, 1)).all())

    @property
    def flat(self) -> Array:
        """The linear predictor that gives every row the mean."""
        return self.family.link(np.full(len(self.y), np.average(self.y, weights=self.prior)))

    @property
    def start(self) -> Array:
        return self.family.link(self.family.start(self.y))

    def completed(self, eta: Array) -> Array:
        """With the effects of any groups, as fitted beside it."""
        return eta

    def intercept(self, eta: Array) -> float:
        """That which absorbed groups have taken from a fit."""
        return 0.0

    def whitened(self, changes: Array, eta: Array) -> Array:
        """What any groups leave of them, at this fit."""
        return whitened(changes, self.profiling(eta) if self.has_groups else None)

    def mean(self, eta: Array) -> Array:
        return self.family.mean(self.completed(eta))

    def scores(self, eta: Array) -> Array:
        return self.row_weights * self.family.scores(self.y, self.mean(eta))

    def weights(self, eta: Array) -> Array:
        if self.family.is_least_squares and self.prior is None:
            return self.row_weights
        weights = self.row_weights * self.family.working_weights(self.mean(eta))
        return np.maximum(weights, LEAST_WEIGHT)

    def profiling(self, eta: Array) -> Profiling | None:
        return None

    def information(self, direction: Array, eta: Array) -> float:
        (left,) = profiled(direction[None], self.profiling(eta))
        return float(direction * left @ self.weights(eta))

    def unit_deviances(self, eta: Array) -> Array:
        return self.row_weights * self.family.unit_deviance(self.y, self.mean(eta))

    def deviance(self, eta: Array) -> float:
        return self.unit_deviances(eta).sum()

    @property
    def df(self) -> int:
        """The rows that have a say, less the fixed effects."""
        return self.size - self.n_absorbed

    def yardstick(self, deviance: float) -> float:
        """What a change in this deviance is a share of."""
        return deviance

    def log_ratio(self, deviance: float, other: float) -> float:
        """Of what two fits leave unexplained."""
        return float(np.log(deviance / other))

    def deviance_residuals(self, eta: Array) -> Array:
        return np.sign(self.scores(eta)) * np.sqrt(np.maximum(self.unit_deviances(eta), 0))

    def pearson(self, eta: Array) -> Array:
        return self.scores(eta) / np.sqrt(self.weights(eta))

    def dispersion(self, eta: Array, n_fitted: float) -> float:
        """Pearson's estimate: the variance about this fit, as a multiple of the family's."""
        with np.errstate(all="ignore"):
            return float((self.pearson(eta) ** 2).sum() / max(1, self.df - n_fitted))

    def is_overdispersed(self, dispersion: float) -> bool:
        """Beyond what `glm` assumes, by more than a tenth and four standard errors."""
        may_be = self.family.fixes_dispersion and self.family.has_dispersion
        return may_be and dispersion > 1.1 + 4 * np.sqrt(2 / len(self.y))

    def about_term(self, term: Term) -> list[Message]:
        """Warnings of what this term alone does to a fit."""
        if term.levels:
            return self.family.about_levels(term, self.y)
        how = self.separation(term.values)
        return [separation(term.name, how)] if how else []

    def separation(self, values: Array) -> str:
        """How these numbers separate it, if they do. The best slope in them is then infinite."""
        return how_parted(values, self.family.parted_rows(self.y))

    def training(self, base: Array) -> Training:
        """How networks learn what the ``(copies, rows)`` linear predictors `base` leave."""
        return self._weighted(self.family.training(self.y, np.array([*map(self.completed, base)])))

    def training_from_flat(self, y: Array) -> tuple[Training, Array]:
        """For networks that each learn a row of `y`; and the intercepts to add to them."""
        training, intercepts = self.family.training_from_flat(y, self.offset)
        return self._weighted(training), intercepts

    def _weighted(self, training: Training) -> Training:
        if self.prior is None:
            return training
        return training._replace(weights=self.prior / self.prior.mean())

    def predicted(self, eta: Array, fitted: Array) -> Array:
        """On the response's scale, at new rows. `fitted` is `eta` at the fitted ones."""
        return self.family.mean(eta)


@dataclass(frozen=True)
class Profiled(Response):
    """It has parameters of its own, which are fitted anew for each `eta` and take the intercept."""

    is_profiled = True

    @property
    def flat(self) -> Array:
        return np.zeros(len(self.y))

    @property
    def start(self) -> Array:
        return self.offset

    def training_from_flat(self, y: Array) -> tuple[Training, Array]:
        return self.training(np.tile(self.offset, (len(y), 1))), np.zeros((len(y), 1))


def how_parted(values: Array, cuts: Iterable[tuple[Array, Array]]) -> str:
    """Whether at every cut the one set of rows lies below the other, or at every cut above it."""
    gaps = []
    for one, other in cuts:
        low, high = values[one], values[other]
        gaps.append((high.min() - low.max(), low.min() - high.max()))
        if np.min(gaps, axis=0).max() < 0:
            return ""
    return "" if not gaps else COMPLETELY if np.min(gaps, axis=0).max() > 0 else NEARLY
