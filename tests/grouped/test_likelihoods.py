"""Each profiled likelihood against the same model written out in full."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logsumexp
from scipy.stats import binom

from nnhyptest._design import make_design, read_dataset
from nnhyptest._design.families import FAMILIES
from nnhyptest._design.responses import absorbed


def response_of(formula, data, family="gaussian", **options):
    kind = FAMILIES[family]
    return make_design(read_dataset(formula, data, family=kind, **options), kind).response


@pytest.fixture
def crossed():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            name: rng.integers(count, size=300)
            for name, count in zip("abc", (25, 12, 4), strict=True)
        }
    )
    data[["x", "t"]] = rng.normal(size=(300, 2))
    return data.assign(
        y=rng.poisson(np.exp(1 + 0.3 * data.x + data.a / 25)) + 1, w=rng.uniform(1, 3, 300)
    )


@pytest.mark.parametrize("most_dense", [1_000, 0])
@pytest.mark.parametrize("family", ["gaussian", "poisson", "gamma"])
def test_absorbing_is_fitting_every_level(crossed, family, most_dense, monkeypatch):
    monkeypatch.setattr(absorbed, "MOST_DENSE", most_dense)
    response = response_of("y ~ x | c + a + b", crossed, family, weights="w")
    eta = 0.2 * crossed.x.to_numpy()
    dummies = pd.get_dummies(crossed[[*"abc"]].astype(str), drop_first=True).assign(one=True)
    kinds = {"gaussian": sm.families.Gaussian(), "poisson": sm.families.Poisson()}
    kind = kinds.get(family, sm.families.Gamma(sm.families.links.Log()))
    full = sm.GLM(crossed.y, 1.0 * dummies, kind, offset=eta, var_weights=response.prior)
    np.testing.assert_allclose(response.mean(eta), full.fit(tol=1e-12).mu, rtol=1e-4)


def conditional_logs(eta, y):
    """By every way in which the group's events could have fallen."""
    ways = np.array([*itertools.combinations(range(len(y)), int(y.sum()))])
    logs = eta[ways].sum(axis=1)
    chances = np.bincount(ways.ravel(), np.repeat(np.exp(logs - logsumexp(logs)), ways.shape[1]))
    return eta @ y - logsumexp(logs), chances


@pytest.mark.parametrize("sizes", [(2,), (3,), (2, 3, 7), (4, 18)])
def test_the_conditional_likelihood_is_exact(sizes):
    rng = np.random.default_rng(1)
    groups = np.repeat(np.arange(6 * len(sizes)), np.tile(sizes, 6))
    eta = 1.5 * rng.normal(size=len(groups))
    y = pd.Series(rng.random(len(eta))).groupby(groups).rank(pct=True).to_numpy() > 0.6
    response = response_of("y ~ x | g", pd.DataFrame({"y": y, "x": eta, "g": groups}), "binomial")
    logs, chances = zip(
        *(conditional_logs(eta[groups == g], y[groups == g]) for g in np.unique(groups)),
        strict=True,
    )
    assert response.deviance(eta) == pytest.approx(-2 * sum(logs), rel=1e-5)
    np.testing.assert_allclose(response.mean(eta), np.concatenate(chances), atol=1e-5)
    step = 1e-3 * (direction := rng.normal(size=len(eta)))
    curvature = direction @ (response.scores(eta - step) - response.scores(eta + step)) / 2e-3
    left = response.whitened(direction[None], eta)[0]
    left -= np.average(left, weights=response.weights(eta))
    assert response.information(left, eta) == pytest.approx(
        curvature, rel=0.02 if max(sizes) > 3 else 1e-3
    )


def test_large_groups_and_trials_have_it_too():
    """A row of trials is as many binary rows, and 600 of those need the truncated series."""
    rng = np.random.default_rng(2)
    data = pd.DataFrame({"x": rng.normal(size=18), "g": np.arange(18) // 3, "n": 200})
    data["k"] = rng.binomial(200, expit(data.x))
    response = response_of("cbind(k, n - k) ~ x | g", data)
    first = data[:3]
    a, b = np.meshgrid(np.arange(201), np.arange(201))
    counts = np.array([a, b, first.k.sum() - a - b]).reshape(3, -1)
    chances = binom.pmf(counts, 200, expit(0.5 * first.x.to_numpy())[:, None]).prod(axis=0)
    expected = counts @ chances / chances.sum() / 200
    np.testing.assert_allclose(response.mean(0.5 * data.x.to_numpy())[:3], expected, atol=1e-6)


@pytest.mark.parametrize("random", ["(1 + t | a)", "(t || a)", "(1 | c/a)"])
def test_random_effects_weigh_by_the_inverse_covariance(crossed, random):
    data = crossed.assign(
        c=crossed.a % 6, y=crossed.y + crossed.a % 6 + crossed.t * np.sin(crossed.a)
    )
    response = response_of(f"y ~ x + {random}", data, weights="w")
    table = response.effects.components()
    covariance, start = np.diag(table.variance.iloc[-1] / response.prior), 0
    for term in response.effects.layout.terms:
        own = table[start : (start := start + len(term.names))]
        inner = np.outer(own.sd, own.sd) * np.where(np.eye(len(own)), 1, own.correlation.iloc[-1])
        covariance += term.columns @ inner @ term.columns.T * (term.codes[:, None] == term.codes)
    eta = data.x.to_numpy()
    expected = np.linalg.solve(covariance, data.y - eta) * table.variance.iloc[-1]
    np.testing.assert_allclose(response.scores(eta), expected, atol=1e-8)
    assert response.deviance(eta) == pytest.approx(expected @ (data.y - eta))
