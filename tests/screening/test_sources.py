"""Candidates from files, matched on identifiers; and one table, however a screen is run."""

import io
import multiprocessing
import os
import signal
import subprocess
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from distributed import Client, LocalCluster
from matplotlib import pyplot
from support import ENVIRONMENT, command, n_kept, soon

import nnhyptest as nh
from benchmarks import genomes
from nnhyptest._cli import main
from nnhyptest._running import remote, screens

RNG = np.random.default_rng(0)
DATA = genomes.people(1_002, RNG)
MARKERS = genomes.genotypes(DATA, 5_200, RNG, frequencies=0.3)
DATA["y"] = genomes.cases(0.3 * DATA["age"] + 1.2 * MARKERS[3], 0.4, RNG)
NUMBERS = ["n", "estimate", "se", "pvalue"]


def screened(candidates, data=DATA, **options):
    options = {"gam": "statsmodels", "rng": 1, "family": "binomial", "id": "IID"} | options
    return nh.screen("y ~ age + sex", data, candidates, **options)


@pytest.fixture
def bed(tmp_path):
    return genomes.write_plink(tmp_path / "few", DATA, [MARKERS[:44]])


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    path = genomes.write_plink(tmp_path_factory.mktemp("many") / "many", DATA, [MARKERS])
    return path, screened(path, n_jobs=1).table


def test_every_source_gives_the_same_numbers_in_any_order_of_rows(tmp_path):
    from bed_reader import to_bed

    values = np.where(RNG.random((1_002, 20)) < 0.05, np.nan, MARKERS[:20].T)
    expected, order = screened(values, id=None).table, RNG.permutation(1_002)
    assert expected.n.tolist() == (~np.isnan(values)).sum(axis=0).tolist()
    table = pd.DataFrame(values).add_prefix("m").astype("Int8").assign(IID=DATA["IID"]).iloc[order]
    table.to_parquet(tmp_path / "m.parquet")
    to_bed(tmp_path / "m.bed", values[order], {"iid": table["IID"], "allele_1": ["T"] * 20})
    table.set_index("IID").to_parquet(tmp_path / "indexed.parquet")
    indexed = table.set_index("IID"), tmp_path / "indexed.parquet"
    for source in (
        table,
        *indexed,
        tmp_path / "m.parquet",
        str(tmp_path / "m"),
        tmp_path / "m.bed",
    ):
        found = screened(source).table
        pd.testing.assert_frame_equal(found[NUMBERS], expected[NUMBERS], rtol=2e-3, atol=1e-5)
    assert list(found)[7:11] == ["note", "chromosome", "position", "allele"]
    assert set(found.allele) == {"T"} and found.estimate[3] > 1


def test_unmatched_rows_are_left_out_and_named(bed):
    data = DATA.iloc[5:].copy()
    data.loc[[7, 8], "IID"] = ["nobody", None]
    with pytest.warns(nh.NNHypTestWarning, match="'nobody' and 'NA'.*2 were left out"):
        screen = screened(bed, data)
    assert screen.nobs == 995 and "that the data lacks were left out: 7" in str(screen.summary())
    kept = data.drop([7, 8])
    expected = screened(MARKERS[:44].T[kept.index], kept, id=None).table
    pd.testing.assert_frame_equal(screen.table[NUMBERS], expected[NUMBERS], rtol=2e-3, atol=1e-5)


def test_numbers_as_identifiers_match_their_text():
    table = pd.DataFrame({"m": MARKERS[3], "IID": np.arange(1_002).astype(str)})[::-1]
    assert screened(table, DATA.assign(IID=np.arange(1_002.0))).table.pvalue[0] < 1e-15


def cut(path, count):
    path.write_bytes(path.read_bytes()[:-count])


def edit_fam(bed, change):
    fam = bed.with_suffix(".fam")
    fam.write_text(change(fam.read_text()))


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda bed: cut(bed, 9), {}, "it was cut short"),
        (lambda bed: cut(bed.with_suffix(".bim"), 18), {}, "cut short"),
        (lambda bed: cut(bed.with_suffix(".fam"), 1_000), {}, "cut short"),
        (lambda bed: bed.with_suffix(".fam").unlink(), {}, "few.fam is absent"),
        (lambda bed: bed.write_text("chr1\t10\t20\n"), {}, "not a .bed file of genotypes"),
        (lambda bed: edit_fam(bed, lambda text: "FID IID PAT MAT SEX Y\n" + text), {}, "a header"),
        (lambda bed: edit_fam(bed, lambda text: text.partition("\n")[2]), {}, "more samples"),
        (
            lambda bed: edit_fam(bed, lambda text: text.replace(" p7 ", " p8 ")),
            {},
            "In few.bed, identifiers repeat: 'p8'",
        ),
        (id, {"data": pd.concat([DATA, DATA[:2]])}, "'p0' and 'p1'.*cluster='IID'"),
        (id, {"data": DATA.assign(IID=range(1_002))}, "No value of 'IID'.*'0'.*'p0'"),
        (id, {"id": None}, "Pass id="),
    ],
)
def test_faults_of_a_file_are_named(bed, spoil, options, message):
    spoil(bed)
    with pytest.raises(nh.NNHypTestError, match=message):
        screened(bed, **options)


def test_faults_of_other_sources_are_named(tmp_path):
    table = pd.DataFrame(MARKERS[:5].T).add_prefix("m")
    table.to_parquet(nameless := tmp_path / "a.parquet")
    table.assign(IID=DATA["IID"]).to_parquet(short := tmp_path / "b.parquet")
    cut(short, 50)
    for candidates, id, message in (
        (nameless, "IID", "no column 'IID'"),
        (short, "IID", "cut short"),
        (MARKERS[:5], None, "have 5 rows"),
        (table[::-1], None, "by label or by position"),
        (table.assign(IID=DATA["IID"].to_numpy()[::-1]), None, "Pass id='IID'"),
        (table, "IID", "leave id= out"),
        (["age", "agee"], None, "Did you mean 'age'"),
        ([], None, "no candidates"),
        (3, None, "candidates must be"),
    ):
        with pytest.raises(nh.NNHypTestError, match=message):
            screened(candidates, id=id)


def test_a_saved_screen_is_whole(bed, tmp_path):
    screen = screened(bed, hypotheses=["association", "nonlinearity"])
    screen.save(tmp_path / "screen.nnh")
    loaded = nh.load(tmp_path / "screen.nnh")
    pd.testing.assert_frame_equal(loaded.table, screen.table, check_exact=True)
    assert str(loaded.summary()) == str(screen.summary())
    assert "Relatives need cluster=" in " ".join(str(loaded.summary()).split())
    assert str(loaded.summary(top=1)).splitlines()[5].startswith("m3 ")


def test_the_plots_keep_every_point_that_can_be_seen(many):
    screen = screened(many[0])
    heights = np.sort(-np.log10(screen.table.pvalue))
    for kind in ("manhattan", "qq"):
        (panel,) = screen.plot(kind).axes
        dots = [line.get_ydata() for line in panel.lines if line.get_marker() == "o"]
        drawn = np.sort(np.concatenate(dots))
        assert len(drawn) < len(heights) and drawn[-1] == heights[-1]
        assert abs(heights[:, None] - drawn).min(axis=1).max() < heights[-1] / 250
    pyplot.close("all")
    assert screen.inflation["association"] == pytest.approx(1, abs=0.15)


def test_the_command_line(bed, tmp_path):
    wide = DATA.assign(m0=MARKERS[0], m1=MARKERS[1])
    wide.to_csv(file := tmp_path / "people.csv", index=False, sep=";", decimal=",")
    (wide[["m0", "m1"]] / 4).assign(IID=DATA["IID"])[::-1].to_csv(
        quarters := tmp_path / "m.csv", index=False, sep=";", decimal=","
    )
    expected = screened(bed).table.pvalue

    def run(candidates, *more):
        flags = ["--id=IID", "--family=binomial", "--gam=statsmodels", "--seed=1", *more]
        return CliRunner().invoke(
            main, ["screen", str(file), "y ~ age + sex", str(candidates), *flags]
        )

    for candidates, count in ((bed, 44), ("m*", 2), ("m0, m1", 2), (quarters, 2)):
        table = pd.read_csv(io.StringIO(run(candidates, "--format=csv").stdout))
        np.testing.assert_allclose(table.pvalue, expected[:count], rtol=2e-3)
    assert "The top candidates" in run(bed, f"--report={tmp_path / 'page.html'}").stdout
    assert (tmp_path / "page.html").read_text().count("<img") == 2
    refused = run(bed, f"--save={bed.with_suffix('.fam')}")
    assert refused.exit_code == 2 and "the same file as the data" in refused.stderr


def assert_same(screen, expected):
    pd.testing.assert_frame_equal(screen.table, expected, check_exact=True)


def test_on_threads_and_on_a_pool_that_loses_a_worker(many, monkeypatch):
    path, expected = many
    assert_same(screened(path, n_jobs=3), expected)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert_same(screened(path, executor=pool), expected)
        pid = pool.submit(os.getpid).result()
        monkeypatch.setattr(remote, "Workers", soon(lambda: os.kill(pid, signal.SIGKILL)))
        with pytest.warns(nh.NNHypTestWarning, match="lost its workers"):
            assert_same(screened(path, executor=pool), expected)


@pytest.mark.slow
def test_on_dask_with_a_worker_killed(many, monkeypatch):
    path, expected = many
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        before = set(client.run(os.getpid).values())
        monkeypatch.setattr(remote, "Workers", soon(lambda: os.kill(min(before), signal.SIGKILL)))
        monkeypatch.setattr("bed_reader.open_bed", None)  # workers read
        assert_same(screened(path, executor=client), expected)
        assert min(before) not in client.run(os.getpid, on_error="ignore").values()


SLOWED = """
    import sys, time
    import pandas as pd
    import nnhyptest as nh
    from nnhyptest._running import screens

    whole, calls = screens.outcomes, iter([0, 1.5, 600])
    screens.outcomes = lambda *task: time.sleep(next(calls)) or whole(*task)
    bed, data, path = sys.argv[1:]
    options = {"family": "binomial", "gam": "statsmodels", "id": "IID", "n_jobs": 1, "rng": 1}
    nh.screen("y ~ age + sex", pd.read_pickle(data), bed, checkpoint=path, **options)
"""


@pytest.mark.slow
def test_a_checkpoint_survives_a_kill_and_is_held_to_its_candidates(many, tmp_path, monkeypatch):
    (bed, expected), path = many, tmp_path / "run"
    DATA.to_pickle(tmp_path / "data")
    with subprocess.Popen(command(SLOWED, bed, tmp_path / "data", path), env=ENVIRONMENT) as child:
        try:
            while not n_kept(path):
                assert child.poll() is None
                time.sleep(0.05)
        finally:
            child.kill()
    calls, whole = [], screens.outcomes
    monkeypatch.setattr(screens, "outcomes", lambda *task: calls.append(1) or whole(*task))
    assert_same(screened(bed, checkpoint=path, rng=None), expected)
    assert 4 <= len(calls) < 6
    other = genomes.write_plink(tmp_path / "other", DATA, [MARKERS[::-1]])
    with pytest.raises(nh.NNHypTestError, match="differs in its candidates"):
        screened(other, checkpoint=path)
