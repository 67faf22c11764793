"""Sets of markers, filters, and the files and columns that geneticists expect."""

import itertools

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from bgen import BgenWriter
from pgenlib import PgenWriter
from scipy import stats

import nnhyptest as nh

N, RNG = 800, np.random.default_rng(27)
MARKERS = RNG.binomial(2, [0.3] * 12 + [0.02] * 4, (N, 16)).astype(float)
NAMES, PLACES = [f"rs{k}" for k in range(16)], 100 * np.arange(1, 17)
PEOPLE = pd.DataFrame({"IID": [f"p{k}" for k in range(N)], "age": RNG.normal(size=N)})
PEOPLE["y"] = MARKERS[:, :8] @ ([0.25] * 4 + [0.35, -0.35] * 2) + RNG.normal(size=N)
MARKERS[:80, 11] = np.nan
SETS = {"same": NAMES[:4], "mixed": NAMES[4:8], "idle": NAMES[8:]}


def screened(candidates, data=PEOPLE, **options):
    options = {"gam": "statsmodels", "id": "IID", "n_jobs": 1} | options
    return nh.screen("y ~ age", data, candidates, **options)


def as_table(markers=MARKERS):
    return pd.DataFrame(markers).add_prefix("rs").assign(IID=PEOPLE.IID)


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    about = {"iid": PEOPLE.IID, "sid": NAMES, "chromosome": ["7"] * 16, "bp_position": PLACES}
    about |= {"allele_1": ["T"] * 16, "allele_2": ["C"] * 16}
    to_bed(path := tmp_path_factory.mktemp("genes") / "study.bed", MARKERS.copy(), about)
    return path


def test_sets_find_effects_of_one_sign_and_of_both(bed):
    table = screened(bed, sets=SETS).table
    assert (table.pvalue < 1e-6).tolist() == [True, True, False] and table.pvalue[2] > 0.01
    assert table["shape"][1] == "both signs" and table.pvalue_line[1] > 0.01
    assert table.n_markers.tolist() == [4, 4, 8] and (table.n == N).all()
    line = stats.linregress(MARKERS[:, :4].mean(axis=1), PEOPLE.y)
    assert table.estimate[0] == pytest.approx(line.slope, abs=line.stderr / 2)


def test_names_regions_and_files_agree(bed, tmp_path):
    (names := tmp_path / "names.txt").write_text(
        "gene snp\n"
        + "".join(f"{name}\t{member}\n" for name, own in SETS.items() for member in own)
    )
    (ends := tmp_path / "genes.bed").write_text(
        "chr7 99 400 same\n7 400 800 mixed\n7 800 1600 idle"
    )
    regions = {"same": "7:100-400", "mixed": "chr7:500-800", "idle": "7:900-1,600"}
    expected = screened(bed, sets=SETS).table
    for sets in (names, ends, regions):
        pd.testing.assert_frame_equal(screened(bed, sets=sets).table, expected)


def test_a_gene_named_set_is_no_header(bed, tmp_path):
    (path := tmp_path / "genes.txt").write_text("gene snp\nSET rs0\nSET rs1\n")
    assert screened(bed, sets=path).table[["term", "n_markers"]].values.tolist() == [["SET", 2]]


def test_a_region_without_markers_is_explained(bed):
    for region, message in {"3:1-500": "lie in '7:100-1600'", "7:900-100": "ends before"}.items():
        with pytest.raises(nh.NNHypTestError, match=message):
            screened(bed, sets={"gene": region})


def test_copies_of_a_marker_count_as_that_marker():
    copies = as_table(MARKERS[:, [0] * 5])
    one, five = screened(copies, sets={"one": "rs0", "five": NAMES[:5]}).table.pvalue
    assert np.log(five) == pytest.approx(np.log(one), rel=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sets": {"a": ["other"]}}, "No set holds a candidate"),
        ({"sets": {"a": "7:1-9"}}, "Regions need a file of genotypes"),
        ({"sets": ["rs1"]}, "must map each name"),
        ({"min_maf": 0.2, "max_maf": 0.1}, "is above the largest"),
        ({"min_maf": 5}, "a share from 0 to 0.5"),
    ],
)
def test_bad_sets_and_filters_are_refused(options, message):
    with pytest.raises(nh.NNHypTestError, match=message):
        screened(as_table(), **options)


def test_frequencies_and_filters(bed):
    table = screened(bed, min_maf=0.05, max_missing=0.05).table
    np.testing.assert_allclose(table.frequency, np.nanmean(MARKERS, axis=0) / 2, rtol=1e-5)
    assert table.note.tolist() == [""] * 11 + ["too often missing"] + ["too rare"] * 4
    assert (set(table.allele), set(table.other_allele)) == ({"T"}, {"C"})
    np.testing.assert_allclose(table.pvalue[:11], screened(bed).table.pvalue[:11], rtol=1e-3)


def test_a_hit_has_its_shape(bed):
    steps = 1.5 * (MARKERS[:, 8] == 2) + MARKERS[:, 9] * PEOPLE.age
    table = screened(bed, PEOPLE.assign(y=steps + RNG.normal(size=N))).table
    assert table["shape"][8:10].tolist() == ["recessive", "interaction"]
    assert table.pvalue[9] < 1e-6 * table.pvalue_line[9]


def write_pgen(path, dosages):
    with PgenWriter(bytes(path), N, 16, nonref_flags=False, dosage_present=True) as file:
        for own in np.nan_to_num(dosages.T, nan=-9).astype(np.float32, order="C"):
            file.append_dosages(own)
    path.with_suffix(".psam").write_text("\n".join(["#IID", *PEOPLE.IID]))
    lines = (f"7\t{at}\t{name}\tC\tT" for at, name in zip(PLACES, NAMES, strict=True))
    path.with_suffix(".pvar").write_text("\n".join(["##x", "#CHROM\tPOS\tID\tREF\tALT", *lines]))


def write_bgen(path, dosages):
    with BgenWriter(path, N, samples=PEOPLE.IID.tolist()) as file:
        for name, at, share in zip(NAMES, PLACES.tolist(), dosages.T / 2, strict=True):
            chances = np.c_[(1 - share) ** 2, 2 * share * (1 - share), share**2]
            file.add_variant(name, name, "7", at, ["C", "T"], chances, bit_depth=16)


@pytest.mark.parametrize("write", [write_pgen, write_bgen])
def test_files_of_dosages_give_the_numbers_of_a_table(write, tmp_path):
    dosages = 0.9 * MARKERS + 0.2 * RNG.random(MARKERS.shape)
    write(path := tmp_path / f"study.{write.__name__[-4:]}", dosages)
    found, expected = screened(path).table, screened(as_table(dosages)).table
    numbers = ["n", "estimate", "se"]
    pd.testing.assert_frame_equal(found[numbers], expected[numbers], atol=0.002)
    assert found.loc[3, ["allele", "other_allele", "position"]].tolist() == ["T", "C", 400]


def test_names_in_the_plot_do_not_touch():
    copies = PEOPLE.y.to_numpy()[:, None] + 3 * RNG.normal(size=(N, 60))
    screen = screened(as_table(copies).add_prefix("a long name ").assign(IID=PEOPLE.IID))
    (figure := screen.plot()).draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) > 2
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    assert "allele" not in str(screen.summary()) and "allele" not in screen.table
