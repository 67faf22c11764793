import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest
from support import DEMO, ROOT, fitted, quick, small

import nnhyptest as nh
from nnhyptest._cli.report import report
from nnhyptest._views.summary import numbers
from nnhyptest._views.summary.content import verdict
from nnhyptest._views.summary.latex import escape

ODD = ["<b>x</b>", "$a_b%$ & {c} \\input", "Systolic blood pressure at the second visit, seated"]


@pytest.fixture(scope="module")
def odd():
    data = small().rename(columns=dict(zip("abg", ODD, strict=True)) | {"y": "</title>y"})
    hypotheses = ["association", "nonlinearity", "interaction"]
    return fitted("`</title>y` ~ .", data).test(hypotheses, n_resamples=19)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_layout(snapshot):
    """Digits are masked, since they depend on the processor."""
    data = nh.simulate("nonlinearity/independent", rng=1)
    text = str(fitted("y ~ lin(x2) + x3", data).test(n_resamples=99).summary())
    masked = re.sub(r"(?<=[ =<])-?\d[\d.]*(e-\d+)?", "#", text)
    assert re.sub(r" +", " ", re.sub("-{4,}", "----", masked)) == snapshot


def test_text_fits_80_columns_and_keeps_each_name(odd):
    text = str(odd.summary())
    assert max(map(len, text.splitlines())) <= 80
    assert all(name in text for name in ODD)


def test_the_cells_are_the_tables_and_alpha_sets_the_verdict():
    result = quick("y ~ a + b", small())
    lines = str(result.summary(alpha=0.999)).splitlines()
    for row in result.table.query("n_extreme > 0").itertuples():
        _, tests, _ = (line for line in lines if line.startswith(row.term + " "))
        assert f"{row.pvalue:.3f}" in tests
    assert "no association found" not in "".join(lines)
    assert str(result.summary(alpha=0.001)).count("no association found") == 2


def test_no_limit_is_rounded_to_no_effect():
    assert numbers.interval(21.3, 0.691, 2757.2, True) == ("21.3", "0.691", "2757")
    assert numbers.interval(0.99997, 0.99995, 0.99999, True)[2] == "0.999990"
    assert numbers.interval(50.123, -0.004, 100.2, False) == ("50", "-0.004", "100")


def test_names_stay_text_in_html(odd):
    page = Page(odd.summary()._repr_html_())
    assert all(name in page.text for name in ODD)
    assert "<b>x" not in odd.summary().to_html() and "$a" not in odd.summary().to_html()


def test_names_stay_text_in_latex(odd):
    latex = odd.summary().to_latex()
    assert r"\$a\_b\%\$ \& \{c\} \textbackslash{}input" in latex
    assert r"\textless{}b\textgreater{}x" in latex


def test_greek_letters_are_mathematics_in_latex():
    assert escape("μg ≥ Δ") == r"\ensuremath{\mu}g \ensuremath{\ge} \ensuremath{\Delta}"


def test_a_pvalue_at_the_floor_in_latex():
    data = small().assign(y=lambda d: d.y + 5 * d.a)
    latex = quick("y ~ a + b", data, network=nh.MLP(epochs=20)).summary().to_latex()
    assert r"\le0.032" in latex and r"<2\times10^{-16}" in latex
    assert not re.search(r"\\l\b", latex)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="There is no pdflatex.")
def test_the_latex_compiles(odd, tmp_path):
    body = odd.summary().to_latex() + escape("μg λ Δ é ≥ \N{MINUS SIGN}")
    source = r"\documentclass{article}\usepackage{booktabs}\begin{document}" + body
    (tmp_path / "a.tex").write_text(source + r"\end{document}")
    subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, check=True)
    assert (tmp_path / "a.pdf").stat().st_size


def test_the_report_is_one_page_that_needs_nothing_else(odd):
    page = Page(html := report(odd))
    assert len(page.sources) == 5 and all(s.startswith("data:image/png") for s in page.sources)
    assert not page.tags & {"script", "link"} and html.count("</title>") == 1
    assert "Mandel and Barnett" in page.text and "19 resamples" in page.text


@pytest.mark.parametrize(
    ("value", "at_floor", "text"),
    [
        (0.001, True, "<=0.001"),
        (1 / 32, True, "<=0.032"),
        (1e-5, True, "<=1e-05"),
        (0.0, False, "<2e-16"),
        (0.0234, False, "0.023"),
        (1.0, True, "1.000"),
    ],
)
def test_a_pvalue_never_prints_as_0(value, at_floor, text):
    assert numbers.pvalue(value, at_floor=at_floor) == text


@pytest.mark.parametrize(
    ("pvalues", "expected"),
    [
        ((0.5, 0.5), "no association found"),
        ((0.05, 0.5), "assoc., no curve found"),
        ((0.01,), "associated"),
        ((0.5, 0.01), "nonlinear or interacting"),
        ((0.01, 0.01, 0.5), "nonlinear"),
        ((0.01, 0.01, 0.01), "interacting"),
    ],
)
def test_verdicts(pvalues, expected):
    named = dict(zip(("association", "nonlinearity", "interaction"), pvalues, strict=False))
    assert verdict(named, 0.05, can_interact=True) == expected


@pytest.mark.parametrize(
    ("hypothesis", "expected"),
    [("nonlinearity", "no curve found"), ("interaction", "no interaction found")],
)
def test_a_verdict_speaks_only_of_what_was_tested(hypothesis, expected):
    assert verdict({hypothesis: 0.5}, 0.05, can_interact=True) == expected


def says(result, sentence):
    """In all three forms."""
    summary = result.summary()
    assert max(map(len, str(summary).splitlines())) <= 80
    forms = str(summary), Page(summary.to_html()).text, summary.to_latex()
    return all(sentence in " ".join(form.split()) for form in forms)


def test_unadjusted_pvalues_stand_beside_unadjusted_ones():
    result = fitted("y ~ a + b", small()).test("association", n_resamples=99)
    blocks = {part.split()[0]: part for part in str(result.summary()).split("\n\n")}
    assert says(result, "the verdicts, are unadjusted") and says(result, "gam unadjusted")
    assert (result.table.pvalue != result.table.pvalue_adjusted).any()
    for block, name in (("Terms", "pvalue"), ("Our", "pvalue_adjusted")):
        rows = [line.split() for line in blocks[block].splitlines() if line[:2] in ("a ", "b ")]
        shown = [row[1].lstrip("<=") for row in rows]
        np.testing.assert_allclose(np.array(shown, float), result.table[name], atol=1e-3)
    assert not says(result, "ignore")


def test_the_line_on_the_method_says_what_was_run():
    fit, own = fitted("y ~ lin(a) + b", small()), fitted("y ~ a", small(), network=nh.MLP(epochs=5))
    joined, lines = (fit.test("association", terms=term, n_resamples=19) for term in "ba")
    assert says(joined, "wild, seed 1; score tests, joined with networks on 19 resamples")
    assert says(lines, "wild, seed 1; score tests, no resamples")
    assert "Each test of networks" not in report(lines)
    assert says(own.test(n_resamples=39), "wild, seed 1; 39 resamples")
    assert not re.search("panel|guard|fused", str(joined.summary()))


def test_the_demo_is_short_leads_with_the_effects_and_has_each_pvalue_once():
    fit = nh.fit(DEMO, nh.airquality(), rng=1)
    text = str(fit.summary())
    assert len(text.splitlines()) <= 35 and text.split("\n\n")[1].startswith("Effects on Ozone")
    assert text.count(numbers.pvalue(fit.effects().pvalue[0])) == 1


def test_the_effects_have_their_own_pvalues():
    result = quick("y ~ a + g", small())
    rows = str(result.summary()).partition("P-value")[2].splitlines()[1:4]
    shown = [row.replace("*", "").replace(" . ", " ").split()[-2] for row in rows]
    assert shown == list(map(numbers.pvalue, result.fit.effects().pvalue))


def test_an_effect_says_which_levels_and_which_event():
    data = small().assign(y=lambda d: np.where(d.y > 0, "ill", "fit"), g=["old", "new"] * 30)
    result = quick("y ~ a + g", data, family="binomial")
    assert says(result, "Effects on the odds that y = ill") and says(result, "old / new")


@pytest.mark.parametrize("is_overdispersed", [False, True])
def test_counts_have_rate_ratios_and_say_how_glm_was_fitted(is_overdispersed):
    """A curve is no overdispersion. Chance would fail the first case once in 10,000 seeds."""
    data, rng = small(150), np.random.default_rng(0)
    mean = np.exp(2 + np.sin(2 * data.a))
    y = rng.poisson(mean * (rng.gamma(2, 0.5, 150) if is_overdispersed else 1))
    result = quick("y ~ a", data.assign(y=y), family="poisson")
    assert says(result, "Rate ratio")
    assert says(result, "glm and gam are fitted by quasi-likelihood") == is_overdispersed


def test_the_legend_says_which_classical_tests_are_of_the_likelihood_ratio():
    data = small().assign(y=lambda d: d.y > 0)
    result = quick("y ~ a + g", data, family="binomial")
    assert says(result, "by the likelihood ratio") and says(result, "any other term by a Wald test")
    text = " ".join(str(result.summary()).split())
    assert "glm tests 'g' by" in text and "gam tests" not in text
    for options in ({"terms": "a"}, {"hypotheses": "nonlinearity"}):
        assert "likelihood" not in str(result.fit.test(n_resamples=19, **options).summary())
    both = " ".join(str(quick("y ~ a * b", data, family="binomial").summary()).split())
    assert "glm and gam test 'a' and 'b' by" in both
    # In least squares the two tests are the same, but a smooth's are not.
    text = " ".join(str(quick("y ~ a * b + g", small()).summary()).split())
    assert "gam tests 'a' and 'b' by" in text and "lm tests" not in text


def test_a_released_result_says_that_lm_ignores_its_clusters():
    result = nh.load(ROOT / "tests" / "data" / "7412784" / "cluster.nnh")
    assert says(result, "lm and gam ignore the clusters")


def test_a_fit_far_worse_than_the_mean_is_warned_of():
    data = nh.simulate("paper/linear", n=24, n_inputs=16, rng=1)
    data["y"] = np.random.default_rng(0).normal(size=24)
    result = fitted("y ~ .", data).test("association", terms="x1", n_resamples=19)
    assert says(result, "the mean of the response predicts far better than")
    assert not says(quick("y ~ a", small()), "predicts far better")


def test_wide_characters_keep_the_columns_straight():
    text = str(quick("y ~ 年齢 + b", small().rename(columns={"a": "年齢"})).summary())
    wide, narrow = text.split("The p-values of")[1].splitlines()[3:5]
    assert len(wide) + 2 == len(narrow)
