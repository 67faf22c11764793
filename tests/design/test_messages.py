"""Each message names the column, the cause and the remedy."""

import numpy as np
import pandas as pd
import pytest
from support import fitted, quick, small

import nnhyptest as nh

D = small()


def changed(column, *cells):
    data = D.astype({column: object})
    data.loc[: len(cells) - 1, column] = cells
    return data


def run(**options):
    return fitted("y ~ a + b + g", D).test(**{"n_resamples": 99} | options)


ERRORS = {
    "infinite value": lambda gam: fitted("y ~ a", changed("a", np.inf, -np.inf), gam=gam),
    "log of negatives": lambda gam: fitted("y ~ log(a)", D, gam=gam),
    "misspelt name": lambda gam: fitted("Ozone ~ Wnd", nh.airquality(), gam=gam),
    "unknown name": lambda gam: fitted("y ~ quantity", D, gam=gam),
    "two near names": lambda gam: fitted("y ~ AB", D.assign(Ab=D.a, ab=D.b), gam=gam),
    "one name twice": lambda gam: fitted("y ~ a", pd.concat([D, D.a], axis=1), gam=gam),
    "stray cells": lambda gam: fitted("y ~ a", changed("a", "<5", "n/a"), gam=gam),
    "decimal commas": lambda gam: fitted(
        "y ~ a", D.assign(a=D.a.astype(str).str.replace(".", ",")), gam=gam
    ),
    "identifier": lambda gam: fitted("y ~ .", D.assign(id=[f"P{k}" for k in D.index]), gam=gam),
    "day or month": lambda gam: fitted(
        "y ~ d", D.assign(d=[f"0{k % 9 + 1}/0{k % 4 + 1}/2020" for k in D.index]), gam=gam
    ),
    "constant predictor": lambda gam: fitted("y ~ a + c", D.assign(c=3), gam=gam),
    "copy": lambda gam: fitted("y ~ a + c", D.assign(c=D.a), gam=gam),
    "combination": lambda gam: fitted("y ~ .", D.assign(c=D.a - 2 * D.b), gam=gam),
    "binomial of three": lambda gam: fitted(
        "y ~ a", D.assign(y=D.index % 3), family="binomial", gam=gam
    ),
    "factor response": lambda gam: fitted("g ~ a", D, gam=gam),
    "negative count": lambda gam: fitted("y ~ a", D, family="poisson", gam=gam),
    "constant response": lambda gam: fitted("y ~ a", D.assign(y=1), gam=gam),
    "too few rows": lambda gam: fitted("y ~ a + b + g", D[:6], gam=gam),
    "no complete row": lambda gam: fitted("y ~ a + b", D.assign(b=None), gam=gam),
    "response on the right": lambda gam: fitted("y ~ a + log(y)", D, gam=gam),
    "unseen level": lambda gam: fitted("y ~ a + g", D, gam=gam).predict(changed("g", "new")),
    "weights": lambda gam: fitted("y ~ a", D, sample_weight="b", gam=gam),
    "random effect of few groups": lambda gam: fitted("y ~ a + (1 | g)", D, gam=gam),
    "survival": lambda gam: fitted("Surv(y, b) ~ a", D, gam=gam),
    "bare caret": lambda gam: fitted("y ~ a^2", D, gam=gam),
    "bare power": lambda gam: fitted("y ~ b + a**2", D, gam=gam),
    "other function": lambda gam: fitted("y ~ open(a)", D, gam=gam),
    "no tilde": lambda gam: fitted("y + a", D, gam=gam),
    "dangling operator": lambda gam: fitted("y ~ a +", D, gam=gam),
    "open parenthesis": lambda gam: fitted("y ~ s(a", D, gam=gam),
    "spaces in a name": lambda gam: fitted("y ~ a b", D, gam=gam),
    "smooth of a factor": lambda gam: fitted("y ~ s(g)", D, gam=gam),
    "a file name as data": lambda gam: fitted("y ~ a", "data.csv", gam=gam),
    "uneven columns": lambda gam: fitted("y ~ a", {"y": [1, 2], "a": [1]}, gam=gam),
    "three clusters": lambda gam: fitted("y ~ a", D, cluster="g", gam=gam),
}
ARGUMENTS = {
    "family": lambda: fitted("y ~ a", D, family="tweedie"),
    "seed": lambda: fitted("y ~ a", D, rng=-1),
    "units": lambda: nh.MLP(hidden=0),
    "rate": lambda: nh.MLP(learning_rate=[0.1, -1]),
    "hypothesis": lambda: run(hypotheses="linearity"),
    "term": lambda: run(terms=["bb"]),
    "nothing to test": lambda: run(hypotheses="nonlinearity", terms="g"),
    "resamples": lambda: run(n_resamples=0),
    "adjust": lambda: run(adjust="sidak"),
    "executor": lambda: run(executor=4),
    "permuted interaction": lambda: run(hypotheses="interaction", method="permutation"),
    "permuted clusters": lambda: fitted("y ~ a", D.assign(c=D.index // 2), cluster="c").test(
        method="permutation"
    ),
    "interaction in a NAM": lambda: fitted("y ~ a + b", D, network=nh.NAM()).test("interaction"),
    "untested term": lambda: run(terms="a").null_distribution("association", "b"),
    "design": lambda: nh.simulate("association/colinear"),
}
WARNINGS = {
    "Male and male": lambda gam: fitted(
        "y ~ sex", D.assign(sex=np.resize(["Male", "male", "Female"], 60)), gam=gam
    ),
    "a stray point or wide letters": lambda gam: fitted(
        "y ~ site", D.assign(site=np.resize(["Park", "Park.", "\uff30ark", "Isle"], 60)), gam=gam
    ),
    "separation": lambda gam: fitted(
        "I(a > 0) ~ a2 + b", D.assign(a2=D.a), family="binomial", gam=gam
    ),
    "separation by a level": lambda gam: fitted(
        "y ~ g", D.assign(y=(D.y > 0) & (D.g != "low")), family="binomial", gam=gam
    ),
    "few clusters": lambda gam: fitted("y ~ a", D.assign(c=D.index // 6), cluster="c", gam=gam),
    "few resamples": lambda gam: fitted(
        "y ~ a + b + g", D, gam=gam, network=nh.MLP(epochs=20)
    ).test(n_resamples=39),
}


@pytest.mark.parametrize("kind", ERRORS)
def test_errors(kind, snapshot):
    """Both back ends are held to one message."""
    with pytest.raises(nh.NNHypTestError) as caught:
        ERRORS[kind]("statsmodels")
    assert str(caught.value) == snapshot
    with pytest.raises(nh.NNHypTestError) as again:
        ERRORS[kind]("auto")
    assert str(again.value) == str(caught.value)


@pytest.mark.parametrize("kind", ARGUMENTS)
def test_arguments(kind, snapshot):
    with pytest.raises(nh.NNHypTestError) as caught:
        ARGUMENTS[kind]()
    assert str(caught.value) == snapshot


@pytest.mark.parametrize("kind", WARNINGS)
def test_warnings(kind, gam, snapshot):
    with pytest.warns(nh.NNHypTestWarning) as caught:
        WARNINGS[kind](gam)
    assert [str(warning.message) for warning in caught] == snapshot
    assert caught[0].filename.endswith(("support.py", "test_messages.py"))


def test_notes(snapshot):
    data = D.assign(Y=D.y > 0, when=pd.date_range("2020-01-01", periods=60)).drop(columns="y")
    assert list(map(str, quick("y ~ a + when", data).summary()._content.notes)) == snapshot
