"""What a law of the noise is made from, and what it gives to a test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..._base.arrays import Array
from ..._design import Response
from .units import Units


@dataclass(frozen=True)
class Residuals:
    """What a null model leaves of a `response`, as the family's scores."""

    response: Response
    units: Units
    fitted: Array  # on the link scale
    in_sample: Array
    held_out: Array


class Law(Protocol):
    def draw(self, rng: np.random.Generator, count: int) -> Array:
        """``(count, rows)``: residuals as the null could have given them."""


LawMaker = Callable[[Residuals], Law | None]  # `None` if the law does not suit them


def choose_law(makers: Iterable[LawMaker], residuals: Residuals) -> Law:
    return next(law for make in makers if (law := make(residuals)) is not None)
