from dataclasses import replace

import numpy as np
import pytest
from support import fitted, fitted_null, heard

import nnhyptest as nh
from benchmarks.methods import our_pvalues
from benchmarks.real_responses import TABLES
from nnhyptest._hypotheses.remarks import about_null
from nnhyptest._null.lines import lines
from nnhyptest._null.misspecification import rough_functions
from nnhyptest._null.sample import Steps


def rough(seed=1):
    data = nh.simulate("association/independent", rng=seed)
    shared = abs(data.x2 + data.x3 + data.x4)
    return data.assign(x1=shared + 0.7 * data.x1, y=data.y + 0.3 * shared)


NOTE, WARNING = "non-additively", "vanishes under a more flexible"


def said(data):
    """The summary, and the warnings."""
    result, warned = heard(
        fitted("y ~ .", data).test, "association", terms="x1", method="asymptotic"
    )
    return " ".join(str(result.summary()).split()), warned


def test_the_summary_notes_it_and_a_clear_effect_has_no_warning():
    summary, warned = said(rough().eval("y = y + x1"))
    assert NOTE in summary and WARNING not in warned


def test_a_conclusion_that_it_changes_is_warned_of_with_the_remedy():
    sample, question, _ = fitted_null(rough())
    found = lines(sample, question.terms(sample.design))
    (key,) = (key for key, value in sample.shared.items() if value is found)
    for without_rough, pvalue, is_changed in ((0.01, 0.3, 1), (0.2, 0.6, 0), (0.001, 0.04, 0)):
        sample.shared[key] = replace(found, without_rough=without_rough, pvalue=pvalue)
        warned = " ".join(" ".join(map(str, about_null(sample, question))).split())
        assert (WARNING in warned) == ("Add any shared cause as a term" in warned) == is_changed


@pytest.mark.parametrize("design", ["correlated", "square_of_other", "product_of_others"])
def test_what_the_null_model_explains_in_full_is_no_cause(design):
    summary, warned = said(nh.simulate(f"association/{design}", rng=1))
    assert NOTE not in summary and WARNING not in warned


def test_the_controls_take_up_more_of_a_shared_function():
    data = rough()
    shared, left = np.sign(data.x2 - data.x3).to_numpy()[None], []
    for steps in (Steps(protects=False), Steps()):
        sample, _, null = fitted_null(data, steps=steps)
        left.append(null.projection(sample.basis.matrix, shared).var())
    assert left[1] < 0.6 * left[0]


@pytest.mark.parametrize("rows", [300, 1500])
def test_rough_functions_hold_a_product_better_than_noise(rows):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, 3))
    functions = rough_functions(inputs, rows // 5).T
    targets = np.c_[np.sign(inputs[:, 0] * inputs[:, 1]), rng.normal(size=rows)]
    product, noise = np.linalg.lstsq(functions, targets)[1] / rows
    assert functions.shape == (rows, rows // 5) and product < 0.3 and noise > 0.6


@pytest.mark.slow
def test_a_step_across_two_inputs_is_no_effect():
    """Of 120, more than 21 are rejected 1 time in 250 at a level of 0.10, and 9 in 10 at 0.23."""
    found = []
    for seed in range(120):
        data = nh.simulate("association/independent", rng=seed)
        shared = np.sign(data.x2 - data.x3)
        data = data.assign(x1=shared + 0.7 * data.x1, y=data.y + 0.3 * shared)
        found.append(our_pvalues(fitted("y ~ .", data, rng=seed), "association", "x1")[:2])
    rejected = (np.array(found) <= 0.05).sum(axis=0)
    assert (rejected <= 21).all(), rejected


@pytest.mark.slow
def test_house_prices_and_the_year_of_building_put_the_null_model_in_doubt():
    """Selected steps trace the map there, and leave the networks nothing to gain. Without the rough
    functions four nulls in ten are rejected. Under 6 of 8 come 1 time in 100 at a rate of 0.94."""
    tables = (TABLES["Ames, year built"](None, np.random.default_rng(seed)) for seed in range(8))
    assert sum(fitted_null(data)[2].doubt == 1 for data in tables) >= 6
