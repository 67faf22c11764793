"""A random sign for each cluster or row, which keeps its variance and any dependence within it."""

from .coins import ByUnit, Coins, Part
from .law import Residuals


def law(residuals: Residuals) -> Coins:
    return Coins((ByUnit.signs(residuals.sized, residuals.units),), are_signs=True)


def with_outlying(residuals: Residuals, *parts: Part) -> Coins:
    """`parts` leave out the outlying rows. Nothing tells how likely those are: they get signs."""
    if not residuals.is_outlying.any():
        return Coins(parts)
    return Coins((*parts, ByUnit.signs(residuals.sized * residuals.is_outlying, residuals.units)))
