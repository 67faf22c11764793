"""A binary response in independent rows, whose mean fixes its whole law."""

import numpy as np

from .coins import ByRow, Coins
from .law import Residuals


def law(residuals: Residuals) -> Coins | None:
    if residuals.units.are_clusters or residuals.response.family.has_dispersion:
        return None
    return Coins((by_row(residuals),))


def by_row(residuals: Residuals) -> ByRow:
    mean = residuals.response.family.mean(residuals.fitted)
    return ByRow(np.sqrt(mean * (1 - mean)), mean)
