"""The few units on which a term may rest, as a rare exposure does.

They must have no say in what their own noise is judged against. If they happen to lie high, they
lift the null model and so shrink their own residuals, and they make all the noise look skewed.
Either would pass their variance off as an effect.
"""

import numpy as np

from ..._base.arrays import Array
from .units import Units

# Each has this many times an even share of a line's squares, and together they have this share.
# In a normal term such units have 0.39, and in an indicator they are a level of under a quarter.
TIMES_EVEN, TOGETHER = 3.0, 0.6
MOST = 0.25  # of the units; among many rare levels, the rarest are taken


def carrying(lines: Array, units: Units) -> Array:
    """Whether each row's unit is among the few that carry one of the centred ``(lines, rows)``."""
    squares = units.totals(lines**2)
    are_large = squares > TIMES_EVEN * squares.mean(axis=1, keepdims=True)
    are_enough = (squares * are_large).sum(axis=1) > TOGETHER * squares.sum(axis=1)
    found = np.zeros(units.count, bool)
    for is_large in sorted(are_large[are_enough], key=np.count_nonzero):
        if (found | is_large).mean() <= MOST:
            found |= is_large
    return found[units.of_rows]


def effective_count(parts: Array) -> float:
    """Kish's: the number of equal parts that would be as concentrated."""
    return float(1 / ((parts / parts.sum()) ** 2).sum()) if parts.any() else np.inf
