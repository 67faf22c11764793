"""One seed gives one table, however the work is shared out."""

import multiprocessing
import os
import signal
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from support import fitted, small, soon, thread_counts

import nnhyptest as nh
from nnhyptest._base.threads import available_cores
from nnhyptest._cli import main
from nnhyptest._running import remote, workers

SPAWN = multiprocessing.get_context("spawn")
FORMULA, DATA = "y ~ a + b + g", small(90)
RUNS = {
    "wild": {"hypotheses": ["association", "nonlinearity", "interaction"], "stop_after": 12},
    "permutation": {"method": "permutation", "stop_after": 12},
}


def table(run="wild", engine="auto", **options):
    network = nh.MLP(hidden=8, epochs=10, batch_size=16) if run == "permutation" else None
    fit = nh.fit(FORMULA, DATA, network=network, engine=engine, rng=1)
    return fit.test(**{"n_resamples": 299} | RUNS[run] | options).table


def assert_identical(one, other):
    pd.testing.assert_frame_equal(one, other, check_exact=True)


def in_tasks_of(seconds, monkeypatch):
    local = partial(workers.local_workers, seconds=seconds)
    monkeypatch.setattr("nnhyptest._running.sharing.local_workers", local)


@pytest.fixture(scope="module")
def serial():
    tables = {run: table(run, n_jobs=1) for run in RUNS}
    counts = [tables[run].n_resamples for run in RUNS]
    assert counts[0].min() < 63 < counts[0].max() and (counts[0] == 63).any()  # each way to stop
    assert counts[1].min() < 299 == counts[1].max()
    return tables


@pytest.mark.parametrize("run", RUNS)
@pytest.mark.parametrize(("n_jobs", "chunk_seconds"), [(1, 0), (3, 0), (2, 1e9)])
def test_on_threads_and_in_any_chunks(run, n_jobs, chunk_seconds, serial, monkeypatch):
    in_tasks_of(chunk_seconds, monkeypatch)
    assert_identical(table(run, n_jobs=n_jobs), serial[run])


@pytest.mark.slow
def test_the_torch_engine_in_any_chunks(serial, monkeypatch):
    whole = table("permutation", "torch", n_jobs=1)
    in_tasks_of(0, monkeypatch)
    assert_identical(table("permutation", "torch", n_jobs=2), whole)
    np.testing.assert_allclose(whole.statistic, serial["permutation"].statistic, rtol=1e-3)


@pytest.mark.parametrize("run", RUNS)
def test_a_term_asked_for_alone(run, serial):
    alone = table(run, hypotheses="nonlinearity", terms="b").iloc[:, :-1]
    among = serial[run].query("hypothesis == 'nonlinearity' and term == 'b'").iloc[:, :-1]
    assert_identical(alone, among.reset_index(drop=True))


def test_another_seed_gives_another_table_and_a_drawn_seed_is_printed():
    drawn = fitted(FORMULA, DATA, rng=np.random.default_rng(3)).test(terms="b", n_resamples=31)
    seed = int(str(drawn.summary()).partition("seed ")[2].partition(";")[0])
    again, other = (fitted(FORMULA, DATA, rng=s) for s in (seed, seed + 1))
    assert_identical(again.test(terms="b", n_resamples=31).table, drawn.table)
    assert (other.test(terms="b", n_resamples=31).table.statistic != drawn.table.statistic).all()


def test_without_a_seed_a_call_has_the_table_of_seed_0():
    tables = (fitted(FORMULA, DATA, rng=s).test(terms="b", n_resamples=31).table for s in (None, 0))
    assert_identical(*tables)


def test_on_a_pool_and_when_its_worker_is_killed(serial, monkeypatch):
    with ProcessPoolExecutor(2, SPAWN) as pool:
        for run in RUNS:
            assert_identical(table(run, executor=pool), serial[run])
        assert not pool.submit(eval, "'rpy2' in __import__('sys').modules").result()
        pid = pool.submit(os.getpid).result()
        monkeypatch.setattr(remote, "Workers", soon(lambda: os.kill(pid, signal.SIGKILL)))
        with pytest.warns(nh.NNHypTestWarning, match="lost its workers"):
            assert_identical(table(executor=pool), serial["wild"])


def test_a_forked_pool_is_refused():
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    with pool, pytest.raises(nh.NNHypTestError, match="spawn"):
        table(executor=pool)


def test_a_worker_holds_its_libraries_to_one_thread(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    study = fitted(FORMULA, DATA, engine="torch")._analysis.sample
    with ProcessPoolExecutor(1, SPAWN) as pool, remote.remote_workers(study, pool, None) as there:
        assert there.result(there.submit(thread_counts)) == {1}
        assert pool.submit(thread_counts, None).result() != {1} or available_cores() == 1


def test_on_dask_and_when_its_worker_is_killed(serial, monkeypatch, tmp_path):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        sent, submit = [], client.submit
        monkeypatch.setattr(client, "submit", lambda *a, **k: sent.append(a[2]) or submit(*a, **k))
        for run in RUNS:
            assert_identical(table(run, executor=client), serial[run])
        assert set(sent) == {None}, "the data travels once, and with no task"
        assert not any(client.run(eval, "'rpy2' in __import__('sys').modules").values())

        DATA.to_csv(file := tmp_path / "data.csv", index=False)
        command = ["test", str(file), FORMULA, "--seed=1", "--resamples=99", "--format=csv"]
        here, there = (
            CliRunner().invoke(main, command + more).stdout
            for more in ([], ["--scheduler", cluster.scheduler_address])
        )
        assert there == here and "association,a," in here

        before = set(client.run(os.getpid).values())
        monkeypatch.setattr(remote, "Workers", soon(lambda: os.kill(min(before), signal.SIGKILL)))
        assert_identical(table(executor=client), serial["wild"])
        deadline = time.monotonic() + 120
        while len(client.nthreads()) < 2 and time.monotonic() < deadline:
            time.sleep(0.2)
        assert len(set(client.run(os.getpid).values()) - before) == 1
