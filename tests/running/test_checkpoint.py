import errno
import fcntl
import os
import resource
import signal
import subprocess
import time

import pandas as pd
import pytest
import torch
from support import ENVIRONMENT, command, fitted, n_kept, small

import nnhyptest as nh
from nnhyptest._running import tasks

FORMULA, DATA = "y ~ a + b + g", small(90)
OPTIONS = {"terms": ["a", "b"], "n_resamples": 199, "stop_after": None}
LONG_RUN = """
    import sys
    import nnhyptest as nh
    from support import fitted, small

    fit = fitted("y ~ a + b + g", small(90), rng=7)
    try:
        fit.test(terms=["a", "b"], n_resamples=999_999, stop_after=None, checkpoint=sys.argv[1])
    except KeyboardInterrupt:
        print("interrupted", flush=True)
"""


def run(path=None, data=DATA, formula=FORMULA, fitting=None, **options):
    return fitted(formula, data, **fitting or {}).test(**OPTIONS | options, checkpoint=path)


def assert_identical(one, other):
    pd.testing.assert_frame_equal(one.table, other.table, check_exact=True)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=lambda how: how.name)
@pytest.mark.slow
def test_a_run_that_is_ended_goes_on_with_its_own_seed(how, tmp_path):
    path = tmp_path / "run"
    arguments = command(LONG_RUN, path)
    with subprocess.Popen(arguments, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as child:
        try:
            while not n_kept(path):
                assert child.poll() is None
                time.sleep(0.05)
            with pytest.raises(nh.NNHypTestError, match="in use by another run"):
                run(path)
            child.send_signal(how)
            assert child.stdout.readline() == ("interrupted\n" if how == signal.SIGINT else "")
            child.wait(60)
        finally:
            child.kill()
    more = {"n_resamples": n_kept(path) + 40}
    resumed = run(path, fitting={"rng": None}, **more)
    assert_identical(resumed, run(fitting={"rng": 7}, **more))


def test_more_resamples_extend_a_run_and_repeat_no_work(tmp_path, monkeypatch):
    whole, first = run(n_resamples=255), run(path := tmp_path / "run", n_resamples=127)
    starts, stretch = [], tasks.Stretch.__init__
    monkeypatch.setattr(
        tasks.Stretch,
        "__init__",
        lambda s, r, *rest: starts.append(r.start) or stretch(s, r, *rest),
    )
    assert_identical(run(path, n_resamples=255), whole)
    assert min(starts) == 128
    starts.clear()
    assert_identical(run(path, n_resamples=127), first)
    assert not starts
    assert n_kept(path) == 4 * (2 + 256)  # each has its score tests' p-value and share


def test_a_test_without_resamples_is_kept_beside_those_with_them(tmp_path, monkeypatch):
    options = {"formula": "y ~ lin(a) + b + g", "hypotheses": "association", "n_resamples": 63}
    first = run(path := tmp_path / "run", **options)
    assert first.table.n_resamples.tolist() == [0, 63]
    monkeypatch.delattr(tasks.Stretch, "__init__")  # so that any further work fails
    assert_identical(run(path, **options), first)


def test_another_dispersion_is_another_run(tmp_path):
    counts = {"data": DATA.assign(y=DATA.index % 7), "n_resamples": 15}
    run(path := tmp_path / "run", fitting={"family": "poisson"}, **counts)
    with pytest.raises(nh.NNHypTestError, match="differs in its dispersion"):
        run(path, fitting={"family": "poisson", "dispersion": 1}, **counts)


def test_a_full_disk_loses_nothing(tmp_path):
    run(path := tmp_path / "run", n_resamples=63)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (path.stat().st_size + 100, limits[1]))
    try:
        with pytest.raises(nh.NNHypTestError, match="could not be written"):
            run(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert n_kept(path) >= 4 * 64
    assert not list(tmp_path.glob(".*"))
    assert_identical(run(path), run())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"data": DATA.assign(b=DATA.b.mask(DATA.index == 3, 0.5))}, "data"),
        ({"formula": "y ~ lin(a) + b + g"}, "formula"),
        ({"fitting": {"rng": 2}}, r"seed \(it has 1\)"),
        ({"fitting": {"network": nh.MLP()}}, "network"),
        ({"fitting": {"engine": "torch"}}, "engine"),
        ({"method": "permutation"}, "method"),
        ({"terms": "a"}, "hypotheses or terms"),
        ({"stop_after": 5}, "stop_after"),
    ],
)
def test_another_runs_checkpoint_is_refused_and_left(change, words, tmp_path):
    run(path := tmp_path / "run", n_resamples=15)
    before = path.read_bytes()
    with pytest.raises(nh.NNHypTestError, match=f"differs in its {words}\\."):
        run(path, **change)
    assert path.read_bytes() == before


CODES = DATA.assign(g=DATA.index % 3)
SPACED = DATA.assign(g=DATA.g.map({"low": "a b", "mid": "ab", "top": "c"}))


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ({"data": CODES}, {"data": CODES.astype({"g": "category"})}, "types or levels"),
        (
            {"formula": "y ~ a + b + I(g == 'mid')"},
            {
                "formula": "y ~ a + b + I(g == 'mid')",
                "data": DATA.replace({"mid": "m", "top": "mid"}),
            },
            "types or levels",
        ),
        (
            {"formula": "y ~ a + b + I(g == 'a b')", "data": SPACED},
            {"formula": "y ~ a + b + I(g == 'ab')", "data": SPACED},
            "formula",
        ),
    ],
    ids=["numbers as a category", "other labels", "a space in a label"],
)
def test_the_same_numbers_with_another_meaning_are_refused(first, second, words, tmp_path):
    options = {"hypotheses": "association", "terms": "a", "n_resamples": 15}
    run(path := tmp_path / "run", **first, **options)
    with pytest.raises(nh.NNHypTestError, match=f"differs in its .*{words}\\."):
        run(path, **second, **options)


def test_a_module_of_the_same_parts_with_another_setting_is_refused(tmp_path):
    def with_slope(slope):
        def module(n):
            nn = torch.nn
            return nn.Sequential(nn.Linear(n, 3), nn.LeakyReLU(slope), nn.Linear(3, 1))

        fitting = {"network": nh.TorchNetwork(module, epochs=1, batch_size=90)}
        return run(tmp_path / "run", formula="y ~ a", fitting=fitting, terms="a", n_resamples=3)

    assert_identical(with_slope(0.01), with_slope(0.01))
    with pytest.raises(nh.NNHypTestError, match="differs in its module's outputs"):
        with_slope(0.5)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks(code, tmp_path, monkeypatch):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.warns(nh.NNHypTestWarning, match="without locks"):
        run(path := tmp_path / "run", formula="y ~ a", terms="a", n_resamples=15)
    assert n_kept(path)


def test_a_file_that_is_no_checkpoint_is_left(tmp_path):
    (text := tmp_path / "thesis.txt").write_text("Chapter 1")
    run(n_resamples=15).save(saved := tmp_path / "result")
    for path in (text, saved):
        before = path.read_bytes()
        with pytest.raises(nh.NNHypTestError, match="not a checkpoint"):
            run(path)
        assert path.read_bytes() == before
