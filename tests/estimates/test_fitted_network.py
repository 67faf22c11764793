"""Slopes, predictions and derivatives."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import fitted, normals

import nnhyptest as nh


@pytest.fixture
def data():
    return normals()


def test_slopes_are_lms_where_lm_is_right(data):
    linear = data.assign(b=data.a + data.b, two=data.g < "r")
    linear["y"] = 2 * linear.a - 0.5 * linear.b + linear.two + data.noise
    ours = fitted("y ~ a + b + two", linear).slopes().set_index("term")
    lm = smf.ols("y ~ a + b + two", linear).fit(cov_type="HC3")
    names = ["a", "b", "two[T.True]"]
    assert (abs(ours.slope - lm.params[names].to_numpy()) < 0.5 * ours.se).all()
    np.testing.assert_allclose(ours.se, lm.bse[names], rtol=0.1)
    # Student's t, on Bell and McCaffrey's degrees of freedom: from a third of lm's to all.
    assert ((ours.upper - ours.slope) / ours.se).between(1.965, 1.979).all()


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.slow
def test_many_terms_for_the_rows_shrink_neither_slopes_nor_their_errors(family):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(120, 24))).add_prefix("x")
    data["y"] = (data.x0 + data.x1 + rng.normal(size=120) > 0).astype(float)
    terms = data.columns[:-1]
    formula = "y ~ " + " + ".join(f"lin({term})" for term in terms)
    ours = fitted(formula, data, family=family).slopes()
    lm = smf.ols("y ~ " + " + ".join(terms), data).fit(cov_type="HC3")
    assert ours.slope[:2].sum() == pytest.approx(lm.params[["x0", "x1"]].sum(), rel=0.12)
    assert np.mean(ours.se / lm.bse[terms].to_numpy()) == pytest.approx(1, abs=0.12)


def test_a_slope_is_right_where_lm_is_wrong():
    data = nh.simulate("association/product_of_others", rng=1)
    fit = fitted("y ~ .", data)
    slope = fit.slopes(level=0.999).iloc[0]
    assert slope.lower < 0 < slope.upper < smf.ols("y ~ x1 + x2 + x3", data).fit().params.x1


@pytest.mark.parametrize("network", [None, nh.MLP(hidden=(6, 4), epochs=20), nh.NAM(epochs=10)])
@pytest.mark.parametrize("scale", ["response", "link"])
def test_derivatives_are_those_of_the_predictions(network, scale, data):
    data = data.assign(a=100 * data.a, y=data.b**2 + data.a + data.noise > 1)
    fit = fitted("y ~ a + b + g", data, family="binomial", network=network)
    found = fit.derivatives(scale=scale)
    for name, step in (("a", 1.0), ("b", 0.01)):
        up, down = (
            fit.predict(data.assign(**{name: data[name] + s}), scale) for s in (step, -step)
        )
        np.testing.assert_allclose(found[name] * step, (up - down) / 2, rtol=0.02, atol=2e-5)
    contrast = fit.predict(data.assign(g="r"), scale) - fit.predict(data.assign(g="p"), scale)
    np.testing.assert_allclose(found["g[r]"], contrast, atol=1e-5)


def test_the_network_learns_curves_among_many_idle_inputs():
    fit = fitted("y ~ .", nh.simulate("paper/nonlinearity", n_inputs=30, rng=2))
    new = nh.simulate("paper/nonlinearity", n=2000, n_inputs=30, rng=3)
    assert (new.y - fit.predict(new)).var() < 0.4 * new.y.var()  # a line leaves 0.6
