"""What the summary says of rows: which columns dropped them, and copies beyond chance."""

import numpy as np
import pandas as pd
import pytest
from support import fitted, small

import nnhyptest as nh
from nnhyptest._design import read_dataset

AIR = nh.airquality().dropna()
COPIED = {
    "each row three times": pd.concat([small(50)] * 3),
    "one binary predictor": pd.concat([small(50)[["y"]].assign(x=np.arange(50) % 2)] * 2),
    "a third of the rows twice": pd.concat([small(90), small(90)[:30]]),
    "rounded values": pd.concat([AIR, AIR[:40]]).rename(columns={"Ozone": "y"}),
    "discrete data twice": pd.concat([small(300).round()] * 2),
}


@pytest.mark.parametrize("kind", COPIED)
def test_copies_of_rows_get_a_warning(kind):
    with pytest.warns(nh.NNHypTestWarning, match="exact copies"):
        fitted("y ~ .", COPIED[kind].sample(frac=1, random_state=1))


def test_copies_within_a_cluster_get_none():
    assert not read_dataset("y ~ a", pd.concat([small().reset_index()] * 3), "index").warnings


def discrete(n, rng):
    age, trait = rng.integers(18, 91, n), rng.normal(size=n)
    weight = rng.normal(3_400, 500, n).round()
    symptoms = {k: (trait + rng.normal(0, 0.3, n) - 0.5).clip(0).round() for k in "yabcdefghij"}
    yield symptoms
    yield symptoms | {"total": sum(symptoms.values())}
    yield {"y": age + rng.normal(0, 2, n) > 50, "age": age}
    yield {"y": rng.random(n) < 0.03, "weight": weight}
    yield {"y": weight + (rng.random(n) < 0.1), "weight": weight}
    yield {"y": rng.poisson(np.exp(age / 10 - 7)), "age": age, "male": trait > 0}
    yield {"y": (age / 20 + trait).round(1), "age": age}


@pytest.mark.parametrize("n", [30, 200, 5_000])
def test_discrete_data_gets_none(n):
    """Correct code fails each case with a chance of about one in a million."""
    for columns in discrete(n, np.random.default_rng(n)):
        assert not read_dataset("y ~ .", pd.DataFrame(columns)).warnings


def test_the_columns_that_dropped_rows_are_named():
    (note,) = read_dataset("Wind ~ Solar.R + Ozone + Temp", nh.airquality()).notes
    assert note == "Rows were dropped for missing values in 'Ozone' (37), 'Solar.R' (7)."
