"""A screen's numbers, against R and against `Fit.test`."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from support import fitted, in_r

import nnhyptest as nh
from benchmarks import genomes, screen_designs

ALL = ["association", "nonlinearity", "interaction"]


def screened(formula, data, candidates, **options):
    return nh.screen(formula, data, candidates, **{"gam": "statsmodels", "rng": 1} | options)


def study(n_rows, seed=0):
    """Four markers: none acts, then an additive, a recessive and an interacting one."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["a", "b"])
    names = ["none", "additive", "recessive", "interacting"]
    data[names] = rng.binomial(2, 0.35, (n_rows, 4))
    size = (1_500 / n_rows) ** 0.5
    effects = (
        0.5 * data.additive + 1.4 * (data.recessive == 2) + 0.7 * (data.interacting - 0.7) * data.a
    )
    eta = 0.4 * data.a - 0.3 * data.b + size * effects - 1
    data["y"] = eta + 1.5 * rng.normal(size=n_rows)
    data["case"] = 1 * (eta + rng.logistic(size=n_rows) > 0)
    data["count"] = rng.poisson(np.exp(0.4 * eta))
    data["t"], data["event"] = rng.exponential(np.exp(-0.5 * eta)), rng.random(n_rows) < 0.7
    return data, names


MODELS = {
    "y": ("gaussian", "lm(y ~ a + b + {}, d)"),
    "case": ("binomial", "glm(case ~ a + b + {}, binomial, d)"),
    "count": ("poisson", "glm(count ~ a + b + {}, quasipoisson, d)"),
    "Surv(t, event)": ("cox", "survival::coxph(survival::Surv(t, event) ~ a + b + {}, d)"),
}


@pytest.mark.parametrize("n_rows", [500, 1_500])
@pytest.mark.parametrize("response", MODELS)
def test_estimates_are_the_classical_models(response, n_rows, r):
    (data, names), (family, model) = study(n_rows), MODELS[response]
    data.loc[::7, "additive"] = np.nan
    table = screened(f"{response} ~ a + b", data, names, family=family).table.set_index("term")
    assert table.n.tolist() == [n_rows, data.additive.count(), n_rows, n_rows]
    for name in names[:3]:
        code = f"m <- {model.format(name)}; c(coef(m)[['{name}']], vcov(m)['{name}', '{name}']^0.5)"
        estimate, error = in_r(r, code, data)
        # A marker may follow further functions by chance. Hausman's variance is what that costs.
        by_chance = max(0, table.se[name] ** 2 - error**2) ** 0.5
        assert table.estimate[name] == pytest.approx(estimate, abs=max(0.5 * error, 3 * by_chance))
        assert table.se[name] == pytest.approx(error, rel=0.2)


@pytest.mark.parametrize("n_rows", [500, 1_500])
def test_each_hypothesis_finds_its_own_marker(n_rows):
    """Correct code would fail one of the six nulls 6 times in 1,000."""
    data, names = study(n_rows)
    table = screened("case ~ a + b", data, names, family="binomial", hypotheses=ALL).table
    are_found = (
        table.pivot(index="term", columns="hypothesis", values="pvalue").loc[names, ALL] < 1e-3
    )
    assert are_found.to_numpy().tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0], [1, 0, 1]]


@pytest.mark.parametrize("hypothesis", ALL)
def test_a_measurement_gets_about_the_pvalue_of_fit(hypothesis):
    data, _ = study(1_200)
    x = np.random.default_rng(1).normal(size=1_200) + 0.5 * data.a
    data = data.assign(x=x, y=data.y + 0.15 * (x + x**2 + 1.5 * x * data.b))
    ours = screened("y ~ a + b", data, "x", hypotheses=hypothesis).table.pvalue[0]
    result = fitted("y ~ a + b + x", data).test(hypothesis, terms="x", method="asymptotic")
    assert ours < 0.01 and np.log(ours) == pytest.approx(np.log(result.table.pvalue[0]), rel=0.3)


def test_the_tail_of_a_rare_marker_is_the_binomials():
    """Six cases among 40 carriers, where 1.2 are due. A normal's tail would give 7e-6."""
    data = pd.DataFrame({"y": 1 * (np.arange(4_000) < 120), "x": 0})
    data.loc[114:153, "x"] = 1
    pvalue = screened("y ~ 1", data, "x", family="binomial").table.pvalue[0]
    exact = stats.hypergeom(4_000, 120, 40)
    assert exact.sf(6) < pvalue < exact.sf(5)


def null_pvalues(design, seeds, hypotheses="association", **changes):
    found = []
    for seed in seeds:
        formula, data, candidates, options = design(np.random.default_rng(seed))
        screen = screened(formula, data, candidates, hypotheses=hypotheses, **options | changes)
        found.append(screen.table.pvalue.dropna())
    return pd.concat(found)


def test_markers_that_follow_what_the_null_model_misses_keep_the_level():
    """Of 2,000 markers, correct code has 145 below 0.05 about once in 10,000 times."""
    rng = np.random.default_rng(0)
    data = genomes.people(2_000, rng)
    data["y"] = genomes.cases(genomes.risk(data), 0.05, rng)
    markers = genomes.genotypes(data, 2_000, rng, frequencies=0.3, structure=0.6).T
    pvalues = screened("y" + genomes.FORMULA, data, markers, family="binomial").table.pvalue
    assert 50 < (pvalues < 0.05).sum() < 145 and pvalues.min() > 1e-6


def test_relatives_need_their_clusters():
    """Of 400 markers, correct code has 38 below 0.05 about once in 5,000 times."""
    assert (null_pvalues(screen_designs.siblings, range(2)) < 0.05).sum() < 38
    assert (null_pvalues(screen_designs.siblings, range(2), cluster=None) < 0.05).sum() > 38


@pytest.mark.slow
@pytest.mark.parametrize("name", [*screen_designs.NULLS, *screen_designs.LINEAR])
def test_the_level_of_each_design(name):
    """Of 400 or more tests, correct code rejects a tenth about once in 1,000 times."""
    design = (screen_designs.NULLS | screen_designs.LINEAR)[name]
    pvalues = null_pvalues(design, [7], ALL[name in screen_designs.LINEAR :])
    assert 0.005 < (pvalues < 0.05).mean() < 0.1 and pvalues.min() > 1e-6


def test_a_candidate_changes_no_others_result():
    data, names = study(400)
    data = data.assign(flat=3.0, empty=np.nan, gaps=data.none.where(data.a > 0), far=np.inf)
    data = data.assign(copy=2 * data.a + 1, few=data.none.where(data.index < 5), flag=data.b > 1)
    more = ["flat", "empty", "gaps", "far", "copy", "few", "flag"]
    both = {"hypotheses": ALL[:2], "adjust": "none"}
    table = screened("y ~ a + b", data, [*more, *names], **both).table
    alone = screened("y ~ a + b", data, names, **both).table
    pd.testing.assert_frame_equal(
        table[table.term.isin(names)].reset_index(drop=True), alone, rtol=1e-3
    )
    notes = table.groupby("hypothesis").note.apply(list)
    assert notes["association"][:7] == [
        *("constant", "no values", "", "infinite values", "determined by the covariates"),
        *("too few rows", ""),
    ]
    assert notes["nonlinearity"][6] == "only two values"
    assert (table.pvalue.isna() == (table.note != "")).all()


def test_units_and_the_coding_of_the_event_change_only_the_estimate():
    data, _ = study(400)
    data["x"] = data.additive + np.random.default_rng(0).normal(size=400)
    data = data.assign(other=1e9 - 1e-3 * data.x, control=1 - data.case)
    first, second = (
        screened(f"{y} ~ a + b", data, ["x", "other"], family="binomial").table
        for y in ("case", "control")
    )
    np.testing.assert_allclose([*first.pvalue, *second.pvalue], first.pvalue[0], rtol=0.01)
    scales = np.array([1, -1e3, -1, 1e3])
    np.testing.assert_allclose(
        [*first.estimate, *second.estimate], first.estimate[0] * scales, rtol=1e-3
    )
    assert first.estimate[0] > 0


def test_a_far_value_hides_no_effect():
    data, _ = study(400)
    data["x"] = (data.additive + 0.3 * np.random.default_rng(0).normal(size=400)).mask(
        data.index == 0, 999
    )
    assert screened("y ~ a + b", data, "x").table.pvalue[0] < 1e-3


def test_factors_are_tested_for_association():
    data, _ = study(600)
    text = data[["none", "recessive"]].map({0: "AA", 1: "AG", 2: "GG"}.get)
    table = screened(
        "y ~ a + b", data, text.assign(id="p" + data.index.astype(str)), hypotheses=ALL
    ).table
    assert table.pvalue[0] > 1e-3 and table.pvalue[1] < 1e-6 and table.pvalue[2:].isna().all()
    assert table.note[2] == "too many levels" and table.note[3].startswith("a factor")


def test_frequencies_give_the_estimates_of_the_expanded_table():
    """A smoother that learns the copies by heart makes the errors a quarter larger, or more."""
    data, names = study(200)
    data["times"] = 1 + data.index % 3
    expanded = data.loc[data.index.repeat(data.times)].reset_index(drop=True)
    table = screened("y ~ a + b", data, names, frequency="times").table
    assert (table.n == len(expanded)).all()
    for row in table.itertuples():
        lm = smf.ols(f"y ~ a + b + {row.term}", expanded).fit(cov_type="HC2")
        assert row.estimate == pytest.approx(lm.params[row.term], abs=lm.bse[row.term])
        assert row.se == pytest.approx(lm.bse[row.term], rel=0.2)


def test_a_dot_leaves_out_the_candidates_and_the_identifier():
    data, names = study(200)
    data = data[["y", "a", "b", *names]].assign(id=range(200))
    pd.testing.assert_frame_equal(
        screened("y ~ .", data, names, id="id").table, screened("y ~ a + b", data, names).table
    )


def test_the_adjustment_counts_only_the_tested(r):
    data, names = study(200)
    for adjust, method in (("bh", "BH"), ("holm", "holm")):
        table = screened(
            "y ~ a", data.assign(flat=1), [*names, "flat", "b", "t"], adjust=adjust
        ).table
        theirs = in_r(r, f"p.adjust(d$pvalue, '{method}')", table[["pvalue"]])
        np.testing.assert_allclose(table.pvalue_adjusted, list(theirs))


def test_codes_for_missing_genotypes_and_the_response_are_not_tested():
    data, _ = study(200)
    coded = {f"c{-code}": data.none.mask(data.a > 1, code) for code in (-1, -9, -127)}
    table = screened("y ~ a", data, pd.DataFrame(coded | {"y": data.y, "x": data.none - 1})).table
    assert table.note.tolist() == [
        *["a negative code among counts of alleles"] * 3,
        "the response",
        "",
    ]


def test_a_level_of_cases_alone_deflates_nothing():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"a": rng.normal(size=1_200), "site": np.repeat([*"abcd"], [590, 590, 10, 10])}
    )
    data["y"] = (rng.random(1_200) < 0.3) | (data.site > "b")
    markers = rng.binomial(2, 0.3, (1_200, 600))
    with pytest.warns(nh.NNHypTestWarning, match="infinite: distrust .* all tests but"):
        screen = screened("y ~ a + site", data, markers, family="binomial", hypotheses=ALL[::2])
    assert screen.inflation == pytest.approx(dict.fromkeys(ALL[::2], 1), abs=0.35)


def test_the_one_step_estimate_of_a_rare_marker_is_near_the_odds_ratio():
    """6 of 80 carriers against 114 of 3,920. Newton's step would give 1.58."""
    data = pd.DataFrame({"y": 1 * (np.arange(4_000) < 120), "x": 0})
    data.loc[114:193, "x"] = 1
    table = screened("y ~ 1", data, "x", family="binomial").table
    assert table.estimate[0] == pytest.approx(np.log(6 / 74 / (114 / 3_806)), abs=0.07)
    assert table.se[0] == pytest.approx(np.sqrt(1 / 6 + 1 / 74 + 1 / 114 + 1 / 3_806), rel=0.12)


@pytest.mark.slow
def test_the_tail_with_rare_cases_in_families():
    """Signs alone put 0.4% below 0.001. Of 4,000, a true tail has 11 once in 300."""
    pvalues = null_pvalues(screen_designs.NULLS["Siblings, 8% cases"], range(100, 120))
    assert (pvalues < 0.001).sum() <= 10


@pytest.mark.parametrize("n_rows", [300, 1_500])
def test_each_row_is_its_own_candidates_when_all_get_a_second_look(n_rows):
    """The second look takes those of few values first, whatever order they were given in."""
    data, _ = study(n_rows)
    data["amount"] = 100 * np.random.default_rng(1).normal(size=n_rows)
    data["y"] += data.amount / 100
    names = ["amount", "additive", "recessive"]
    together = screened("y ~ a + b", data, names).table
    alone = pd.concat([screened("y ~ a + b", data, [name]).table for name in names])
    assert (alone.pvalue < 0.01).all()
    np.testing.assert_allclose(together[["estimate", "se"]], alone[["estimate", "se"]], rtol=1e-3)
    np.testing.assert_allclose(np.log(together.pvalue), np.log(alone.pvalue), rtol=1e-2)
