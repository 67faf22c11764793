"""Positive amounts, with a log link."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import optimize
from support import assert_same_tests, fitted, quick, small, views

import nnhyptest as nh
from nnhyptest._cli import main

FORMULA = "y ~ a + b + g"


def amounts(shape=3, n=120):
    """The log mean has a line in a, a square in b, and a step at g."""
    data, rng = small(n), np.random.default_rng(1)
    mean = np.exp(1 + 0.5 * data.a + 0.4 * data.b**2 + 0.3 * (data.g == "top"))
    return data.assign(y=rng.gamma(shape, mean / shape))


DATA = amounts()


@pytest.mark.parametrize(
    ("y", "words"),
    [
        (DATA.y.mask(DATA.index < 2, 0), "is 0 or less in 2 rows.*family='poisson'"),
        (DATA.y.mask(DATA.index < 1, -3), "is 0 or less in 1 row\\."),
        (DATA.g, "holds 'low', 'mid' and 'top'"),
        (np.where(DATA.a > 0, "yes", "no"), "holds 'no' and 'yes'.*family='binomial'"),
    ],
    ids=["zero", "negative", "text", "two labels"],
)
def test_what_is_no_positive_number_is_refused(y, words):
    with pytest.raises(nh.NNHypTestError, match=f"needs positive numbers.*'y' {words}"):
        fitted("y ~ a + b", DATA.assign(y=y), family="gamma")


# A large shape is a small spread, for which the networks train on another loss.
@pytest.mark.parametrize("shape", [3, 200])
@pytest.mark.parametrize("unit", [1e-15, 1e15])
@pytest.mark.slow
def test_the_unit_changes_no_pvalue(shape, unit, gam):
    data = amounts(shape)
    options = {"family": "gamma", "gam": gam}
    one, other = (quick(FORMULA, data.assign(y=data.y * u), **options) for u in (1, unit))
    assert_same_tests(one, other)
    np.testing.assert_allclose(other.fit.compare().pvalue, one.fit.compare().pvalue, 0.01, 1e-9)
    np.testing.assert_allclose(other.fit.predict() / unit, one.fit.predict(), rtol=1e-3)
    np.testing.assert_allclose(other.fit.slopes().slope / unit, one.fit.slopes().slope, rtol=1e-3)


@pytest.mark.parametrize("shape", [3, 200])
@pytest.mark.parametrize("method", ["wild", "permutation"])
def test_a_curve_is_one_of_the_log_mean(shape, method):
    """The mean itself curves in a. With little noise, five far rows carry b's sandwich."""
    network = nh.MLP(hidden=10, epochs=60) if method == "permutation" else None
    fit = fitted(FORMULA, amounts(shape, 300), family="gamma", network=network)
    a, b = fit.test("nonlinearity", method=method, n_resamples=99).table.pvalue
    assert b < 0.05 < a


def test_glm_and_gam_equal_r_run_live(r):
    data = DATA.assign(y=DATA.y / np.exp(0.3 * DATA.b**2))  # or else R's glm diverges
    r("function(text) d <<- read.csv(text = text)")(data.to_csv())
    r("m <- glm(y ~ a + b + g, Gamma(link = 'log'), d, control = list(epsilon = 1e-12))")
    table = fitted(FORMULA, data, family="gamma", gam="mgcv").compare()
    glm, gam = (
        table[(table.model == model) & (table.hypothesis == "association")][["statistic", "pvalue"]]
        for model in ("lm", "gam")
    )
    np.testing.assert_allclose(glm[:2], np.array(r("coef(summary(m))"))[1:3, 2:], rtol=1e-3)
    of_factor = r("unlist(anova(update(m, . ~ . - g), m, test = 'F')[2, 5:6])")
    np.testing.assert_allclose(glm.iloc[2], of_factor, rtol=1e-3)
    smooths = "y ~ s(a, bs='cr') + s(b, bs='cr') + g"
    live = r(f"summary(mgcv::gam({smooths}, Gamma(link = 'log'), d, method = 'REML'))$s.table")
    np.testing.assert_allclose(gam.statistic[:2], np.array(live)[:, 2], rtol=0.01)


def test_a_glm_on_which_plain_scoring_diverges_reaches_its_optimum():
    fit = fitted("y ~ lin(a) + lin(b) + g", DATA, family="gamma")
    x = np.column_stack([pd.get_dummies(DATA.g), DATA.a, DATA.b]).astype(float)

    def loss(coefficients):
        return np.mean(DATA.y / np.exp(x @ coefficients) + x @ coefficients)

    best = np.exp(x @ optimize.minimize(loss, np.zeros(5)).x)
    np.testing.assert_allclose(fit.gam_model().fittedvalues, best, rtol=0.02)
    assert fit.compare().pvalue.notna().all()


def test_a_result_is_saved_and_opens_whole(tmp_path):
    result = quick(FORMULA, DATA, family="gamma")
    result.save(tmp_path / "result")
    loaded = nh.load(tmp_path / "result")
    assert views(loaded) == views(result)
    new = small(seed=5)
    pd.testing.assert_series_equal(loaded.fit.predict(new), result.fit.predict(new))
    summary = " ".join(str(loaded.summary()).split())
    assert 'family="gamma"' in summary and "Ratio of means" in summary


def test_the_command_line_gives_the_table_of_python(tmp_path):
    DATA.to_csv(file := tmp_path / "costs.csv", index=False)
    flags = "--family=gamma --seed=1 --resamples=31 --gam=statsmodels --adjust=none --format=csv"
    done = CliRunner().invoke(main, ["test", str(file), FORMULA, *flags.split()])
    table = quick(FORMULA, DATA, family="gamma").table
    assert done.stdout == table.to_csv(index=False, lineterminator="\n"), done.stderr
