"""Stata, SPSS and SAS: the codes are the data, and labels only name them."""

import re
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import nnhyptest as nh
from nnhyptest._cli.files import read_table
from nnhyptest._design import read_dataset

RNG = np.random.default_rng(1)
DATA = pd.DataFrame(
    {
        "y": RNG.normal(size=200),
        "age": np.resize(np.arange(18.0, 91), 200),
        "arm": np.arange(200.0) % 2,
        "scale": np.arange(200.0) % 7 + 1,
        "rating": np.arange(200.0) % 3 + 1,
        "twice": np.arange(200.0) // 2 % 3,
    }
)
DATA["income"] = DATA.age * 10
LABELS = {
    "age": {90: "90 or older"},
    "arm": {0: "Placebo", 1: "Drug"},
    "scale": {1: "Never", 7: "Always"},
    "rating": {1: "Poor", 2: "Fair", 3: "Good", 9: "Refused"},
    "twice": {0: "None", 1: "Other", 2: "Other"},
    "income": {-9: "Refused"},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled")
    pyreadstat.write_sav(DATA, folder / "d.sav", variable_value_labels=LABELS)
    DATA.to_stata(folder / "d.dta", write_index=False, value_labels=LABELS)
    return folder


@pytest.fixture(scope="module", params=["d.sav", "d.dta"])
def frame(request, folder):
    return read_table(str(folder / request.param), "y ~ age")


@pytest.mark.parametrize("name", ["age", "scale", "income"])
def test_some_labels_leave_a_number(name, frame):
    dataset = read_dataset(f"y ~ {name}", frame)
    assert dataset.columns[name].values.tolist() == DATA[name].tolist()
    assert "is read as a number" in str(dataset.notes[0])


def test_a_label_for_each_value_makes_a_factor_in_the_order_of_its_codes(frame):
    dataset = read_dataset("y ~ arm + rating + twice", frame)
    assert [dataset.columns[name].levels for name in ("arm", "rating", "twice")] == [
        ("Placebo", "Drug"),
        ("Poor", "Fair", "Good"),
        ("None", "Other (1)", "Other (2)"),
    ]
    assert "as a factor" in str(dataset.notes[0]) and "0 = Placebo" in str(dataset.notes[0])


@pytest.mark.parametrize("formula", ["y ~ lin(rating)", "y ~ log(rating)", "rating ~ y"])
def test_a_formula_that_needs_a_number_gets_the_codes(formula, frame):
    dataset = read_dataset(formula, frame)
    assert dataset.columns["rating"].values.tolist() == DATA.rating.tolist()
    assert len(dataset.warnings) == formula.startswith("rating")


def test_new_data_is_read_as_the_fitted_data_was(frame):
    columns, *_ = read_dataset("y ~ age + arm", frame).like(frame[frame.age == 90])
    assert columns["age"].values.tolist() == [90, 90] and columns["arm"].values.tolist() == [0, 1]


def test_spss_codes_for_missing_values(tmp_path):
    data = DATA.assign(age=DATA.age.mask(DATA.index < 10, 999), town=np.resize([*"abcd"], 200))
    missing = {"age": [{"lo": 900, "hi": 999}], "town": ["d"]}
    pyreadstat.write_sav(data, file := str(tmp_path / "d.sav"), missing_ranges=missing)
    dataset = read_dataset("y ~ age", frame := read_table(file, "y ~ age"))
    assert len(dataset.index) == 190 and "'999' is declared a missing value" in dataset.notes[0]
    assert read_dataset("y ~ town", frame).n_dropped == 50


def test_frames_from_pandas_own_readers(folder):
    spss = pd.read_spss(folder / "d.sav")
    columns = read_dataset("y ~ age + arm + income", spss).columns
    assert columns["arm"].levels == ("Placebo", "Drug")
    assert columns["age"].values.tolist() == DATA.age.tolist()
    assert columns["income"].kind == "number"
    stata = pd.read_stata(folder / "d.dta", columns=["y", "age", "scale", "income"])
    with pytest.raises(nh.NNHypTestError, match="convert_categoricals=False"):
        read_dataset("y ~ age", stata)
    assert len(read_dataset("y ~ scale + income", stata).warnings) == 2
    assert not read_dataset("y ~ C(age) + C(scale)", stata).warnings


@pytest.mark.parametrize("ending", ["sav", "dta", "xpt", "sas7bdat"])
def test_what_haven_writes(ending, r, tmp_path):
    r(f"""function(file) {{
      x <- c(0, 2, NA, 4)
      day <- as.Date("2020-01-01") + x
      d <- data.frame(y = 1:4, x, day, when = as.POSIXct(day) + 21600, g = c("a", "b", "", "a"))
      if ("{ending}" != "sav") d$x[3] <- haven::tagged_na(if ("{ending}" == "dta") "a" else "A")
      if ("{ending}" != "dta") d$span <- hms::hms(hours = 18 * x)
      suppressWarnings(haven::write_{ending[:3]}(d, file))
    }}""")(file := str(tmp_path / f"d.{ending}"))
    frame = read_table(file, "y ~ x")
    expected = {"x": [0, 2, 4], "day": [18_262, 18_264, 18_266], "g": [0, 1, 0]}
    expected["when"] = [day + 0.25 for day in expected["day"]]
    expected |= {} if ending == "dta" else {"span": [0, 1.5, 3]}
    for name, values in expected.items():
        assert read_dataset(f"y ~ {name}", frame).columns[name].values.tolist() == values


def test_cells_that_pandas_leaves_undecoded(tmp_path):
    data = DATA[["y", "arm"]].assign(g=np.resize(["a", "b", ""], 200), x=DATA.age.shift())
    pyreadstat.write_xport(data, tmp_path / "d.xpt", file_format_version=5)
    columns = read_dataset("y ~ arm + g", pd.read_sas(tmp_path / "d.xpt", encoding=None)).columns
    assert set(columns["arm"].values) == {0, 1} and columns["g"].levels == ("a", "b")
    data.to_stata(tmp_path / "d.dta")
    tagged = pd.read_stata(tmp_path / "d.dta", convert_missing=True)
    tagged.loc[1, "x"] = pd.io.stata.StataMissingValue(102)
    assert read_dataset("y ~ x", tagged).n_dropped == 2


def test_statas_times_with_leap_seconds(tmp_path):
    data = DATA.assign(when=(DATA.age + 3_653) * 86_400_000)
    pyreadstat.write_dta(data, file := str(tmp_path / "d.dta"), variable_format={"when": "%tC"})
    when = read_dataset("y ~ when", read_table(file, "y ~ when")).columns["when"]
    assert (when.kind, when.values.tolist()) == ("date", DATA.age.tolist())


@pytest.mark.parametrize(
    ("formula", "family"),
    [("y ~ arm + age + lin(rating)", "gaussian"), ("I(scale + 0.125) ~ y", "ordinal")],
)
def test_a_saved_screen_names_no_label_or_value(formula, family, frame, tmp_path):
    screen = nh.screen(formula, frame, ["twice"], family=family, gam="statsmodels", rng=1)
    screen.save(tmp_path / "saved")
    stored = zipfile.ZipFile(tmp_path / "saved").read("nnhyptest.json").decode()
    assert not re.search(r"Placebo|or older|Fair|Never|3\.125", stored)
    assert re.search("Placebo|Never", str(screen.summary()))
