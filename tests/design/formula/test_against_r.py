"""R's model.frame is the judge of what a formula means."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from formula_data import DATA, design_of

import nnhyptest as nh

LINES = Path(__file__).with_name("as_r_users_write.txt").read_text().splitlines()
CASES = [line.partition(" => ") for line in LINES if line and not line.startswith("#")]
ACCEPTED = [formula for formula, _, words in CASES if not words]
REFUSED = {formula: words.split(" | ") for formula, _, words in CASES if words}
JUDGE = """function(text, data) {
    frame <- model.frame(as.formula(text), data, drop.unused.levels = TRUE)
    crossed <- attr(terms(frame), "factors")
    used <- rowSums(crossed) > 0
    plain <- function(column) {
        if (is.character(column)) column <- factor(as.vector(column))
        list(as.numeric(column) - is.factor(column), as.character(levels(column)))
    }
    list(
        lapply(frame[c(1, which(used))], plain),
        rep_len(c(model.offset(frame), 0), nrow(frame)),
        lapply(which(colSums(crossed > 0) > 1), function(k) which(crossed[used, k] > 0))
    )
}"""


@pytest.fixture(scope="module")
def judge(r):
    from rpy2 import robjects

    def in_r(column):
        if column.dtype.kind == "M":
            return r["as.Date"](robjects.StrVector(column.dt.strftime("%Y-%m-%d").tolist()))
        if isinstance(column.dtype, pd.CategoricalDtype):
            cells, levels = (robjects.StrVector(list(x)) for x in (column, column.cat.categories))
            return r["factor"](cells, levels, ordered=bool(column.cat.ordered))
        vectors = {"b": robjects.BoolVector, "i": robjects.IntVector, "f": robjects.FloatVector}
        return vectors.get(column.dtype.kind, robjects.StrVector)(column.tolist())

    columns = robjects.ListVector({name: in_r(DATA[name]) for name in DATA})
    data, function = r["data.frame"](columns, **{"check.names": False}), r(JUDGE)
    return lambda formula: function(formula, data)


def spelt(levels):
    """R pads an Inf. A condition is a number in R's frame, and a factor only in its design."""
    levels = [level.replace(" ", "").upper() for level in levels]
    return [] if levels == ["FALSE", "TRUE"] else levels


def test_there_are_enough():
    assert len(ACCEPTED) >= 80


@pytest.mark.parametrize("formula", ACCEPTED)
def test_the_columns_are_those_of_r(formula, judge):
    (response, *columns), offset, crossed = judge(formula)
    design = design_of(formula)
    ours = [(covariate.values, covariate.levels) for covariate in design.covariates]
    ours += [(composite.values, ()) for composite in design.composites]
    np.testing.assert_allclose(design.response.y, response[0], rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(design.response.offset, offset, rtol=1e-12)
    positions = []
    for values, levels in columns:
        same = [np.allclose(own, values, rtol=1e-12, atol=1e-12) for own, _ in ours]
        positions.append(same.index(True))
        assert spelt(ours[positions[-1]][1]) == spelt(levels)
    assert sorted(positions) == list(range(len(ours)))
    products = {frozenset(positions[k - 1] for k in members) for members in crossed}
    assert {frozenset(each.members) for each in design.interactions} == products


@pytest.mark.parametrize("formula", ACCEPTED)
def test_a_few_rows_as_new_data_are_encoded_as_they_were_fitted(formula):
    design = design_of(formula)
    rows = design.rows(DATA[5:8])
    np.testing.assert_allclose(rows.inputs.dense, design.inputs.dense[5:8], atol=1e-12)
    np.testing.assert_allclose(rows.offset, design.response.offset[5:8])


@pytest.mark.parametrize("formula", REFUSED)
def test_a_refusal_names_the_construct_and_what_works(formula):
    with pytest.raises(nh.NNHypTestError) as caught:
        design_of(formula)
    assert all(words in str(caught.value) for words in REFUSED[formula]), caught.value
