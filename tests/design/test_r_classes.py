"""Each class of R's columns has its meaning or is refused by name, in a file or a live frame."""

import numpy as np
import pandas as pd
import pytest

import nnhyptest as nh
from nnhyptest._api.estimates import as_table
from nnhyptest._cli.files import read_table
from nnhyptest._design import read_dataset

DAYS = [18_262, 18_263, 18_265]
# Four values each, of which the third is missing: the R code, the kind, and the other three.
READ = {
    "integer": ("c(1L, 2L, NA, 4L)", "number", [1, 2, 4]),
    "logical": ("c(TRUE, FALSE, NA, TRUE)", "factor", ["True", "False", "True"]),
    "text": ('c("b", "\\u00e4", NA, "b")', "factor", ["b", "ä", "b"]),
    "deferred": ("as.character(c(1L, 2L, NA, 4L))", "number", [1, 2, 4]),
    "date": ("day", "date", DAYS),
    "idate": ("data.table::as.IDate(day)", "date", DAYS),
    "last_day": (
        'as.Date(c("1970-01-01", "1600-01-01", NA, "9999-12-31"))',
        "date",
        [0, -135_140, 2_932_896],
    ),
    "posixct": ("as.POSIXct(day) + 6 * 3600", "date", np.add(DAYS, 0.25)),
    "posixlt": ('as.POSIXlt(as.POSIXct(day), tz = "America/New_York")', "date", DAYS),
    "hours": ('as.difftime(x * 24, units = "hours")', "duration", [1, 2, 4]),
    "weeks": ('as.difftime(x, units = "weeks")', "duration", [7, 14, 28]),
    "hms": ("hms::hms(hours = x * 12)", "duration", [0.5, 1, 2]),
    "itime": ("data.table::as.ITime(x * 10800)", "duration", [0.125, 0.25, 0.5]),
    "big": ("bit64::as.integer64(c(-1, 2^40, NA, 0))", "number", [-1, 2**40, 0]),
    "asis": ("I(x)", "number", [1, 2, 4]),
    "series": ("ts(x, start = 1990)", "number", [1, 2, 4]),
    "metres": (
        'structure(x, class = "units", units = list(numerator = "m"))',
        "number",
        [1, 2, 4],
    ),
    "scaled": ("scale(x, 1, 2)", "number", [0, 0.5, 1.5]),
    "hmisc": ('structure(x, label = "Age", class = c("labelled", "numeric"))', "number", [1, 2, 4]),
    "top_coded": ('haven::labelled(x, c("4 or more" = 4))', "number", [1, 2, 4]),
    "declared": ("haven::labelled_spss(c(1, 2, 999, 4), na_values = 999)", "number", [1, 2, 4]),
    "ranged": ("haven::labelled_spss(c(1, 2, -8, 4), na_range = c(-Inf, 0))", "number", [1, 2, 4]),
    "tagged": (
        'haven::labelled(c(0, 1, haven::tagged_na("a"), 0), '
        'c(Placebo = 0, Drug = 1, Refused = haven::tagged_na("a")))',
        "factor",
        ["Placebo", "Drug", "Placebo"],
    ),
    "lettered": (
        'haven::labelled(c("m", "f", NA, "m"), c(Male = "m", Female = "f"))',
        "factor",
        ["Male", "Female", "Male"],
    ),
}
REFUSED = {
    "survival": ('structure(cbind(time = 1:4, status = 1), class = "Surv")', "'Surv'"),
    "unknown": ('structure(x, class = "circular")', "'circular'"),
    "wide": ("cbind(letters[1:4], 'a')", "a matrix of 2 columns"),
    "lists": ("list(1, 2:3, NULL, cars)", "'list'"),
    "nested": ("data.frame(a = x)", "'data.frame'"),
    "complex": ("x * 1i", "'complex'"),
    "endless": ("day + Inf", "infinite"),
}
OTHERS = {
    "y": "c(0.3, 0.1, 0.9, 0.5)",
    "grade": 'ordered(c("low", "high", "mid", "low"), c("low", "mid", "high"))',
    "with_na": 'addNA(factor(c("a", "b", NA, "a")))',
}


@pytest.fixture(scope="module")
def tibble(r):
    codes = OTHERS | {name: case[0] for name, case in (READ | REFUSED).items()}
    return r(f"""local({{
      x <- c(1, 2, NA, 4)
      day <- as.Date("2020-01-01") + x - 1
      columns <- list({", ".join(f"{name} = {code}" for name, code in codes.items())})
      structure(columns, class = c("tbl_df", "tbl", "data.frame"), row.names = c(NA, -4L))
    }})""")


@pytest.fixture(scope="module", params=["live", "rds", "RData"])
def frame(request, tibble, r, tmp_path_factory):
    if request.param == "live":
        return as_table(tibble)
    file = str(tmp_path_factory.mktemp("r") / f"classes.{request.param}")
    r("saveRDS" if request.param == "rds" else "function(d, f) save(d, file = f)")(tibble, file)
    return as_table(read_table(file, "y ~ integer"))


@pytest.mark.parametrize("name", READ)
def test_read_with_its_meaning(name, frame):
    dataset, (_, kind, values) = read_dataset(f"y ~ {name}", frame), READ[name]
    column = dataset.columns[name]
    assert (column.kind, dataset.index.tolist(), dataset.warnings) == (kind, [1, 2, 4], ())
    read = np.array(column.levels)[column.values] if column.levels else column.values
    assert read.tolist() == list(values)


@pytest.mark.parametrize("name", REFUSED)
def test_refused_by_name(name, frame):
    with pytest.raises(nh.NNHypTestError, match=f"Column '{name}' .*{REFUSED[name][1]}"):
        read_dataset(f"y ~ {name}", frame)


def test_digits_as_characters_get_a_note_unless_the_formula_says_what_they_are(frame):
    assert "write factor(deferred)" in read_dataset("y ~ deferred", frame).notes[0]
    for term in ("integer", "factor(deferred)", "as.numeric(deferred)", "lin(deferred)"):
        assert "as text" not in " ".join(read_dataset(f"y ~ {term}", frame).notes)


def test_factors_keep_their_order_and_a_level_of_na(frame):
    dataset = read_dataset("y ~ grade + with_na", frame)
    grade, with_na = dataset.columns["grade"], dataset.columns["with_na"]
    assert (grade.levels, grade.ordered) == (("low", "mid", "high"), True)
    assert (with_na.levels, dataset.n_dropped) == (("a", "b", "<NA>"), 0)


@pytest.mark.parametrize("convert", ["tibble::as_tibble", "data.table::as.data.table", "identity"])
def test_kinds_of_data_frame_open_in_silence(convert, r, tmp_path, recwarn):
    r(f"function(f) saveRDS({convert}(mtcars), f)")(file := str(tmp_path / "cars.rds"))
    assert read_table(file, "mpg ~ wt").mpg.sum() == pytest.approx(642.9) and not recwarn


def test_what_pandas2ri_leaves(r):
    from rpy2.robjects import default_converter, pandas2ri

    air = r("""transform(airquality, hot = Ozone > 50, level = ifelse(Ozone > 50, "high", "low"),
                         big = bit64::as.integer64(Ozone - 50))""")
    with (default_converter + pandas2ri.converter).context() as converter:
        data = converter.rpy2py(air)
    assert len(read_dataset("Ozone ~ Solar.R + Wind + Temp", data).index) == 111
    for name in ("hot", "level"):
        assert len(read_dataset(f"Wind ~ {name}", data).columns[name].levels) == 2
    big = read_dataset("Wind ~ big", data).columns["big"].values
    assert big.tolist() == (nh.airquality().Ozone.dropna() - 50).tolist()


@pytest.mark.parametrize("dtype", ["int32", "float64", "Int64"])
def test_an_integer_na_as_reticulate_passes_it(dtype):
    data = nh.airquality().fillna(-(2**31)).astype({"Ozone": dtype, "Solar.R": dtype})
    dataset = read_dataset("Ozone ~ Solar.R + Wind + Temp", data)
    assert len(dataset.index) == 111 and "R's integer NA" in dataset.notes[0]
    assert dataset.like(pd.concat([data[:3], data[4:5]]))[-1].tolist() == [True] * 3 + [False]
