import builtins
import contextlib

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support import assert_same_tests, fitted, quick, small

import nnhyptest as nh

DATA = small().assign(t=lambda d: np.exp(d.b), id=range(60), two=lambda d: (d.b > 0) * 5.0)


def asked(formula, data=DATA, **options):
    table = quick(formula, data, **options).table
    return {h: rows.term.tolist() for h, rows in table.groupby("hypothesis")}


@pytest.mark.parametrize(
    ("formula", "association", "nonlinearity"),
    [
        ("y ~ lin(a) + s(b, k=5, bs='tp')", ["a", "b"], ["a", "b"]),
        ("y ~ log(t) + I(a**2) + two", ["log(t)", "I(a**2)", "two"], ["log(t)", "I(a**2)"]),
        ("y ~ a + I(a**2) + g", ["a", "g"], ["a"]),
        ("y ~ C(two) + a + offset(log(t))", ["two", "a"], ["a"]),
        ("y ~ te(a, b)", ["a", "b"], ["a", "b"]),
        ("y ~ s(a) + s(b) + ti(a, b)", ["a", "b"], ["a", "b"]),
        ("y ~ a*g", ["a", "g"], ["a"]),
        ("y ~ a:b", ["a", "b"], ["a", "b"]),
        ("y ~ . - id - t - two", ["a", "b", "g"], ["a", "b"]),
        ("log(t) ~ Q('a') + `g`", ["a", "g"], ["a"]),
    ],
)
def test_terms_and_their_tests(formula, association, nonlinearity, gam):
    assert asked(formula, gam=gam) == {"association": association, "nonlinearity": nonlinearity}


def test_a_transformed_term_is_the_input_as_transformed():
    assert_same_tests(quick("y ~ a + log(t)", DATA), quick("y ~ a + b", DATA))


def test_a_caret_is_a_power_inside_i():
    assert_same_tests(quick("y ~ I(a^2)", DATA), quick("y ~ q", DATA.assign(q=DATA.a**2)))


def test_an_offset_is_taken_from_a_gaussian_response():
    assert_same_tests(quick("y ~ a + offset(t)", DATA), quick("I(y - t) ~ a", DATA))


def test_rows_are_dropped_before_a_transformation_sees_them():
    data = DATA.assign(a=DATA.a.mask(DATA.index == 0))
    assert_same_tests(quick("y ~ standardize(a)", data), quick("y ~ a", DATA[1:]))


def test_the_callers_variables_are_not_seen():
    z = DATA.a  # noqa: F841
    with pytest.raises(nh.NNHypTestError, match="no column 'z'"):
        fitted("y ~ z", DATA)


PIECES = [
    *("y", "a", "b", "g", "t", ".", "`a`", "Q('b')", "1", "0", "2.5", "1e999", "'low'", "k=3"),
    *("+", "+", "-", "*", ":", "/", "**", "^", "~", ",", "(", ")", ")", "==", ">", "|", "[", " "),
    *("s(", "lin(", "C(", "I(", "te(", "log(", "offset(", "scale(", "trap(", "eval(", "a.trap("),
    *("__import__('os')", "lambda:", " if ", " for ", "f'{trap()}'", ":=", "\n", "#", "\\"),
]
EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "g", "t", "two", "2", "0", ".", "y"]),
    lambda inner: (
        st.builds(
            "{}({})".format,
            st.sampled_from(["s", "lin", "C", "I", "log", "exp", "offset", "trap"]),
            inner,
        )
        | st.builds(
            "{} {} {}".format,
            inner,
            st.sampled_from(["+", "+", "-", "*", ":", "/", "**", ">", "==", ","]),
            inner,
        )
        | st.builds("te({}, {})".format, inner, inner)
    ),
    max_leaves=6,
)


@settings(max_examples=600)
@given(
    EXPRESSIONS.map("y ~ {}".format)
    | st.lists(st.sampled_from(PIECES), max_size=9).map(lambda pieces: "y ~ " + "".join(pieces))
    | st.text(max_size=20)
)
@example("~<")
@example("y ~ I(trap())")
@example("y ~ s(a, k=trap())")
@example("y ~ Q('a' + trap())")
@example("y ~ I(9**9**9**9 + a)")
def test_any_formula_gives_a_fit_or_our_error_and_executes_nothing(formula):
    calls = []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builtins, "trap", lambda *arguments: calls.append(arguments), raising=False)
        with contextlib.suppress(nh.NNHypTestError):
            assert np.isfinite(fitted(formula, DATA).predict()).all()
    assert not calls
