"""A saved result opens whole, in any process, or gets a clear error."""

import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
import torch
from support import WITHOUT_R, fitted, pictures, python, quick, small, views

import nnhyptest as nh
from nnhyptest._base import limits
from nnhyptest._storage import archive

FORMULA = "y ~ lin(a) + exp(b) + g"
DATA = small().set_axis([f"row {k}" for k in range(60)])
DATA.loc["row 3", "a"] = np.nan


@pytest.mark.slow
def test_it_opens_in_a_new_process_without_r(r, tmp_path):
    result = nh.fit(FORMULA, DATA, gam="mgcv", rng=1).test(n_resamples=59)
    result.save(tmp_path / "result")
    script = WITHOUT_R + (
        "import json, support, nnhyptest as nh\n"
        "result = nh.load(sys.argv[1])\n"
        "print(json.dumps([support.views(result), support.pictures(result)]))"
    )
    there = json.loads(python(script, tmp_path / "result", MPLBACKEND="agg"))
    assert there == [views(result), pictures(result)]
    assert "mgcv" in there[0]["summary"]


KINDS = {
    "the paper's test": lambda: fitted(FORMULA, DATA).test(method="permutation", n_resamples=15),
    "a tuned NAM": lambda: quick(FORMULA, DATA, network=nh.NAM(l2=[1e-3, 1e-2], epochs=5)),
    "a group, in clusters": lambda: fitted(
        "I(y > 0) ~ a * b + g", DATA.assign(c=np.arange(60) // 2), family="binomial", cluster="c"
    ).test(["association", "interaction"], terms={"both": ["a", "b"]}, n_resamples=31),
    "a stated line, and a dispersion": lambda: quick(
        "n ~ lin(a) + b", DATA.assign(n=np.arange(60) % 7), family="poisson", dispersion=1.5
    ),
    "counts, dates and an index of two levels": lambda: quick(
        "n ~ scale(a) + day + offset(log(t))",
        DATA.assign(n=np.arange(60) % 7, t=2 + DATA.b**2, day=pd.date_range("2020", periods=60))
        .set_index(["g", "day"], drop=False)
        .iloc[::-1],
        family="poisson",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_comes_back_and_can_be_saved_again(kind, tmp_path):
    result = KINDS[kind]()
    result.save(path := tmp_path / "result")
    nh.load(path).save(path)
    loaded = nh.load(path)
    assert views(loaded) == views(result)
    pd.testing.assert_series_equal(loaded.fit.predict(), result.fit.predict())


def test_a_loaded_fit_predicts_new_rows_and_runs_further_tests(tmp_path):
    result = quick(FORMULA, DATA)
    result.save(tmp_path / "result")
    old, new = result.fit, nh.load(tmp_path / "result").fit
    pd.testing.assert_series_equal(new.predict(small(seed=5)), old.predict(small(seed=5)))
    tables = (fit.test("interaction", n_resamples=31).table for fit in (old, new))
    pd.testing.assert_frame_equal(*tables)


def test_your_own_module_says_what_was_not_saved(tmp_path):
    network = nh.TorchNetwork(lambda n: torch.nn.Linear(n, 1), epochs=2)
    result = fitted("y ~ a + b", DATA, network=network).test("association", n_resamples=15)
    result.save(tmp_path / "result")
    loaded = nh.load(tmp_path / "result")
    assert str(loaded.summary()) == str(result.summary())
    for what in (loaded.fit.predict, loaded.fit.test):
        with pytest.raises(nh.NNHypTestError, match="module of your own is not saved"):
            what()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    quick(FORMULA, DATA).save(path := tmp_path_factory.mktemp("saved") / "result")
    return path


def rewritten(saved, path, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(path, "w") as new:
        document = json.loads(old.read(archive.DOCUMENT))
        change(document)
        for name in old.namelist():
            new.writestr(name, json.dumps(document) if name == archive.DOCUMENT else old.read(name))
    return path


def test_a_file_cut_anywhere_is_refused(saved, tmp_path):
    whole = saved.read_bytes()
    for size in np.linspace(0, len(whole) - 1, 25).astype(int):
        (tmp_path / "cut").write_bytes(whole[:size])
        with pytest.raises(nh.NNHypTestError, match="cut short"):
            nh.load(tmp_path / "cut")


def test_a_changed_byte_is_noticed_or_changes_nothing(saved, tmp_path):
    whole, expected, n_refused = saved.read_bytes(), views(nh.load(saved)), 0
    for at in np.random.default_rng(0).integers(len(whole), size=60):
        (tmp_path / "bad").write_bytes(whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :])
        try:
            loaded = nh.load(tmp_path / "bad")
        except nh.NNHypTestError:
            n_refused += 1
        else:
            assert views(loaded) == expected
    assert n_refused > 30


def test_foreign_and_newer_files_are_refused(saved, tmp_path):
    (tmp_path / "pickle").write_bytes(pickle.dumps({"table": 1}))
    np.savez(tmp_path / "arrays.npz", a=np.ones(3))
    fitted(FORMULA, DATA).test(n_resamples=15, checkpoint=tmp_path / "checkpoint")
    rewritten(saved, tmp_path / "newer", lambda document: document.update(version=99))
    rewritten(saved, tmp_path / "partial", lambda document: document.pop("run"))
    causes = {
        "pickle": "not a result",
        "arrays.npz": "not a result",
        "checkpoint": "not a result",
        "newer": "upgrade nnhyptest",
        "partial": "damaged",
        "absent": "No such file",
    }
    for name, cause in causes.items():
        with pytest.raises(nh.NNHypTestError, match=cause):
            nh.load(tmp_path / name)


def test_what_would_be_too_large_to_open_is_not_written(tmp_path):
    too_much = np.broadcast_to(np.int8(0), limits.SAVED_BYTES)  # a view, which takes no memory
    with pytest.raises(nh.NNHypTestError, match=f"the limit is {limits.SAVED_BYTES:,}"):
        archive.write(tmp_path / "result", "result", {"values": too_much})
    assert not list(tmp_path.iterdir())


def test_a_failed_save_leaves_the_old_file(saved, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "result").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(nh.NNHypTestError, match="No space left"):
        nh.load(saved).save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_fit_saves_its_default_tests(tmp_path):
    fit = fitted("y ~ lin(a)", DATA)
    fit.save(tmp_path / "fit")
    pd.testing.assert_frame_equal(nh.load(tmp_path / "fit").table, fit.test().table)
