"""A binary response in independent rows, whose mean fixes its whole law."""

import numpy as np

from .coins import ByRow, Coins
from .law import Residuals, knows_variances


def law(residuals: Residuals) -> Coins | None:
    is_known = knows_variances(residuals.response, residuals.units)
    return Coins((by_row(residuals),)) if is_known else None


def by_row(residuals: Residuals) -> ByRow:
    mean = residuals.response.family.mean(residuals.fitted)
    return ByRow(np.sqrt(mean * (1 - mean)), mean)
