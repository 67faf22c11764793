import numpy as np
import pandas as pd
import pytest
from support import fitted, heard, small

import nnhyptest as nh
from benchmarks.means import means, survival


def trial(n=240):
    rng = np.random.default_rng(0)
    z, arm, sex = rng.normal(size=n), rng.choice(list("abc"), n), rng.choice(["f", "m"], n)
    eta = 0.5 * z + 0.6 * (arm == "b")
    times, ends = rng.exponential(np.exp(-eta)), rng.exponential(2, n)
    return pd.DataFrame(
        {
            "z": z,
            "arm": arm,
            "sex": sex,
            "dose": np.exp(rng.normal(size=n)),
            "number": 5 + eta + rng.normal(size=n),
            "event": 1 * (eta + rng.logistic(size=n) > 0),
            "count": rng.poisson(np.exp(eta)),
            "amount": rng.gamma(2, np.exp(eta)),
            "grade": np.digitize(eta + rng.logistic(size=n), [-0.5, 1]),
            "t": np.minimum(times, ends),
            "e": (times < ends) * rng.choice([1, 2], n, p=[0.7, 0.3]),
            "w": rng.uniform(1, 3, n),
            "site": np.arange(n) // 6,
            "day": np.arange(n),
        }
    )


KINDS = {
    "gaussian": ("number", {}),
    "binomial": ("event", {"family": "binomial"}),
    "poisson": ("count", {"family": "poisson", "dispersion": 1}),
    "gamma": ("amount", {"family": "gamma", "weights": "w"}),
    "trials": ("cbind(grade, 2 - grade)", {}),
    "ordinal": ("grade", {"family": "ordinal"}),
    "multinomial": ("grade", {"family": "multinomial", "cluster": "site"}),
    "series": ("number", {"time": "day"}),
    "cox": ("Surv(t, e > 0)", {"cluster": "site", "weights": "w"}),
    "competing": ("Surv(t, e)", {"cause": 1}),
}


@pytest.mark.filterwarnings("ignore::nnhyptest.NNHypTestWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_contrasts_are_of_the_means_and_agree_with_their_pvalues(kind):
    left, options = KINDS[kind]
    fit = fitted(f"{left} ~ arm + z", trial(), **options)
    for term, at in (("arm", ["a", "b"]), ("z", [-1, 1])):
        asked = {"at": at} | ({"times": 0.5} if "Surv" in left else {})
        own = fit.means(term, **asked)
        first, second = own.estimate.to_numpy().reshape(-1, 2).T
        assert ((own.lower < own.estimate) & (own.estimate < own.upper)).all()
        if "outcome" in own:
            np.testing.assert_allclose([first.sum(), second.sum()], 1)
        for scale, null, value in (("difference", 0, second - first), ("ratio", 1, second / first)):
            found = fit.contrasts(term, scale=scale, **asked)
            np.testing.assert_allclose(found.estimate, value)
            level = 1 - max(found.pvalue[0], 1e-9)
            limits = fit.contrasts(term, scale=scale, level=level, **asked).iloc[0]
            nearest = min(abs(limits.lower - null), abs(limits.upper - null))
            assert nearest < 1e-4 or found.pvalue[0] < 1e-9


def test_the_events_label_does_not_matter():
    data = trial().assign(other=lambda d: 1 - d.event)
    one, other = (fitted(f"{y} ~ arm + z", data, family="binomial") for y in ("event", "other"))
    np.testing.assert_allclose(one.means("arm").estimate, 1 - other.means("arm").estimate)
    np.testing.assert_allclose(one.means("arm").lower, 1 - other.means("arm").upper)
    assert abs(one.means("arm").estimate.mean() - data.event.mean()) < 0.02


def test_groups_references_and_the_adjustment():
    data = trial().eval("number = number + 2 * (arm == 'c') * (sex == 'm')")
    fit = fitted("number ~ arm + z + sex", data)
    found = fit.contrasts("arm", reference="b", by="sex")
    assert found[["contrast", "by"]].agg(" ".join, axis=1).tolist() == [
        f"{pair} {sex}" for sex in "fm" for pair in ("a - b", "c - b")
    ]
    assert (abs(found.estimate - [-0.6, -0.6, -0.6, 1.4]) < 3 * found.se).all()
    least = found.groupby("by").min(numeric_only=True)
    np.testing.assert_allclose(least.pvalue_adjusted, 2 * least.pvalue)


def test_a_logarithms_variable_gives_values_in_its_units():
    fit = fitted("count ~ log(dose) + z", trial(), family="poisson")
    own, logged = fit.means("dose", at=[0.5, 2]), fit.means("log(dose)", at=np.log([0.5, 2]))
    assert own.value.tolist() == [0.5, 2]
    np.testing.assert_allclose(own.estimate, logged.estimate)
    curve, logs = fit.curve("dose"), fit.curve("log(dose)")
    np.testing.assert_allclose(np.log(curve.value), logs.value, atol=1e-4)
    ax = fit.plot(terms="dose").axes[0]
    ticks = [float(each.get_text()) for each in ax.get_xticklabels()]
    np.testing.assert_allclose(np.log(ticks), ax.get_xticks())


def test_a_curve_against_a_reference():
    fit = fitted("count ~ z + arm", trial(), family="poisson")
    plain = fit.curve("z", at=[-1, 0, 1])
    ratios = fit.curve("z", at=[-1, 0, 1], reference=0, exponentiate=True)
    np.testing.assert_allclose(
        np.log(ratios.estimate), plain.estimate - plain.estimate[1], atol=1e-9
    )
    assert ratios.iloc[1].tolist() == [0, 1, 0, 1, 1]
    levels = fit.curve("arm", reference="a", simultaneous=False)[1:]
    np.testing.assert_allclose(levels.se, fit.effects(terms="arm").se, rtol=0.15)


def test_an_arm_without_events_has_a_risk_of_0_and_one_limit():
    data = trial().eval("event = event * (arm != 'c')")
    fit, _ = heard(fitted, "event ~ arm + z", data, family="binomial")
    none = heard(fit.means, "arm")[0].iloc[2]
    assert none.estimate == none.lower == 0
    assert none.upper == pytest.approx(3.84 / (3.84 + (data.arm == "c").sum()), rel=0.3)
    ratio = heard(fit.contrasts, "arm", scale="ratio")[0].iloc[1]
    assert ratio.estimate == ratio.lower == 0 and ratio.upper < 0.2


def test_groups_that_hardly_overlap_are_warned_of():
    data = trial()
    apart = data.assign(arm=np.where(data.z + 0.2 * np.log(data.dose) > 0, "a", "b"))
    assert "is very unlikely" in heard(fitted("number ~ arm + z", apart).means, "arm")[1]
    assert not heard(fitted("number ~ arm + z", data).means, "arm")[1]


def test_a_curve_ends_with_its_follow_up():
    fit, ends = fitted("Surv(t, e > 0) ~ arm", trial()), trial().groupby("arm").t.max()
    curves = fit.means("arm").groupby("value")
    assert curves.time.max().tolist() == ends.tolist()
    assert curves.estimate.is_monotonic_decreasing.all()
    late, said = heard(fit.means, "arm", times=ends.max())
    assert late.estimate.isna().sum() == 2 and "no row is followed" in said
    assert set(fit.means("arm", measure="rmst").time) == {ends.min()}


def test_rows_split_in_time_give_the_subjects_curves():
    data = trial().assign(start=0.0, e=lambda d: d.e > 0)
    later = data[data.t > 0.4].assign(start=0.4)
    split = pd.concat([data.assign(t=data.t.clip(upper=0.4), e=data.e & (data.t <= 0.4)), later])
    whole = fitted("Surv(t, e) ~ arm + lin(z)", data).means("arm", times=0.8)
    parts = fitted("Surv(start, t, e) ~ arm + lin(z)", split, cluster="day").means("arm", times=0.8)
    assert (abs(parts.estimate - whole.estimate) < whole.se / 4).all()
    np.testing.assert_allclose(parts.se, whole.se, rtol=0.1)


def test_the_causes_codes():
    data = trial()
    words = data.assign(e=np.array(["censored", "relapse", "death"])[data.e])
    plain = fitted("Surv(t, e == 1) ~ arm", data).effects()
    for table, cause in ((data, 1), (data, "1"), (words, "relapse")):
        pd.testing.assert_frame_equal(
            fitted("Surv(t, e) ~ arm", table, cause=cause).effects(), plain
        )
    for table, cause, message in (
        (data, 3, "holds only"),
        (data, 0, "means censored"),
        (data.eval("e = e + 1"), 2, "means censored"),
        (data, None, "competing risks, name one with cause="),
    ):
        with pytest.raises(nh.NNHypTestError, match=message):
            fitted("Surv(t, e) ~ arm", table, cause=cause)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": 1}, "for censored times"),
        ({"at": ["low"]}, "two values"),
        ({"reference": "none"}, "no level"),
        ({"reference": "low", "pairs": "all"}, "Leave one out"),
        ({"scale": "ratio"}, "means above 0"),
        ({"by": "g"}, "its own groups"),
        ({"by": ["a", "b"]}, "at most one"),
    ],
)
def test_what_is_refused(options, message):
    with pytest.raises(nh.NNHypTestError, match=message):
        fitted("y ~ .", small().eval("y = y - 5")).contrasts("g", **options)


def test_subgroups():
    data = trial().query("arm != 'c'").assign(few=lambda d: np.where(d.day < 20, "yes", "no"))
    data = data.eval("event = event * (few == 'no')")
    fit, _ = heard(fitted, "event ~ arm + sex + few", data, family="binomial")
    table = heard(fit.effects, terms="arm", by=["sex", "few"], exponentiate=True)[0]
    assert table.by.tolist() == ["Overall", "f", "m", "no", "yes"]
    counts = data.groupby("sex").event.agg(["size", "sum"]).to_numpy()
    np.testing.assert_array_equal(table[["n_rows", "n_events"]][1:3], counts)
    pair = heard(fit.test, "interaction", terms="arm:sex", method="asymptotic")[0]
    assert table.pvalue_interaction[1] == pair.table.pvalue[0]
    assert table.loc[4, ["estimate", "se", "pvalue"]].isna().all()
    figure = heard(fit.plot, "forest", terms="arm", by=["sex", "few"])[0]
    names = [each.get_text().strip() for each in figure.axes[0].get_yticklabels()]
    assert names[0] == "arm: b / a, overall" and names[1].startswith("sex (interaction: p = ")


def test_a_saved_result_keeps_its_means(tmp_path, monkeypatch):
    result = fitted("Surv(t, e) ~ arm + sex", trial(), cause=2).test(method="asymptotic")

    def tables(fit):
        return fit.contrasts("arm", measure="incidence"), fit.effects(terms="arm", by=["sex"])

    before = tables(result.fit)
    result.save(tmp_path / "kept.nnh")
    monkeypatch.delattr("nnhyptest._means.tables.survival_means")
    monkeypatch.delattr("nnhyptest._estimates.subgroups.outcome")
    for old, new in zip(before, tables(nh.load(tmp_path / "kept.nnh").fit), strict=True):
        pd.testing.assert_frame_equal(old, new, check_exact=True)


def test_a_plot_of_survival_draws_the_table():
    fit = fitted("Surv(t, e > 0) ~ arm + z", trial())
    table, (ax,) = fit.means("arm"), fit.plot("means").axes
    for line, (_, own) in zip(ax.lines, table.groupby("value"), strict=True):
        np.testing.assert_allclose(
            line.get_xydata(), [[0, 1], *own[["time", "estimate"]].to_numpy()]
        )
    with pytest.raises(nh.NNHypTestError, match="takes no times"):
        fit.plot("effect", times=1)


@pytest.mark.slow
def test_intervals_hold_where_a_glm_is_confounded():
    """Under 33 of 40 hold 1 time in 1,400 at a coverage of 0.95, and 19 times in 20 at 0.7."""
    found = np.array([means("confounded by a square", seed) for seed in range(40)])
    assert found[:, 2].sum() >= 33 and found[:, 5].sum() < 20
    curves = np.array([survival("confounded by a square", seed) for seed in range(40)])
    assert (curves[:, :, 2].sum(axis=0) >= 33).all()
