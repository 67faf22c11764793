"""Several imputations of one table."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from support import fitted, small

import nnhyptest as nh
from benchmarks.grouped_designs import imputed
from nnhyptest._cli.commands import main
from nnhyptest._null import rubin

HYPOTHESES = ("association", "nonlinearity", "interaction")


@pytest.fixture(scope="module")
def tables():
    data = small(120)
    numbers = data[["y", "a", "b"]].assign(a=data.a.where(data.index % 3 > 0))
    return [t.assign(g=data.g) for t in imputed(numbers, "a", np.random.default_rng(0), 3)]


@pytest.fixture(scope="module")
def fit(tables):
    return fitted("y ~ a + b + g", tables)


def test_rubin_s_rules_are_mice_s(r):
    estimates, variances = np.array([1.0, 1.4, 0.7, 1.2]), np.array([0.2, 0.3, 0.25, 0.22])
    theirs = r(
        """pooled <- mice::pool.scalar(c(1, 1.4, .7, 1.2), c(.2, .3, .25, .22), n = 21)
        unlist(pooled[c("qbar", "t", "df", "fmi")])"""
    )
    np.testing.assert_allclose(rubin.pooled(estimates, variances.mean(), 20), theirs)
    pvalues, whole = (
        2 * stats.norm.sf(estimates / variances**0.5),
        rubin.pooled(estimates, variances.mean()),
    )
    expected = 2 * stats.t.sf(whole.estimate / whole.variance**0.5, whole.df)
    assert rubin.pooled_pvalues(estimates, pvalues) == pytest.approx(expected)
    assert rubin.pooled_pvalue(estimates[:, None], np.ones((4, 1, 1)), pvalues) == pytest.approx(
        expected
    )


def test_evidence_of_opposite_signs_cancels():
    assert rubin.pooled_pvalues(np.array([3.0, -3, 3, -3]), np.full(4, 0.003)) == pytest.approx(1)


def test_copies_of_one_table_give_its_own_answers():
    one, copies = (fitted("y ~ a + b + g", data) for data in (small(), [small()] * 2))
    for terms, hypotheses in ((None, HYPOTHESES), ("a:g", "interaction")):
        pvalues = (
            own.test(hypotheses, terms=terms, method="asymptotic").table.pvalue
            for own in (one, copies)
        )
        np.testing.assert_allclose(*pvalues, rtol=1e-3)
    pd.testing.assert_frame_equal(copies.effects().drop(columns="fmi"), one.effects(), rtol=1e-3)


def test_estimates_are_the_imputations_mean_and_their_spread_counts(tables, fit):
    each = [fitted("y ~ a + b + g", table) for table in tables]
    for table in (
        lambda f: f.effects(),
        lambda f: f.means("g"),
        lambda f: f.contrasts("a", at=[0, 1]),
    ):
        estimates, errors = np.array([table(own)[["estimate", "se"]] for own in each]).T
        total = (errors**2).mean(axis=1) + 4 / 3 * estimates.var(axis=1, ddof=1)
        np.testing.assert_allclose(
            table(fit)[["estimate", "se"]].T, [estimates.mean(axis=1), total**0.5]
        )
        assert table(fit).fmi.between(0, 1).all()
    curves = [own.curve("a", at=[-1, 1]) for own in (fit, *each)]
    np.testing.assert_allclose(
        curves[0].estimate, np.mean([c.estimate for c in curves[1:]], axis=0), atol=0.03
    )
    assert (curves[0].se ** 2 > np.mean([c.se**2 for c in curves[1:]], axis=0)).all()
    np.testing.assert_allclose(fit.predict(), np.mean([own.predict() for own in each], axis=0))


def test_a_pooled_test_agrees_with_its_effect(fit):
    effects, tests = fit.effects(terms=["a", "b"]), fit.test("association", terms=["a", "b"]).table
    assert (tests.pvalue <= 3 * effects.pvalue).all()
    assert ((effects.pvalue < 0.05) == (effects.lower * effects.upper > 0)).all()


def test_all_imputations_are_saved(fit, tmp_path):
    (result := fit.test()).save(tmp_path / "result")
    loaded = nh.load(tmp_path / "result")
    assert str(loaded.summary()) == str(result.summary())
    assert "Imputations: 3" in str(result.summary())
    pd.testing.assert_frame_equal(loaded.fit.effects(by="g"), fit.effects(by="g"))
    pd.testing.assert_frame_equal(loaded.fit.curve("a"), fit.curve("a"))
    pd.testing.assert_series_equal(loaded.fit.predict(), fit.predict())


def test_a_checkpoint_knows_every_imputation(tables, tmp_path):
    fitted("y ~ lin(a)", tables[:2]).test(checkpoint=tmp_path / "kept")
    with pytest.raises(nh.NNHypTestError, match="data"):
        fitted("y ~ lin(a)", tables[::2]).test(checkpoint=tmp_path / "kept")


def test_levels_of_a_response_are_pooled_one_by_one(tables, tmp_path):
    fit = fitted("g ~ lin(a)", tables[:2], family="multinomial")
    each = [fitted("g ~ lin(a)", table, family="multinomial").effects() for table in tables[:2]]
    np.testing.assert_allclose(fit.effects().estimate, (each[0].estimate + each[1].estimate) / 2)
    fit.test("association").save(tmp_path / "result")
    np.testing.assert_allclose(nh.load(tmp_path / "result").fit.predict().sum(axis=1), 1)


def test_what_cannot_be_pooled_is_refused(tables):
    with pytest.raises(nh.NNHypTestError, match="must hold 2 to"):
        fitted("y ~ a", tables[:1])
    with pytest.raises(nh.NNHypTestError, match="differ in the kind or the levels of 'g'"):
        fitted("y ~ g", [tables[0], tables[1].assign(g=tables[1].g.str.upper())])
    with pytest.raises(nh.NNHypTestError, match="In imputation 2: The data has no column 'a'"):
        fitted("y ~ a", [tables[0], tables[1].drop(columns="a")])
    with pytest.raises(nh.NNHypTestError, match="imputations"):
        fitted("y ~ a", tables).test(method="permutation")
    with pytest.raises(nh.NNHypTestError, match="imputations"):
        fitted("y ~ a", tables, network=nh.MLP(epochs=2)).test()


def test_the_command_line_takes_them_stacked(tables, tmp_path):
    stacked = pd.concat(dict(enumerate([tables[0].assign(a=np.nan), *tables])), names=[".imp"])
    stacked.reset_index(level=0).to_csv(path := tmp_path / "long.csv", index=False)
    flags = ["--imputation", ".imp", "--table", "effects", "--format", "json", "--subset", "b < 1"]
    done = CliRunner().invoke(
        main, ["test", str(path), "y ~ lin(a)", "--gam", "statsmodels", *flags]
    )
    expected = fitted("y ~ lin(a)", tables, subset="b < 1", rng=0).effects()
    assert pd.read_json(StringIO(done.stdout)).se[0] == pytest.approx(expected.se[0])


def test_stacked_imputations_are_not_taken_as_rows(tables):
    original = tables[0].assign(a=tables[0].a.where(tables[0].index % 3 > 0))
    stacked = pd.concat(dict(enumerate([original, *tables])), names=[".imp"]).reset_index(level=0)
    fit = fitted("y ~ lin(a)", stacked)
    assert fit.nobs == 120 and len(fit._analysis.imputations) == 3
    assert not fitted("y ~ lin(a)", stacked, subset="`.imp` == 1")._analysis.imputations
    with pytest.raises(nh.NNHypTestError, match="Leave the original table out"):
        fitted("y ~ lin(a)", [original, *tables])


def test_a_factors_directions_are_of_the_same_levels_whichever_is_commonest():
    x, y = np.random.default_rng(1).normal(size=(2, 90))
    for counts in ([40, 30, 20], [20, 30, 40]):
        g = np.repeat(["a", "b", "c"], counts)
        sample = fitted("y ~ g + x", {"y": y, "g": g, "x": x})._analysis.sample
        inputs = sample.given_others(sample.design.terms[:1]).inputs
        assert g[inputs.argmax(axis=1)].tolist() == ["b", "c"]
