"""Quick checks of the default test's level and power. The study is in benchmarks/.

The first are also run with one step of the method taken out, where they must fail.
"""

import numpy as np
import pytest
from support import pvalues, seeded_pvalue

import nnhyptest as nh
from nnhyptest._null import null_model
from nnhyptest._null.resampling import WildNull, permutations


def rejects(draw, hypothesis, *, at_least, of, **options):
    """Whether so many data sets are rejected at 0.05. It stops once the rest cannot change that."""
    rejected = seed = 0
    while rejected < at_least <= rejected + of - seed:
        rejected += seeded_pvalue(draw, seed, hypothesis, **options) <= 0.05
        seed += 1
    return rejected >= at_least


def drawn(design, change=lambda data, z: data, n=300):
    def draw(seed):
        return change(
            nh.simulate(design, n=n, rng=seed), np.random.default_rng(seed).normal(size=n)
        )

    return draw


def sharing(shape):
    """x1 and y both follow a function of the other inputs."""
    return drawn(
        "association/independent",
        lambda d, z: d.assign(x1=shape(d) + 0.7 * z, y=d.y + 0.3 * shape(d)),
    )


def gam_alone(monkeypatch):
    no_repairs(monkeypatch)
    monkeypatch.setattr(null_model, "best_weight", lambda *_: 0.0)
    no_deep_network(monkeypatch)


def no_deep_network(monkeypatch):
    monkeypatch.setattr(null_model, "NOT_ADDITIVE", np.inf)


def no_repairs(monkeypatch):
    monkeypatch.setattr(null_model, "MOST_ROUNDS", 0)


def permuted_residuals(monkeypatch):
    def residuals(null, study, key, replicates):
        return null.observed[permutations(key, replicates, len(null.observed))]

    monkeypatch.setattr(WildNull, "residuals", residuals)


def no_projection(monkeypatch):
    monkeypatch.setattr(WildNull, "projected", lambda null, study, residuals: residuals)


NULLS = {
    "a product": (drawn("association/product_of_others"), "association", gam_alone),
    "a ridge": (sharing(lambda d: abs(d.x2 + d.x3 + d.x4)), "association", no_deep_network),
    "a ripple": (sharing(lambda d: np.sin(5 * d.x2)), "association", no_repairs),
    "unequal variances": (
        drawn("nonlinearity/heteroskedastic", lambda d, z: d.assign(y=d.y + 0.3 * z * d.x1**2)),
        "nonlinearity",
        permuted_residuals,
    ),
}


@pytest.mark.parametrize("name", NULLS)
def test_the_level_holds_and_needs_each_step(name, monkeypatch):
    """At a level of 0.07, more than 8 of 40 are rejected 1 time in 700."""
    draw, hypothesis, take_out = NULLS[name]
    assert not rejects(draw, hypothesis, at_least=9, of=40)
    take_out(monkeypatch)
    assert rejects(draw, hypothesis, at_least=9, of=40)


def test_power_on_collinear_inputs_needs_the_projection(monkeypatch):
    """At a power of 0.75, fewer than 15 of 30 are rejected 1 time in 1,000."""
    draw = drawn("association/collinear", lambda d, z: d.assign(y=d.y + 0.2 * d.x1))
    assert rejects(draw, "association", at_least=15, of=30)
    no_projection(monkeypatch)
    assert not rejects(draw, "association", at_least=15, of=30)


def test_clusters_hold_their_level_only_when_named():
    """As above, 1 time in 700."""
    draw = drawn("association/clustered")
    assert not rejects(draw, "association", at_least=9, of=40, cluster="cluster")
    assert rejects(lambda s: draw(s).drop(columns="cluster"), "association", at_least=9, of=40)


@pytest.mark.parametrize(
    ("design", "family"),
    [
        ("association/counts", "poisson"),
        ("nonlinearity/binary", "binomial"),
        ("interaction/others_interact", "gaussian"),
    ],
)
def test_other_nulls(design, family):
    """More than 7 of 30 are rejected, or the mean is below 0.33, 1 time in 700."""
    found = pvalues(drawn(design), design.partition("/")[0], 30, family=family)
    assert (found <= 0.05).sum() <= 7 and found.mean() > 0.33


@pytest.mark.parametrize(
    "design",
    ["association/wave", "association/product", "nonlinearity/kink", "interaction/product"],
)
def test_power(design):
    """At a power of 0.8, fewer than 10 of 20 are rejected 1 time in 1,700."""
    assert rejects(drawn(design, n=500), design.partition("/")[0], at_least=10, of=20)
