"""Factors, groups, slopes, predictions and diagnostics."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import fitted

import nnhyptest as nh


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 5)), columns=["a", "b", "c", "d", "noise"])
    return frame.assign(g=rng.choice(list("pqrs"), 400))


def pvalue(fit, hypothesis, terms):
    return fit.test(hypothesis, terms=terms, n_resamples=199).table.pvalue.item()


def test_a_factor_is_tested_over_all_its_levels(data):
    """A null's p-value is under 0.01 one time in 200."""
    shifted = fitted("y ~ a + g", data.assign(y=data.a + (data.g == "r") + data.noise))
    assert pvalue(shifted, "association", "g") == 0.005
    assert pvalue(shifted, "interaction", "g") > 0.005
    tilted = fitted("y ~ a + g", data.assign(y=data.a * (data.g == "r") * 2 + data.noise))
    assert pvalue(tilted, "interaction", "g") == pvalue(tilted, "interaction", "a") == 0.005


def test_a_group_shows_what_its_twins_hide_from_each_other(data):
    twins = data.assign(b=data.a + 0.02 * data.b, y=0.5 * data.a + data.noise)
    fit = fitted("y ~ a + b + c", twins)
    with pytest.warns(nh.NNHypTestWarning, match="'a' is nearly determined.*test them jointly"):
        assert pvalue(fit, "association", "a") > 0.005
    assert pvalue(fit, "association", {"twins": ["a", "b"]}) == 0.005


def test_an_offset_is_no_effect(data):
    """The median of nine null p-values is 0.1 or less one time in 1,000."""
    time, rng = np.exp(data.a), np.random.default_rng(1)
    draws = [data.assign(t=time, y=rng.poisson(3 * time)) for _ in range(9)]
    fits = (fitted("y ~ a + b + offset(log(t))", counts, family="poisson") for counts in draws)
    assert np.median([pvalue(fit, "association", "a") for fit in fits]) > 0.1
    assert pvalue(fitted("y ~ a + b", draws[0], family="poisson"), "association", "a") == 0.005


def test_slopes_are_lms_where_lm_is_right(data):
    linear = data.assign(b=data.a + data.b, two=data.g < "r")
    linear["y"] = 2 * linear.a - 0.5 * linear.b + linear.two + data.noise
    ours = fitted("y ~ a + b + two", linear).slopes().set_index("term")
    lm = smf.ols("y ~ a + b + two", linear).fit(cov_type="HC3")
    names = ["a", "b", "two[T.True]"]
    assert (abs(ours.slope - lm.params[names].to_numpy()) < 0.5 * ours.se).all()
    np.testing.assert_allclose(ours.se, lm.bse[names], rtol=0.1)
    np.testing.assert_allclose(ours.upper - ours.slope, 1.966 * ours.se, rtol=1e-3)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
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


def test_tuning_takes_the_candidate_that_learns(data):
    curved = data.assign(y=data.a**2 + 0.3 * data.noise)
    network = nh.MLP(hidden=[1, 20], learning_rate=[1e-6, 0.2, 1e9], l2=[1.0, 1e-5])
    chosen = fitted("y ~ a + b", curved, network=network)._analysis.chosen
    assert (chosen.hidden, chosen.learning_rate, chosen.l2) == ((20,), 0.2, 1e-5)


def test_a_network_that_fits_badly_is_warned_of(data):
    fit = fitted("y ~ a", data.assign(y=data.a**2 + data.noise), network=nh.MLP(epochs=1))
    with pytest.warns(nh.NNHypTestWarning, match="fits badly.*Train it longer"):
        assert "fits badly" in str(fit.test(n_resamples=39).summary())


def warns_of_order(fit):
    return "Neighbouring rows" in str(fit.test("association", terms="x1", n_resamples=19).summary())


def test_repeated_measures_are_warned_of_until_they_are_named():
    data = nh.simulate("association/clustered", rng=1)
    assert warns_of_order(fitted("y ~ . - cluster", data))
    assert not warns_of_order(fitted("y ~ .", data, cluster="cluster"))


@pytest.mark.parametrize("by", ["x1", "x2", "y"])
def test_independent_rows_may_be_sorted(by):
    data = nh.simulate("nonlinearity/steep", rng=1).sort_values(by)
    assert not warns_of_order(fitted("y ~ lin(x1) + lin(x2) + x3", data))


def test_the_network_learns_curves_among_many_idle_inputs():
    fit = fitted("y ~ .", nh.simulate("paper/nonlinearity", n_inputs=30, rng=2))
    new = nh.simulate("paper/nonlinearity", n=2000, n_inputs=30, rng=3)
    assert (new.y - fit.predict(new)).var() < 0.4 * new.y.var()  # a line leaves 0.6
