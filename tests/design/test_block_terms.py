"""Many columns as one term."""

import numpy as np
import pandas as pd
import pytest
from support import accepted, assert_same_tests

import nnhyptest as nh

N, RNG = 150, np.random.default_rng(26)
COLUMNS = RNG.normal(size=(N, 3)) @ RNG.normal(size=(3, 20)) + RNG.normal(size=(N, 20))
SIGNAL = COLUMNS[:, :5].sum(axis=1) / COLUMNS[:, :5].sum(axis=1).std()
DATA = pd.DataFrame(COLUMNS).add_prefix("e")
DATA = DATA.assign(x=SIGNAL + RNG.normal(size=N), y=2 * SIGNAL + RNG.normal(size=N))
FORMULA = 'y ~ x + block("e*")'


def fitted(formula=FORMULA, data=DATA, **options):
    return nh.fit(formula, data, gam="statsmodels", **options)


def pvalues(*arguments):
    fit = fitted(*arguments)
    return accepted(fit.test, "association", method="asymptotic").table.pvalue.to_numpy()


def test_the_block_matters_and_its_follower_does_not():
    follower, block = pvalues()
    assert follower > 0.01 and block < 1e-4
    assert pvalues("y ~ x")[0] < 1e-6


def test_every_spelling_is_one_term():
    vectors = DATA[["x", "y"]].assign(e=list(COLUMNS), image=list(COLUMNS.reshape(N, 4, 5)))
    expected = pvalues()
    for formula, data in (
        (f"y ~ x + block({', '.join(list(DATA)[:20])})", DATA),
        ('y ~ x + block("*")', DATA),
        (FORMULA, DATA.assign(e_constant=3.0)),
        ("y ~ x + e", vectors),
        ("y ~ x + image", vectors),
    ):
        np.testing.assert_allclose(np.log(pvalues(formula, data)), np.log(expected), rtol=0.01)


def test_it_may_be_collinear_and_wider_than_it_is_long():
    wide = DATA[["x", "y"]].assign(e=list(COLUMNS @ RNG.normal(size=(20, 400))))
    follower, block = pvalues("y ~ x + e", wide)
    assert follower > 0.01 and block < 1e-4


def test_a_result_predicts_and_is_saved_whole(tmp_path):
    result = accepted(fitted().test, "association", method="asymptotic")
    result.save(tmp_path / "block.nnh")
    assert_same_tests(loaded := nh.load(tmp_path / "block.nnh"), result)
    np.testing.assert_allclose(loaded.fit.predict(DATA[:9]), result.fit.predict()[:9], rtol=1e-4)
    assert np.corrcoef(result.fit.predict(), SIGNAL)[0, 1] > 0.9


@pytest.mark.parametrize(
    ("formula", "more", "message"),
    [
        ('y ~ block("q*")', {}, "matches no unused column"),
        ("y ~ e1 + block(e1, e2)", {}, "in a block and elsewhere"),
        ("y ~ block(e1, g)", {"g": ["a", "b", "c"] * 50}, "A block holds numbers"),
        ("y ~ v", {"v": [[1, 2], [3]] * 75}, "as many numbers"),
        ("y ~ x + block(c, d)", {"c": 1, "d": 2}, "varies"),
    ],
)
def test_a_bad_block_is_refused(formula, more, message):
    with pytest.raises(nh.NNHypTestError, match=message):
        fitted(formula, DATA.assign(**more))
