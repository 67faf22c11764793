import signal
import threading
import time

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests
from support import fitted, small

import nnhyptest as nh
from nnhyptest._engines.fused import FusedEngine
from nnhyptest._hypotheses.outcome import Resampled, Scores

STRONG = small(90).assign(y=lambda d: d.y + 5 * d.a)


def test_stopping_counts_the_same_resamples_and_trains_few_more(monkeypatch):
    fit = fitted("y ~ a + b + c", STRONG.assign(c=small(90, seed=5).a))
    full = fit.test("association", terms="c", n_resamples=999, stop_after=None)
    trained, train = [], FusedEngine.train
    monkeypatch.setattr(
        FusedEngine, "train", lambda *a: trained.append(len(a[-1].targets)) or train(*a)
    )
    stopped = fit.test("association", terms="c", n_resamples=99_999, stop_after=20, n_jobs=1)
    (row,) = stopped.table.itertuples()
    (outcome,) = stopped._findings.outcomes
    assert (row.n_extreme, outcome.counted_pvalue) == (20, 20 / row.n_resamples)
    counted = stopped.null_distribution("association", "c")
    assert counted.tolist() == full.null_distribution("association", "c")[: len(counted)].tolist()
    assert sum(trained) / 3 < row.n_resamples + 150  # three members; the pilot and a block


def test_a_test_that_its_scores_decide_ends_early_with_the_same_pvalue():
    fit = fitted("y ~ a + b + c", STRONG.assign(c=small(90, seed=5).a))
    early, late = (fit.test(n_resamples=299, stop_after=h, n_jobs=1).table for h in (299, None))
    assert early.pvalue.tolist() == late.pvalue.tolist()
    assert early.n_resamples[0] == 63 and (late.n_resamples == 299).all()


@pytest.mark.parametrize("pvalue", [1e-9, 0.008, 0.0095, 0.03, 0.4, 1.0])
def test_no_run_of_resamples_gives_another_pvalue_for_being_curtailed(pvalue):
    scores, rng = Scores(pvalue, 0.9), np.random.default_rng(0)
    count, stop_after = scores.curtailed(999, 50)
    for statistic in np.linspace(0, 4, 200):
        values = rng.normal(size=999)
        whole = Resampled.counted(statistic, values, 50, scores)
        assert (
            Resampled.counted(statistic, values[:count], stop_after, scores).pvalue == whole.pvalue
        )


@pytest.mark.parametrize("method", ["wild", "permutation"])
def test_an_effect_that_no_resample_reaches(method):
    fit = fitted("y ~ a + b", STRONG, network=nh.MLP(epochs=20))
    result = fit.test("association", terms="a", n_resamples=19, method=method)
    assert result.table[["n_extreme", "pvalue"]].values.tolist() == [[0, 0.05]]


def test_resamples_that_all_tie_with_the_data():
    fit = fitted("y ~ a + b", STRONG.assign(y=2 * STRONG.b + 1))
    assert fit.test(terms="a", n_resamples=19).table.pvalue.tolist() == [1, 1]
    assert Resampled.counted(0.3, np.full(19, 0.3 - 1e-9), None, Scores()).pvalue == 1


def test_a_diverged_network_counts_against_rejection_and_is_reported():
    assert Resampled.counted(5.0, np.array([1, np.nan, 2]), None, Scores()).pvalue == 0.5
    fit = fitted(
        "y ~ a + b", STRONG, network=nh.MLP(activation="silu", learning_rate=1e4, epochs=5)
    )
    for method in ("wild", "permutation"):
        with pytest.warns(nh.NNHypTestWarning, match="diverged .*on the data itself"):
            result = fit.test(terms="a", n_resamples=19, method=method)
        assert result.table.pvalue.tolist() == [1, 1]
        assert "diverged" in str(result.summary())


@pytest.mark.parametrize(("adjust", "name"), [("holm", "holm"), ("bh", "fdr_bh"), ("none", None)])
def test_adjustment_is_within_each_hypothesis(adjust, name):
    table = fitted("y ~ a + b + g", STRONG).test(n_resamples=99, adjust=adjust).table
    for _, rows in table.groupby("hypothesis"):
        expected = multipletests(rows.pvalue, method=name)[1] if name else rows.pvalue
        np.testing.assert_allclose(rows.pvalue_adjusted, expected)


def test_the_number_of_resamples_that_a_warning_gives_is_just_enough(recwarn):
    fit = fitted("y ~ a + b + g", STRONG, network=nh.MLP(epochs=20))
    assert fit.test("association", n_resamples=59).table.pvalue_adjusted[0] == pytest.approx(0.05)
    assert not [warning for warning in recwarn if "can reach" in str(warning.message)]
    with pytest.warns(nh.NNHypTestWarning, match="n_resamples=59"):
        assert fit.test("association", n_resamples=58).table.pvalue_adjusted[0] > 0.05


def test_the_default_test_has_no_floor_to_warn_of(recwarn):
    table = fitted("y ~ a + b + g", STRONG).test("association", n_resamples=9).table
    assert table.pvalue_adjusted[0] < 1e-6 and table.pvalue_se[0] == 0
    assert not [warning for warning in recwarn if "can reach" in str(warning.message)]


@pytest.mark.parametrize(("engine", "n_jobs"), [("fused", 1), ("fused", 2), ("torch", 2)])
def test_ctrl_c_ends_a_run_in_mid_training(engine, n_jobs):
    """Unbroken, one block of these networks takes minutes. Time is the process's own, not the
    clock's, so that a busy machine does not fail this."""
    network = nh.MLP(hidden=(200, 100), epochs=20_000)
    fit = fitted("y ~ a + b", small(400), network=network, engine=engine)
    fitted("y ~ a + b", small()).predict()  # compiles
    pressed = []

    def press():
        pressed.append(time.process_time())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Timer(1.5, press).start()
    with pytest.raises(KeyboardInterrupt):
        fit.test(method="permutation", hypotheses="association", n_jobs=n_jobs)
    assert time.process_time() - pressed[0] < 2


def test_a_progress_bar_goes_to_standard_error(capsys):
    fit = fitted("y ~ a + b", STRONG)
    fit.test(n_resamples=31, progress=True)
    output = capsys.readouterr()
    assert "resamples" in output.err and not output.out
    fit.test(n_resamples=31)
    assert not capsys.readouterr().err
