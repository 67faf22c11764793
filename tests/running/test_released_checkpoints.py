"""Checkpoints that commit 7412784 wrote go on, unless their formula now means another model."""

import json
import shutil

import pandas as pd
import pytest
from support import ROOT, fitted

import nnhyptest as nh

FOLDER = ROOT / "tests" / "data" / "7412784"


def resumed(name, tmp_path, fit=None):
    case = json.loads((FOLDER / f"{name}.json").read_text())
    fit = fit or fitted(case["formula"], pd.read_csv(FOLDER / "data.csv"), **case["fit"])
    path = shutil.copy(FOLDER / f"{name}.checkpoint", tmp_path)
    return fit.test(**case["test"], checkpoint=path)


def assert_as_saved(result, name):
    saved = nh.load(FOLDER / f"{name}.nnh").table
    assert result.table.statistic.tolist() == saved.statistic.tolist()


@pytest.mark.parametrize("name", ["gaussian", "cluster", "poisson"])
def test_it_is_resumed(name, tmp_path):
    assert_as_saved(resumed(name, tmp_path), name)


@pytest.mark.parametrize("name", ["difference", "minus_one", "times_itself", "product_in_i"])
def test_one_of_a_misread_formula_is_refused(name, tmp_path):
    with pytest.raises(nh.NNHypTestError, match="misread this formula"):
        resumed(name, tmp_path)


def test_the_saved_result_of_a_misread_formula_can_still_go_on(tmp_path):
    fit = nh.load(FOLDER / "times_itself.nnh").fit
    assert_as_saved(resumed("times_itself", tmp_path, fit), "times_itself")
