"""A factor of many levels, whose columns are a look-up."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import fitted

from nnhyptest._base import columns
from nnhyptest._hypotheses import Question
from nnhyptest._hypotheses.asymptotic import directions, scoring
from nnhyptest._hypotheses.asymptotic.algorithm import by_kind
from nnhyptest._null.level_scores import level_scores


def table(n_rows=1_500, n_levels=40):
    rng = np.random.default_rng(3)
    a, b, noise, shift = rng.normal(size=(4, n_rows))
    g = pd.qcut(a * b + 0.3 * shift, n_levels, labels=False)
    return pd.DataFrame({"y": a + rng.normal(size=n_levels)[g] + noise, "a": a, "b": b, "g": g})


def test_the_leading_score_follows_the_product_that_made_the_levels():
    sample = fitted("y ~ a + b + C(g)", data := table())._analysis.sample
    null = sample.null(terms := sample.design.terms[2:], "not at all")
    scores, _ = level_scores(terms[0], sample.basis.of(null.components), null.others)
    assert abs(np.corrcoef(scores[:, -1], data.a * data.b)[0, 1]) > 0.85


def test_levels_that_follow_nothing_put_no_null_model_in_doubt():
    data = table().assign(y=lambda d: d.y + d.a * d.b)
    shuffled = data.assign(g=data.g.sample(frac=1, random_state=1).to_numpy())
    samples = (fitted("y ~ a + b + C(g)", own)._analysis.sample for own in (data, shuffled))
    follows, idle = (max(own.given_others(own.design.terms[2:]).gains) for own in samples)
    assert idle < 0.5 and follows > 100


@pytest.mark.parametrize("left", ["y", "y > 0"])
def test_a_look_up_gives_the_numbers_of_a_matrix_written_out(left, monkeypatch):
    def numbers():
        fit = fitted(
            f"{left} ~ a + b + C(g)",
            table(600, 12),
            family="gaussian" if left == "y" else "binomial",
        )
        tests = fit.test(["association", "interaction"], method="asymptotic").table
        return np.log(tests.pvalue), fit.effects().upper, fit.predict()[:9]

    expected = numbers()
    monkeypatch.setattr(columns, "SMALL", 0)
    for ours, theirs in zip(numbers(), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0.02, atol=0.02)


def test_hundreds_of_levels_have_the_effects_of_least_squares():
    data = table(4_000, 300).assign(b=lambda d: d.b.sample(frac=1, random_state=1).to_numpy())
    effects = fitted("y ~ lin(b) + C(g)", data).effects(terms="g")
    model = smf.ols("y ~ b + C(g)", data).fit()
    errors = (effects.estimate.to_numpy() - model.params.iloc[1:-1]) / model.bse.iloc[1:-1]
    assert len(effects) == 299 and abs(errors).max() < 0.3


def test_a_short_list_of_products_keeps_one_rare_levels_slope(monkeypatch):
    data = table().assign(y=lambda d: d.y + 3 * d.b * (d.g == 17))

    def pvalue():
        fit = fitted("y ~ a + b + C(g)", data)
        return fit.test("interaction", terms="g", method="asymptotic").table.pvalue.item()

    of_all = pvalue()
    monkeypatch.setattr(directions, "SHORTLIST_CELLS", 0)
    assert of_all < 0.05 and pvalue() == pytest.approx(of_all, rel=1e-3)


def test_a_factor_that_refines_another_term_is_tested_for_what_it_adds():
    data = table().assign(region=lambda d: d.g // 10)
    data["g"] = data.g.where(data.g % 10 != 0, 0)  # or the region would be wholly determined
    assert (
        fitted("y ~ a + C(region) + C(g)", data).test("association", terms="g").table.pvalue.item()
        < 1e-10
    )


def test_directions_passed_over_count_even_where_nothing_is_left_of_the_short_list(monkeypatch):
    def found(sample, question, null, guide):
        yield directions.Directions("products", np.zeros((2, len(null.observed))), 9)
        yield directions.Directions("products", null.observed[None])

    monkeypatch.setattr(scoring, "directions", found)
    sample = fitted("y ~ a + b", table(200))._analysis.sample
    pvalues = by_kind(sample, Question("interaction", "a", (0,)))["products"]
    assert pvalues[:9] == [1] * 9 and len(pvalues) == 10
