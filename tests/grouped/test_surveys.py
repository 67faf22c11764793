"""Subsets, finite populations and replicate weights, as a user gives them."""

import numpy as np
import pandas as pd
import pytest
from support import fitted

import nnhyptest as nh
from benchmarks import grouped_designs as designs

DESIGN = {"weights": "w", "strata": "stratum", "cluster": "id"}
FAY = {"columns": "rep*", "type": "Fay", "rho": 0.3}


@pytest.fixture(scope="module")
def survey():
    return designs.replicated(np.random.default_rng(0), 0.3)["data"]


def effects(data, **options):
    return fitted("y ~ lin(x1)", data, **options).effects()


def test_a_subset_is_a_column_a_condition_or_a_mask(survey):
    data = survey.assign(**{"is in": survey.inside}, code=survey.inside.map({True: "yes"}))
    for subset in ("is in", "code == 'yes'", data.inside, data.inside.tolist()):
        pd.testing.assert_frame_equal(effects(data, subset=subset), effects(data[data.inside]))
    assert fitted("y ~ x1", data, subset="inside")._analysis.design.dataset.n_dropped == 0


def test_rows_that_lack_a_value_keep_their_clusters_too(survey):
    incomplete = survey.assign(y=survey.y.where(survey.inside))
    pd.testing.assert_frame_equal(
        effects(incomplete, **DESIGN), effects(survey, subset="inside", **DESIGN)
    )
    with pytest.raises(nh.NNHypTestError, match="lonely='adjust'"):
        effects(survey[survey.inside], **DESIGN)


def test_a_finite_population_is_a_count_or_a_fraction(survey):
    data, plain = survey.assign(count=8, share=0.25), effects(survey, **DESIGN)
    for name in ("count", "share"):
        assert effects(data, fpc=name, **DESIGN).se[0] == pytest.approx(plain.se[0] * 0.75**0.5)


def test_balanced_replicates_give_the_design_s_variance(survey):
    ours = effects(survey, weights="w", replicates=FAY, subset="inside")
    assert ours.se[0] == pytest.approx(effects(survey, subset="inside", **DESIGN).se[0], rel=0.01)
    names = [f"rep{at}" for at in range(16)]
    factors = survey.assign(**survey[names].div(survey.w, axis=0))
    same = {"columns": names, "scale": 1 / 16 / 0.49}
    pd.testing.assert_frame_equal(
        effects(factors, weights="w", replicates=same, subset="inside"), ours
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"subset": "x1"}, "true or false"),
        ({"subset": "x1 > 99"}, "in no row"),
        ({"subset": [True, False]}, "each of the 1,800 rows"),
        ({"subset": "some > 0 | x1 > 0"}, "lack one of its variables"),
        ({"fpc": "w", **DESIGN}, "varies within a stratum"),
        ({"fpc": "few", **DESIGN}, "below the number"),
        ({"lonely": "drop"}, "lonely"),
        ({"replicates": FAY}, "needs the full sample's"),
        ({"replicates": FAY, **DESIGN}, "hold the whole design"),
        ({"replicates": "rep*", "weights": "w"}, "takes the 'columns'"),
        ({"replicates": {"columns": "rep*"}, "weights": "w"}, "'type' or 'scale'"),
        ({"replicates": {"columns": "rep*", "type": "Fay"}, "weights": "w"}, "'rho'"),
        ({"replicates": FAY, "weights": "large"}, "must vary about"),
    ],
)
def test_a_slip_in_the_design_is_refused(survey, options, said):
    data = survey.assign(few=1.5, large=survey.w * 100, some=survey.a.where(survey.inside))
    data[data.filter(like="rep").columns] *= 1 + 9 * (options.get("weights") == "large")
    with pytest.raises(nh.NNHypTestError, match=said):
        effects(data, **options)


@pytest.mark.parametrize(
    "design", [{**DESIGN, "fpc": "count"}, {"weights": "w", "replicates": FAY}]
)
def test_the_whole_design_is_saved(survey, design, tmp_path):
    fit = fitted("y ~ x1 + a", survey.assign(count=8), subset="inside", **design)
    (result := fit.test(n_resamples=31)).save(tmp_path / "result")
    loaded = nh.load(tmp_path / "result")
    assert str(loaded.summary()) == str(result.summary())
    pd.testing.assert_frame_equal(loaded.fit.means("a"), fit.means("a"))


def test_the_intervals_of_cut_are_labels():
    data = pd.DataFrame({"y": np.sin(np.arange(30)), "age": ["(0,19]", "(19,39]", "(39,Inf]"] * 10})
    assert len(fitted("y ~ age", data).effects()) == 2
