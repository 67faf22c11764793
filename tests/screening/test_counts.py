"""The first look by sums of a table, against the one that writes each candidate's fit out."""

import numpy as np
import pandas as pd
import pytest
from scipy import special

import nnhyptest as nh
from nnhyptest._screening import counts
from nnhyptest._screening.count_kernel import sums_by_count

ROWS = 1_500


def study():
    rng = np.random.default_rng(5)
    a, b = rng.normal(size=(2, ROWS))
    eta, times = 0.5 * a + 0.4 * b**2 - 1.5, rng.exponential(size=(2, ROWS))
    data = pd.DataFrame({"a": a, "b": b, "w": rng.uniform(0.5, 2, ROWS)})
    data["y"] = eta + rng.normal(size=ROWS) * np.exp(0.4 * a)
    data["case"] = 1 * (rng.random(ROWS) < special.expit(eta))
    data["time"] = np.minimum(times[0] / np.exp(eta), 3 * times[1])
    data["event"] = 1 * (data["time"] < 3 * times[1])
    links = rng.uniform(-4, 2, 150) + np.outer(a, rng.normal(0, 0.2, 150))
    markers = rng.binomial(2, special.expit(links)).astype(float)
    markers[rng.random(markers.shape) < rng.choice([0, 0.01, 0.05], 150)] = np.nan
    markers[:, 0], markers[:, 1], markers[:, 2] = 1, rng.random(ROWS), a > 0
    return data, pd.DataFrame(markers).add_prefix("m")


@pytest.mark.parametrize(
    ("left", "options"),
    [
        ("y", {}),
        ("y", {"weights": "w"}),
        ("case", {"family": "binomial"}),
        ("Surv(time, event)", {}),
    ],
)
def test_both_looks_agree(left, options, monkeypatch):
    (data, markers), looked, look = study(), [], counts.Tables.first_look

    def table():
        how = {"gam": "statsmodels", "rng": 1, "hypotheses": ("association", "nonlinearity")}
        return nh.screen(f"{left} ~ a + b", data, markers, **how, **options).table

    def counted(tables, values):
        looked.append(found := look(tables, values))
        return found

    monkeypatch.setattr(counts.Tables, "first_look", counted)
    found = table()
    monkeypatch.setattr(counts, "LEAST_LEFT", 2)
    expected = table()
    assert [len(own[2]) > 80 for own in looked] == [True, False]
    pd.testing.assert_frame_equal(found.select_dtypes("integer"), expected.select_dtypes("integer"))
    np.testing.assert_allclose(found.se, expected.se, rtol=0.01)
    assert ((found.estimate - expected.estimate).abs() / expected.se).max() < 0.02
    assert (found.pvalue_line - expected.pvalue_line).abs().max() < 0.005
    assert np.log(found.pvalue / expected.pvalue).abs().quantile(0.95) < 0.1


def test_the_sums_are_those_of_each_count():
    rng = np.random.default_rng(1)
    values = rng.binomial(2, [[0.1], [0.5], [0.9], [0.5]], (4, 103)).astype("f4")
    values[:, :5], values[3, 9] = np.nan, 0.5
    table, more = rng.normal(size=(2, 103, 7)).astype("f4")
    found, sums, of_missing = sums_by_count(values, table, more)
    kinds = np.nan_to_num(values[:3], nan=3)[:, None] == np.arange(4)[:, None]
    np.testing.assert_array_equal(found, [*kinds.sum(axis=2), [0] * 4])
    np.testing.assert_allclose(sums[:3], kinds @ table * (1 - np.eye(3, 4))[..., None], atol=1e-4)
    np.testing.assert_allclose(of_missing[:3], kinds[:, 3] @ more, atol=1e-5)
