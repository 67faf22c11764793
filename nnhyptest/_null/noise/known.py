"""Independent rows whose mean fixes their law: a binary response, or a censored time's event.

A coin has a row's variance and skew. For the first that is the Bernoulli law itself, and for the
second, nearly a Poisson's at the row's cumulative hazard.
"""

import numpy as np

from .coins import ByRow, Coins
from .law import Residuals, knows_variances, overfitting


def law(residuals: Residuals) -> Coins | None:
    if not knows_variances(residuals.response, residuals.units):
        return None
    rows = by_row(residuals)
    is_exact = not residuals.response.is_profiled
    return Coins((rows,), None if is_exact else residuals.sized / rows.deviations)


def by_row(residuals: Residuals) -> ByRow:
    family, fitted = residuals.response.family, residuals.fitted
    deviations = np.sqrt(residuals.response.weights(fitted))
    skewness = family.third_cumulants(family.mean(fitted)) / deviations
    if residuals.response.is_profiled:
        deviations = deviations * overfitting(residuals.in_sample, residuals.sized)
    return ByRow(deviations, (1 - skewness / np.hypot(2, skewness)) / 2)
