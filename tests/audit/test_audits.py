"""Audits of trained models, against what is known of each."""

import copy

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import special
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from support import heard

import nnhyptest as nh

N, RNG = 300, np.random.default_rng(25)
DATA = pd.DataFrame(RNG.normal(size=(N, 4)), columns=["a", "b", "idle", "unused"])
DATA["y"] = 2 * DATA.a + DATA.b + RNG.normal(size=N)
QUICK = {"method": "asymptotic", "gam": "statsmodels", "n_jobs": 1}


def line(table):
    return 2 * table.a + 1.5 * table.idle


def audited(model, formula="y ~ .", data=DATA, **options):
    return nh.audit(model, formula, data, **QUICK | options)


@pytest.fixture(scope="module")
def audit():
    return audited(line)


def test_a_line_has_its_known_reliance_and_slopes(audit):
    table, slopes = audit.table.set_index("term"), np.array([2, 0, 1.5, 0])
    np.testing.assert_allclose(table.slope, slopes, atol=1e-9)
    np.testing.assert_allclose(table.reliance, slopes * DATA.std()[:4], rtol=0.08)


def test_each_term_gets_its_verdict(audit):
    table = audit.table.set_index("term")
    assert (table.pvalue_supported < 0.001).tolist() == [True, False, False, False]
    assert (table.pvalue_missed < 0.001).tolist() == [False, True, True, False]
    assert "ignored, but it matters" in str(audit.summary())


def test_it_is_saved_whole_and_drawn(audit, tmp_path):
    audit.save(tmp_path / "audit.nnh")
    loaded = nh.load(tmp_path / "audit.nnh")
    pd.testing.assert_frame_equal(loaded.table, audit.table, check_exact=True)
    assert str(loaded.summary()) == str(audit.summary())
    widths = sorted(bar.get_width() for bar in loaded.plot().axes[0].patches)
    np.testing.assert_allclose(widths, np.sort(audit.table.reliance))
    x, y = loaded.plot("curves", terms="a").axes[0].lines[0].get_data()
    np.testing.assert_allclose(np.diff(y) / np.diff(x), 2)


def test_a_group_moves_together():
    table = audited(line, terms={"both": ["a", "idle"]}).table
    assert table.reliance[0] == pytest.approx(line(DATA).std(), rel=0.08)


def test_copies_of_a_row_add_no_support_within_clusters():
    few = DATA.assign(y=0.3 * DATA.a + DATA.unused, id=DATA.index)[:100]
    copies = pd.concat([few] * 4, ignore_index=True)
    once, clustered = (
        audited(lambda table: 0.3 * table.a, "y ~ a", data, **options).table.pvalue_supported[0]
        for data, options in ((few, {}), (copies, {"cluster": "id"}))
    )
    assert special.ndtri(clustered) == pytest.approx(special.ndtri(once), rel=0.25)


def test_a_torch_module_is_left_as_it_was_and_differentiated():
    torch.manual_seed(0)
    layers = torch.nn.Linear(2, 8), torch.nn.BatchNorm1d(8), torch.nn.Tanh(), torch.nn.Dropout()
    module = torch.nn.Sequential(*layers, torch.nn.Linear(8, 1)).double()
    before, data = copy.deepcopy(module), DATA.assign(y=DATA.y > 0)
    table = audited(module, "y ~ a + b", data, family="binomial", scale="link").table
    assert all(each.training for each in module.modules())
    assert all(each.grad is None for each in module.parameters())
    torch.testing.assert_close(module.state_dict(), before.state_dict(), rtol=0, atol=0)
    x, step = torch.tensor(DATA[["a", "b"]].to_numpy()), torch.tensor([1e-4, 0]).double()
    change = before.eval()(x + step).sigmoid() - before(x - step).sigmoid()
    assert table.slope[0] == pytest.approx(change.mean().item() / 2e-4, rel=1e-4)


def test_a_pipeline_takes_text_and_gives_classes():
    data = DATA[["a"]].assign(
        g=np.where(DATA.b > 0, "up", "down"), y=pd.cut(DATA.y, [-9, -1, 1, 9])
    )
    data["y"] = data.y.cat.rename_categories(["low", "mid", "high"]).astype(str)
    coding = make_column_transformer((OneHotEncoder(), ["g"]), remainder="passthrough")
    model = make_pipeline(coding, LogisticRegression()).fit(data[["g", "a"]][:100], data.y[:100])
    assert (audited(model, data=data[100:]).table.pvalue_supported < 0.001).all()


def test_the_probability_is_that_of_the_formulas_event():
    data = DATA[["a"]].assign(y=np.where(DATA.y > 0, "Yes", "No"))
    model = LogisticRegression().fit(data[["a"]], data.y)
    yes, no = (audited(model, f, data).table.slope[0] for f in ("y ~ a", 'y == "No" ~ a'))
    assert yes > 0.2 and no == pytest.approx(-yes)
    with pytest.raises(nh.NNHypTestError, match="needs probabilities"):
        audited(lambda table: table.a > 0, "y ~ a", data, family="binomial")


def test_an_input_that_the_formula_lacks_is_named():
    _, said = heard(nh.audit, line, "y ~ a", DATA, inputs=["a", "idle"], **QUICK)
    assert "'idle', which the formula lacks" in str(said)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (3, "must be a torch module"),
        (lambda table: table.absent, "The model failed"),
        (lambda table: RNG.normal(size=len(table)), "other predictions for the same rows"),
        (lambda table: table.a[:5], "gave the shape"),
        (lambda table: table.a * np.nan, "missing or infinite"),
    ],
)
def test_a_model_that_cannot_serve_is_refused(model, message):
    with pytest.raises(nh.NNHypTestError, match=message):
        audited(model)
