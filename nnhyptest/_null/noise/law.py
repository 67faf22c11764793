"""What a law of the noise is made from, and what it gives to a test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ..._base.arrays import Array
from ..._design import Response
from .carried import Carriers
from .units import Units


@dataclass(frozen=True)
class Residuals:
    """What a null model leaves of a `response`: the family's scores, times any precisions."""

    response: Response
    units: Units
    fitted: Array  # on the link scale
    in_sample: Array
    held_out: Array
    weights: Array  # to which the model takes the variances to be proportional
    is_outlying: Array
    is_carrying: Array  # in one of the few units, if any, on which the tested term rests
    leading: Array  # (directions, rows), on which the test mostly rests

    @property
    def sized(self) -> Array:
        return sized(self.in_sample, self.held_out, self.units)


def sized(in_sample: Array, held_out: Array, units: Units) -> Array:
    """In-sample residuals are too small for the noise, and held-out ones too large."""
    if units.are_clusters:  # a cluster's pattern must be kept too
        return (in_sample + held_out) / 2
    return np.copysign(np.sqrt(abs(in_sample * held_out)), in_sample)


def overfitting(in_sample: Array, sized: Array) -> float:
    """A partial likelihood's information falls short of a score's variance, the more so the more
    of the events its fit has used up. This factor makes up for that on a variance. A test, whose
    null has many more directions to go wrong in, puts it on the deviation."""
    ratio = sized @ sized / max(in_sample @ in_sample, np.finfo(float).tiny)
    return float(np.clip(ratio, 1, 1.5))


def knows_variances(response: Response, units: Units) -> bool:
    """From the mean. Otherwise only a unit's own residual tells of its variance."""
    return response.knows_variances and not units.are_clusters and units.strata is None


class Tails(Protocol):
    """What a saddlepoint needs of some scores."""

    def largest(self) -> Array:
        """The most that each can be."""

    def generating(self, t: Array, some: Array) -> Array:
        """``(3, some)``: their cumulant generating functions at `t`, and two derivatives."""


class Cumulants(Protocol):
    """Of the scores ``directions @ residuals``, which have a mean of 0."""

    @property
    def variances(self) -> Array: ...

    @property
    def rival(self) -> "Cumulants | None":
        """Under another law, which must agree before a p-value goes far into the tail."""

    def covariance(self) -> Array: ...

    def degrees_of_freedom(self) -> Array | None:
        """Of each score, if its tail is that of Student's t."""

    def reaching(self, scores: Array) -> "Cumulants":
        """For the tail of each of the data's own `scores`, one at a time."""

    def of(self, combinations: Array) -> "Cumulants":
        """Of the scores ``combinations @ scores``."""

    def scaled(self, which: Array, factors: Array) -> Tails:
        """Of ``factors * scores[which]``."""


class Law(Protocol):
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """``(count, rows)``: residuals as the null could have given them."""

    def cumulants(self, directions: Array) -> Cumulants:
        """`directions` is ``(directions, rows)``."""


LawMaker = Callable[[Residuals], Law | None]  # `None` if the law does not suit them


@dataclass(frozen=True)
class Carried:
    law: Law
    carriers: Carriers

    def draw(self, rng: np.random.Generator, count: int) -> Array:
        return self.carriers.forward(self.law.draw(rng, count))

    def cumulants(self, directions: Array) -> Cumulants:
        return self.law.cumulants(self.carriers.back(directions))


def choose_law(makers: Iterable[LawMaker], residuals: Residuals) -> Law:
    carriers = Carriers.of(residuals.response, residuals.units, residuals.fitted, residuals.sized)
    noise = replace(
        residuals,
        in_sample=carriers.noise(residuals.in_sample),
        held_out=carriers.noise(residuals.held_out),
        leading=carriers.back(residuals.leading),
    )
    law = next(law for make in makers if (law := make(noise)) is not None)
    return Carried(law, carriers) if carriers.each else law
