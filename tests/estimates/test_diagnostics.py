"""Warnings of a bad fit, and of rows that depend on each other."""

import pytest
from support import fitted, normals

import nnhyptest as nh


@pytest.fixture
def data():
    return normals()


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
