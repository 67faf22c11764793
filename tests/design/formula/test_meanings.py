"""What R's model.frame cannot judge: patsy's spellings, names, and which terms go together."""

import numpy as np
import pandas as pd
import pytest
from formula_data import DATA, design_of
from support import fitted

import nnhyptest as nh
from nnhyptest._additive.model import working_model
from nnhyptest._hypotheses.question import find_term


def names(design):
    return [term.name for term in design.terms]


@pytest.mark.parametrize(
    ("formula", "plain"),
    [
        ("y ~ a + b + I(a*b)", "y ~ a*b"),
        ("y ~ I(a*b) + a + b", "y ~ a*b"),
        ("y ~ a*b + I(b*a)", "y ~ a*b"),
        ("y ~ lin(a) + s(b) + lin(I(a*b))", "y ~ lin(a) + s(b) + a:b"),
        ("y ~ log(a) + b + I(log(a)*b)", "y ~ log(a)*b"),
        ("y ~ a + b + x + I(a*b*x)", "y ~ a + b + x + a:b:x"),
        ("y ~ a + b + I(a*b):x", "y ~ a + b + a:b:x"),
        ("y ~ I(a/b) + x + I(a/b*x)", "y ~ I(a/b)*x"),
        ("y ~ x + flag + I(x*flag)", "y ~ x*flag"),
        ("y ~ x + g %in% c('a', 'b')", "y ~ x + I(g != 'c')"),
        ("y ~ C(g, Treatment('b'))", "y ~ relevel(g, ref='b')"),
        ("y ~ C(g, Treatment(reference='b'))", "y ~ relevel(g, ref='b')"),
        ("y ~ C(g, Treatment(2))", "y ~ relevel(g, ref='b')"),
        ("y ~ C(code, Treatment(2))", "y ~ relevel(code, ref='2')"),
        ("y ~ C(g, contr.treatment(3, base=3))", "y ~ relevel(g, ref='b')"),
        ("y ~ C(g, contr.treatment, base=3)", "y ~ relevel(g, ref='b')"),
        ("y ~ C(g, Treatment)", "y ~ g"),
        ("y ~ g*x + relevel(g, 'b')", "y ~ relevel(g, 'b')*x"),
        ("y ~ I(g == \u201ca\u201d) + I(sex == \u2018M\u2019)", "y ~ I(g == 'a') + I(sex == 'M')"),
        ("post \u2212 pre \u223c x", "I(post - pre) ~ x"),
        ("y ~ np.maximum(x, np.pi / 9) + I(flag == True)", "y ~ pmax(x, pi / 9) + flag"),
        ("y ~ between(age, 30, 60)", "y ~ I(age >= 30 & age <= 60)"),
    ],
)
def test_two_spellings_are_one_model(formula, plain):
    one, other = design_of(formula), design_of(plain)
    np.testing.assert_array_equal(one.response.y, other.response.y)
    np.testing.assert_array_equal(one.inputs.dense, other.inputs.dense)
    assert working_model(one).components == working_model(other).components


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ("I(x^2)", "I(x**2)"),
        ("I((x+1.50)*-z/(a-(b-1e3)))", "I((x + 1.5) * -z / (a - (b - 1000.0)))"),
        ("I(-(-a)^2 + 2^-x)", "I(-(-a)**2 + 2**(-x))"),
        ('g=="a"', "I(g == 'a')"),
        ("I(np.log(`Solar.R`))", "log(Solar.R)"),
        ("I(!(x>0&flag==T))", "I(!(x > 0 & flag == TRUE))"),
        ("scale(x, scale = F)", "scale(x, scale=FALSE)"),
        ("relevel(factor(code), ref='2')", "code"),
        ("factor(cut(x, 3))", "cut(x, 3)"),
    ],
)
def test_a_terms_name(term, name):
    design = design_of(f"post - pre ~ {term}")
    assert (design.response.name, names(design)) == ("I(post - pre)", [name])
    assert find_term(design, term) is design.terms[0]


@pytest.mark.parametrize(
    "made", ["I(a/b)", "I(a*b^2)", "log(a + b)", "pmax(a, b)", "I(a > b)", "I(2*a*b)"]
)
def test_a_term_made_of_terms_leaves_the_null_model_with_each(made):
    design = design_of(f"y ~ a + log(b) + x + {made}")
    assert names(design) == ["a", "log(b)", "x"] and design.inputs.shape[1] == 3
    assert [set(each.terms) for each in working_model(design).components] == [
        *({0}, {1}, {2}),
        {0, 1},
    ]


@pytest.mark.parametrize("term", ["I(a / b)", "log(a + b)", "as.numeric(dose)"])
def test_the_square_of_any_term_is_tested_with_it(term):
    design = design_of(f"y ~ I({term}^2) + {term} + x")
    assert names(design) == [term, "x"]
    assert [set(each.terms) for each in working_model(design).components] == [{0}, {1}, {0}]


@pytest.mark.parametrize("terms", ["a + I(a*b)", "a + I(b > 3) + I(a/b)", "I(a/b) + I(a*b)"])
def test_a_term_that_the_others_leave_open_is_an_input(terms):
    assert len(design_of(f"y ~ {terms}").terms) == terms.count("+") + 1


@pytest.mark.parametrize(
    ("made", "words"), [("I(a + b)", "exact linear function"), ("s(I(a/b))", r"te\(a, b\)")]
)
def test_some_terms_made_of_terms_are_refused(made, words):
    with pytest.raises(nh.NNHypTestError, match=words):
        design_of(f"y ~ a + b + {made}")


@pytest.mark.parametrize("made", ["I(a*b)", "I(a/b)"])
def test_a_variable_is_not_hidden_by_a_term_made_of_it(made):
    """The effect is of over twenty standard errors: no seed would miss it."""
    rng = np.random.default_rng(1)
    a, b = rng.normal(3, 0.7, (2, 150))
    data = pd.DataFrame({"a": a, "b": b, "y": a + b + a * b + rng.normal(size=150)})
    fit = fitted(f"y ~ a + b + {made}", data)
    result = fit.test("association", terms="a", n_resamples=39, n_jobs=1)
    assert result.table.pvalue[0] < 1e-9
    assert (fit.compare().query("hypothesis == 'association'").pvalue < 1e-9).all()


@pytest.mark.parametrize("step", ["I(age > 50)", "factor(age > 50)", "cut(age, 3)"])
def test_steps_in_a_variable_are_tested_with_it(step):
    design = design_of(f"y ~ {step} + age + x")
    term = design.terms[0]
    assert names(design) == ["age", "x"] and term.can_curve
    assert (term.tangent[:, :-1] == 0).all()
    np.testing.assert_allclose(term.tangent[:, -1] * DATA.age.std(ddof=0), 1, rtol=1e-5)


def test_a_rounded_variable_keeps_its_slope():
    (term,) = design_of("y ~ as.Date(day) + I(day >= '2020-03-01')").terms
    np.testing.assert_allclose(term.tangent[:, 0] * term.scale, 1)


def test_a_column_hides_a_constant_only_as_in_r():
    data = DATA.assign(T=DATA.a, f=DATA.b, PI=DATA.pre)
    design = design_of("y ~ log(T) + I(flag == F) + I(x / F) + I(z * pi) + pi", data)
    assert names(design) == ["log(T)", "I(flag == FALSE)", "I(x / f)", "I(z * pi)", "PI"]


def test_the_summary_says_how_a_factor_was_counted():
    assert "'5', '10', '20' and '40'" in str(design_of("y ~ as.numeric(dose)").notes[-1])


@pytest.mark.parametrize("term", ["as.numeric(factor(code))", "cut(code, 3)", "C(code + 1)"])
def test_new_data_beyond_the_fitted_levels_is_refused(term):
    with pytest.raises(nh.NNHypTestError, match=r"not fitted|outside the breaks"):
        design_of(f"y ~ {term}").rows(DATA.assign(code=7))


@pytest.mark.parametrize("response", ["p", "code / 3", "100 * p"])
def test_a_proportion_is_not_to_be_split(response):
    with pytest.raises(nh.NNHypTestError, match=r"cbind.*trials as weights=.*gaussian") as caught:
        design_of(f"{response} ~ x", family="binomial")
    assert ">" not in str(caught.value)


@pytest.mark.parametrize(
    ("terms", "added"),
    [
        ("age*sex - age", "'age'"),
        ("age:sex", "'age' and 'sex'"),
        ("g/x", "'x'"),
        ("g + x %in% g", "'x'"),
        ("x + lin(a):C(code)", "'a' and 'code'"),
        ("s(a) + ti(a, b)", "'b'"),
        ("a + b + I(a*b):x", "'x'"),
    ],
)
def test_main_effects_that_the_formula_leaves_out_are_noted(terms, added):
    (note,) = design_of(f"y ~ {terms}").dataset.notes
    assert note.startswith(f"The formula has {added} only in an interaction")


@pytest.mark.parametrize(
    "terms", ["age*sex", "te(a, b)", "s(a) + b + ti(a, b)", "a + b + I(a*b)", "C(g) + lin(x) + x:g"]
)
def test_main_effects_that_it_states_are_not(terms):
    assert not design_of(f"y ~ {terms}").dataset.notes


@pytest.mark.parametrize(
    ("term", "meant"),
    [
        ("as_factor(code)", "Write factor(x)"),
        ("haven::as_factor(code)", "Write factor(x)"),
        ("Factor(code)", "mean factor()"),
        ("as_date(day)", "mean as.Date()"),
        ("as_numeric(dose)", "mean as.numeric()"),
        ("sqr(a)", "mean sqrt()"),
        ("ln(a)", "Write log(x)"),
    ],
)
def test_another_spelling_of_a_function_is_told_the_one_that_works(term, meant):
    with pytest.raises(nh.NNHypTestError) as caught:
        design_of(f"y ~ {term}")
    assert meant in str(caught.value)
