"""Functions given what they do not expect."""

import contextlib

import numpy as np
from formula_data import DATA, design_of
from hypothesis import given, settings
from hypothesis import strategies as st

import nnhyptest as nh
from nnhyptest._design.formula.functions import FUNCTIONS
from nnhyptest._design.formula.tree import BINARY

ATOMS = [
    *("x", "age", "g", "site", "flag", "grade", "day", "0", "2", "-1", "0.5", "1e999", "TRUE"),
    *("NA", "'a'", "''", "'2020-03-01'", "c('a', 'b')", "c(1, NA)", "1:3", "Treatment()"),
]
OPTIONS = ["", "", "", "", "levels=", "labels=", "ref=", "na.rm=", "units=", "base=", "format="]
EXPRESSIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.builds(
            "{}({})".format,
            st.sampled_from(sorted(FUNCTIONS)),
            st.lists(st.builds(str.__add__, st.sampled_from(OPTIONS), inner), max_size=3).map(
                ", ".join
            ),
        )
        | st.builds("({} {} {})".format, inner, st.sampled_from(sorted(BINARY)), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=300)
@given(EXPRESSIONS)
def test_any_call_gives_finite_inputs_or_our_error(expression):
    with contextlib.suppress(nh.NNHypTestError):
        assert np.isfinite(design_of(f"y ~ z + I({expression})").rows(DATA[:3]).inputs.dense).all()
