"""Independent rows whose mean fixes their law: a binary response, or a censored time's event.

A coin has a row's variance and skew. For the first that is the Bernoulli law itself, and for the
second, nearly a Poisson's at the row's cumulative hazard.
"""

import numpy as np

from .coins import ByRow, Coins
from .law import Residuals, knows_variances, overfitting

# An event ends its row's follow-up. So the cumulative hazard is least just where events came early
# and a score is large, and the more so the more rows end that way. The event itself has the same
# mean and the opposite fault. It gets this share of the variance, times the share of such rows.
OF_EVENTS = 0.5


def law(residuals: Residuals) -> Coins | None:
    is_known = knows_variances(residuals.response, residuals.units)
    return Coins((by_row(residuals),)) if is_known else None


def by_row(residuals: Residuals) -> ByRow:
    response, fitted = residuals.response, residuals.fitted
    variances, widening = response.weights(fitted), 1.0
    if response.is_profiled:
        share = OF_EVENTS * np.average(response.y, weights=response.row_weights)
        variances = variances + share * response.scores(fitted)
        widening = overfitting(residuals.in_sample, residuals.sized)
    deviations = np.sqrt(variances)
    skewness = response.family.third_cumulants(response.family.mean(fitted)) / deviations
    return ByRow(deviations * widening, (1 - skewness / np.hypot(2, skewness)) / 2)
