"""The scores and the information of censored times and of ordered levels, against R's."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from support import fitted, in_r, normals

from nnhyptest._additive.reml import fit_additive
from nnhyptest._base.columns import Columns


@pytest.fixture(scope="module")
def data():
    data, rng = normals(), np.random.default_rng(1)
    time = np.ceil(4 * rng.exponential(np.exp(-data.a - data.b / 2)))  # heavily tied
    start = np.floor(time * rng.random(400) * (data.c > 0))
    level = np.digitize(2 * data.a + rng.logistic(size=400), [-2, 0, 3])
    return data.assign(
        time=time, start=start, event=1 * (data.d < 0.8), w=np.exp(data.c / 2), y=level
    )


def lines(formula, data, **options):
    """The coefficients of a and b, their errors, and the deviance."""
    response = fitted(formula, data, **options)._analysis.design.response
    free = np.zeros(3)
    fit = fit_additive(Columns.of(np.c_[np.ones(400), data.a, data.b]), free, free, response)
    return fit.coefficients[1:], np.sqrt(np.diag(fit.inverse))[1:], response.deviance(fit.eta)


@pytest.mark.parametrize(
    "formula",
    [
        "Surv(time, event) ~ a + b",
        "Surv(time, event) ~ a + b + strata(g) + offset(c)",
        "Surv(start, time, event) ~ a + b + strata(g, c > 0)",
    ],
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_efrons_partial_likelihood(r, data, formula, weights):
    data = data.assign(w=data.w / data.w.mean() if weights else 1.0)
    fit = in_r(r, f"library(survival); coxph({formula}, d, weights = w, robust = FALSE)", data)
    coefficients, errors, deviance = lines(formula, data, weights=weights)
    np.testing.assert_allclose(coefficients, r["coef"](fit), atol=2e-3)
    np.testing.assert_allclose(errors, np.sqrt(np.diag(r["vcov"](fit))), rtol=2e-3)
    assert deviance == pytest.approx(-2 * r["logLik"](fit)[0], abs=0.01)


def test_proportional_odds(r, data):
    fit = in_r(r, "MASS::polr(factor(y) ~ a + b, d, Hess = TRUE)", data)
    coefficients, errors, deviance = lines("y ~ a + b", data, family="ordinal")
    np.testing.assert_allclose(coefficients, r["coef"](fit), atol=5e-3)
    # polr has the observed information, and we the expected.
    np.testing.assert_allclose(errors, np.sqrt(np.diag(r["vcov"](fit)))[:2], rtol=0.02)
    assert deviance == pytest.approx(r["deviance"](fit)[0], abs=0.01)


@pytest.mark.slow
def test_a_hundred_thousand_times_take_no_matrix_of_rows_by_events():
    """That would be 40 GB."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"a": rng.normal(size=100_000), "event": rng.random(100_000) < 0.5})
    fit = fitted("Surv(time, event) ~ lin(a)", data.assign(time=rng.exponential(np.exp(-data.a))))
    tracemalloc.start()
    estimate, peak = fit.effects().estimate[0], tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert estimate == pytest.approx(1, abs=0.03) and peak < 200e6
