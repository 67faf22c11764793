import numpy as np
import pytest
from support import fitted, normals, small

import nnhyptest as nh
from benchmarks import intervals


@pytest.fixture(scope="module")
def data():
    data = normals().assign(a=lambda d: (d.a + d.b) / 2**0.5)
    return data.assign(y=np.sin(2 * data.a) + data.b**2 + (data.g == "q") + data.noise / 3)


@pytest.fixture(scope="module")
def fit(data):
    return fitted("y ~ lin(a) + b + g", data)


def test_the_curve_and_its_derivative_are_the_truth(fit, data):
    for derivative, truth, most in (
        (False, lambda a: np.sin(2 * a) - np.sin(2 * data.a).mean(), 0.25),
        (True, lambda a: 2 * np.cos(2 * a), 1.2),
    ):
        table = fit.curve("a", derivative=derivative, level=0.99)
        assert truth(table.value).between(table.lower, table.upper).all()
        assert (table.upper - table.estimate).median() < most


def test_it_is_centred_and_its_derivative_is_its_slope(fit, data):
    assert fit.curve("a", at=data.a).estimate.mean() == pytest.approx(0, abs=1e-9)
    slope = np.diff(fit.curve("a", at=[0.3, 0.3001]).estimate) / 1e-4
    assert fit.curve("a", at=0.3, derivative=True).estimate[0] == pytest.approx(slope[0], rel=1e-3)


def test_a_simultaneous_band_lies_between_the_pointwise_one_and_bonferronis(fit):
    whole, each = fit.curve("a"), fit.curve("a", simultaneous=False)
    bonferroni = fit.curve("a", level=1 - 0.05 / 100, simultaneous=False)
    assert ((each.upper < whole.upper) & (whole.upper < bonferroni.upper)).all()
    assert fit.curve("a", at=whole.value[[7]]).upper[0] == pytest.approx(whole.upper[7])


def test_groups_share_one_centre(fit, data):
    at_rows = fit.curve("a", by="g", at=data.a)
    assert at_rows.estimate[at_rows.by == np.tile(data.g, 4)].mean() == pytest.approx(0, abs=1e-9)
    heights = fit.curve("a", by="g", at=[0]).estimate
    np.testing.assert_allclose(heights - heights[0], [0, 1, 0, 0], atol=0.25)


def test_thirds_keep_the_gaps_of_their_own_term():
    data = normals().assign(y=lambda d: d.a + 2 * d.c + d.noise / 3)
    table = fitted("y ~ a + b + c", data).curve("a", by="c", at=[0])
    means = data.c.groupby(data.c.rank() // 134).mean() - data.c.mean()
    np.testing.assert_allclose(table.estimate, 2 * means - data.a.mean(), atol=0.12)
    assert table.se.max() < 0.1


def test_a_factors_points_differ_by_its_effects(fit):
    table, effects = fit.curve("g"), fit.effects(terms="g")
    assert table.value.tolist() == list("pqrs")
    np.testing.assert_allclose(table.estimate[1:] - table.estimate[0], effects.estimate, atol=0.01)
    assert fit.curve("g", at="q").estimate[0] == table.estimate[1]


def test_one_far_value_does_not_straighten_the_rest(data):
    far = data.assign(a=np.r_[99_999, data.a[1:]])
    heights = fitted("y ~ a + b + g", far).curve("a", at=[-0.8, 0.8, 2]).estimate
    np.testing.assert_allclose(np.diff(heights), np.diff(np.sin([-1.6, 1.6, 4])), atol=0.3)


def test_beyond_the_rows_there_is_a_warning(fit):
    with pytest.warns(nh.NNHypTestWarning, match="goes on straight"):
        heights = fit.curve("a", at=[5, 6, 7]).estimate
    assert np.diff(heights, 2)[0] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("term", "options", "message"),
    [
        ("g", {"derivative": True}, "no derivative"),
        ("g", {"at": ["up"]}, "no level 'up'"),
        ("a", {"at": [np.nan]}, "finite numbers"),
        ("a", {"at": ["1"]}, "finite numbers"),
        ("a", {"at": []}, "empty"),
    ],
)
def test_refusals(term, options, message):
    with pytest.raises(nh.NNHypTestError, match=message):
        fitted("y ~ a + g", small()).curve(term, **options)


def test_shares_of_terms_and_of_a_group():
    """b is nearly a copy of a, c acts only through a product, and d not at all."""
    data = normals().assign(b=lambda d: d.a + d.b / 20)
    fit = fitted("y ~ a + b + c + d", data.assign(y=data.a + data.a * data.c + data.noise))
    table = fit.importance(0.99, terms={"a": "a", "c": "c", "d": "d", "copies": ["a", "b"]})
    assert (
        (table.lower <= [0.005, 1 / 2, 0, 2 / 3]) & (table.upper >= [0.005, 1 / 2, 0, 2 / 3])
    ).all()
    assert (table.upper - table.lower).max() < 0.3
    assert table.share.between(table.lower, table.upper).all()


@pytest.mark.slow
def test_coverage(r):
    """At a coverage of 0.95 each count fails under 1 time in 500, and at 0.8 nearly always."""
    bands = ("a faint square", "a plateau, 50 clusters", "a plateau, noise that grows with abs(x1)")
    assert sum(not intervals.band(name, seed)[0] for name in bands for seed in range(50)) <= 16
    misses = 0
    for name in ("none, x1 and y share a product", "a wave, correlated inputs", "a wave, binary"):
        found = np.array([intervals.importance(name, seed) for seed in range(50)])
        truth = intervals.SHARES[name].share()
        misses += ((truth < found[:, 1]) | (found[:, 2] < truth)).sum()
    assert misses <= 16
