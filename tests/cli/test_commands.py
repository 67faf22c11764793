import io
import json
import os
import resource
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import quick, small

import nnhyptest as nh
from nnhyptest._cli import main
from nnhyptest._cli.spelling import FLAGS
from nnhyptest._cli.tables import formatted

PAPERS = "--method=permutation"  # whose p-values need enough resamples


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small().assign(subject=lambda d: d.index // 2).to_csv("data.csv", index=False)
    return lambda *arguments: CliRunner().invoke(main, arguments)


def test_the_flags_give_the_table_of_the_same_call_in_python(run):
    flags = "--cluster subject --hypothesis interaction --hypothesis association --term a"
    flags += " --resamples 59 --stop-after 0 --adjust bh --seed 4 --jobs 1 --checkpoint kept"
    command = ["test", "data.csv", "I(y > 0) ~ a + b", "--family=binomial", *flags.split()]
    data = pd.read_csv("data.csv")
    fit = nh.fit("I(y > 0) ~ a + b", data, family="binomial", cluster="subject", rng=4)
    options = {"terms": "a", "n_resamples": 59, "stop_after": None, "adjust": "bh"}
    result = fit.test(["interaction", "association"], **options)

    assert run(*command, "--save=result").stdout == f"{result.summary()}\n"
    assert str(nh.load("result").summary()) == str(result.summary())
    as_csv, as_json = (run(*command, f"--format={form}") for form in ("csv", "json"))
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(as_csv.stdout)), result.table)
    assert json.loads(as_json.stdout) == result.table.to_dict("records")
    assert "The event is" in as_csv.stderr and "seed 4" in as_csv.stderr


@pytest.mark.parametrize(
    ("flags", "call"),
    [
        (
            "effects --by g --level 0.9 --exponentiate",
            lambda f: f.effects(0.9, by="g", exponentiate=True),
        ),
        ("curve --term a --by g", lambda f: f.curve("a", by="g")),
        ("effects --term a --by g --by b", lambda f: f.effects(terms="a", by=["g", "b"])[1:4]),
        ("means --term a --at -1 --at 0.5", lambda f: f.means("a", at=[-1, 0.5])),
        (
            "contrasts --term g --reference top --scale ratio",
            lambda f: f.contrasts("g", reference="top", scale="ratio"),
        ),
        ("slopes --level 0.8", lambda f: f.slopes(0.8)),
        ("importance --term b --save kept --resamples 19", lambda f: f.importance(terms="b")),
    ],
)
def test_a_table_is_that_of_the_same_call_in_python(run, flags, call):
    command = ["test", "data.csv", "I(y > 0) ~ a + b + g", "--family=binomial", "--seed=4"]
    done = run(*command, "--format=csv", "--table", *flags.split())
    table = call(nh.fit(command[2], pd.read_csv("data.csv"), family="binomial", rng=4))
    printed = pd.read_csv(io.StringIO(done.stdout)).loc[table.index, table.columns]
    pd.testing.assert_frame_equal(printed, table)


@pytest.mark.parametrize(
    "options",
    [
        {"weights": "w", "strata": "g"},
        {"frequency": "w"},
        {"time": "t", "family": "QuasiPoisson"},
        {"dispersion": 2.5, "family": "poisson"},
    ],
)
def test_each_design_has_its_flag(run, options):
    """The file has decimal commas, in the design's columns too."""
    data = small().assign(y=np.arange(60) % 7, w=1.0 + np.arange(60) % 4, t=np.arange(60) / -8)
    data.to_csv("data.csv", index=False, sep=";", decimal=",")
    flags = [f"--{name}={value}" for name, value in options.items()]
    done = run("test", "data.csv", "y ~ a", "--seed=1", "--table=effects", "--format=csv", *flags)
    expected = nh.fit("y ~ a", data, rng=1, **options).effects()
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(done.stdout)), expected)


def test_a_dispersion_is_refused_by_its_flag(run):
    done = run("test", "data.csv", "I(y > 0) ~ a", "--family=binomial", "--dispersion=2")
    assert done.exit_code == 2 and "--dispersion can only be 1" in done.stderr
    flags = "--family=binomial --dispersion=1 --cluster=subject"
    done = run("screen", "data.csv", "I(y > 0) ~ a", "b", *flags.split())
    assert done.exit_code == 2 and "--dispersion cannot be used with --cluster" in done.stderr


def test_a_flag_without_its_table_is_refused(run):
    done = run("test", "data.csv", "y ~ a", "--exponentiate")
    assert done.exit_code == 2 and "goes with --table effects" in done.stderr


def test_an_open_limit_is_valid_json():
    assert formatted(pd.DataFrame({"lower": [-float("inf")]}), "json").split()[3] == "null"


def test_warnings_go_to_standard_error(run):
    done = run("test", "data.csv", "y ~ a + b", "--resamples=9", "--format=json", PAPERS)
    assert len(json.loads(done.stdout)) == 4
    assert done.stderr.startswith("Warning: With 9 resamples")


def test_messages_name_flags_and_not_pythons_arguments(run):
    command = ["test", "data.csv", "I(y > 0) ~ a + b", "--resamples=9", "--hypothesis=association"]
    command.append(PAPERS)
    as_text, as_csv = run(*command), run(*command, "--format=csv")
    for text in (as_text.stdout, as_text.stderr + as_csv.stderr):
        text = " ".join(text.split())
        assert "Use --resamples 39 or more" in text and "consider --family binomial" in text
        assert "n_resamples" not in text
    assert "--resamples must be" in run(*command, "--resamples=99999999").stderr


def test_each_respelling_is_a_flag():
    flags = {flag for each in main.commands.values() for o in each.params for flag in o.opts}
    assert set(FLAGS.values()) <= flags


def test_a_name_stays_text_in_a_spreadsheet(run):
    small().rename(columns={"a": "=1+1", "b": "@b"}).to_csv("odd.csv", index=False)
    done = run("test", "odd.csv", "y ~ .", "--resamples=9", "--format=csv")
    assert set(pd.read_csv(io.StringIO(done.stdout)).term) == {"'=1+1", "'@b", "g"}


BOTH_FILES = ["test", "data.csv", "y ~ a", "--resamples=9", "--save=f", "--report=r.html"]


@pytest.fixture
def bare_report(monkeypatch):
    monkeypatch.setattr("nnhyptest._cli.report.report", lambda *_: "page")


@pytest.mark.parametrize("arguments", [BOTH_FILES, ["demo", "--report=r.html"]], ids=lambda a: a[0])
@pytest.mark.parametrize("streams", [["stdout"], ["stdout", "stderr"]], ids="+".join)
def test_files_are_written_though_nobody_reads(arguments, streams, run, bare_report, monkeypatch):
    result = quick("y ~ a", small())
    if arguments[0] == "demo":
        monkeypatch.setattr(nh.Fit, "test", lambda self, **options: result)
    reader, writer = os.pipe()
    os.close(reader)
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="1"):
        for name in streams:
            patch.setattr(sys, name, os.fdopen(os.dup(writer), "w"))
        main(arguments)
    os.close(writer)
    assert Path("r.html").read_text() == "page"
    assert arguments[0] == "demo" or len(nh.load("f").table) == 2


def test_an_output_that_fails_loses_no_other(run, bare_report, tmp_path):
    os.mkfifo("f")  # only the saving itself refuses a pipe, after the run
    done = run(*BOTH_FILES)
    assert done.exit_code == 2 and "not a file" in done.stderr and done.stdout
    assert (tmp_path / "r.html").exists()


@pytest.mark.skipif(not os.access("/dev/full", os.W_OK), reason="there is no device that is full")
def test_a_full_standard_output(run, bare_report, monkeypatch, capsys, tmp_path):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="2"):
        patch.setattr(sys, "stdout", os.fdopen(os.open("/dev/full", os.O_WRONLY), "w"))
        main(BOTH_FILES)
    assert "Standard output could not be written" in capsys.readouterr().err
    assert (tmp_path / "f").exists() and (tmp_path / "r.html").exists()


def test_a_full_disk_leaves_the_old_report(run, bare_report, monkeypatch, tmp_path):
    result = quick("y ~ a", small())
    monkeypatch.setattr(nh.Fit, "test", lambda self, **options: result)
    result.summary()
    Path("r.html").write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2, limits[1]))
    try:
        done = run("demo", "--report=r.html")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("r.html").read_text() == "old" and not list(tmp_path.glob(".*"))
    assert done.exit_code == 2 and "could not be written" in done.stderr


def test_private_files_stay_private(run, bare_report, tmp_path):
    files = [tmp_path / name for name in ("f", "r.html", "kept")]
    for file in files:
        file.touch(0o600)
    assert run(*BOTH_FILES, "--checkpoint=kept").exit_code == 0
    assert all(file.stat().st_size and file.stat().st_mode & 0o777 == 0o600 for file in files)


MISTAKES = {
    "missing file": ["none.csv", "y ~ a"],
    "folder": [".", "y ~ a"],
    "bad formula": ["data.csv", "y ~ a +"],
    "unknown column": ["data.csv", "y ~ subjct"],
    "output over the data": ["data.csv", "y ~ a", "--report=data.csv"],
    "two outputs in one": ["data.csv", "y ~ a", "--save=out", "--checkpoint=out"],
    "no such folder": ["data.csv", "y ~ a", "--save=none/out"],
    "sheet of a text file": ["data.csv", "y ~ a", "--sheet=1"],
    "permuted clusters": ["data.csv", "y ~ a", "--cluster=subject", "--method=permutation"],
}


@pytest.mark.parametrize("kind", MISTAKES)
def test_a_mistake_exits_2_with_one_message(kind, run, snapshot, tmp_path):
    before = (tmp_path / "data.csv").read_bytes()
    done = run("test", *MISTAKES[kind])
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr == snapshot
    assert (tmp_path / "data.csv").read_bytes() == before


def test_doctor_finds_r_and_the_extras(r, run):
    found = " ".join(run("doctor").stdout.split())
    version = r('packageDescription("mgcv")$Version')[0]
    assert f"mgcv {version}" in found.replace(".".join(version.split("-")), version)
    assert "networks a vector" in found and "GPU:" in found and "Dask: found" in found
