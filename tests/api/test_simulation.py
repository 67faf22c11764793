import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from support import ROOT

import nnhyptest as nh
from nnhyptest._api.simulation import recipes


@pytest.mark.parametrize("design", recipes())
def test_each_design_follows_its_seed_and_is_in_the_manual(design):
    one, same, other = (nh.simulate(design, n=40, rng=seed) for seed in (1, 1, 2))
    pd.testing.assert_frame_equal(one, same)
    assert len(one) == 40 and np.isfinite(one.select_dtypes("number")).all(axis=None)
    assert not one.equals(other)
    name = design.partition("/")[2].removesuffix("_correlated")
    assert f"`{name}`" in (ROOT / "docs" / "designs.md").read_text()


def test_the_association_design_is_as_described():
    d = nh.simulate("association/line_correlated", n=100_000, n_inputs=10, signal=0.5, rng=1)
    f = 0.1 * (d.x2**2 + np.cos(d.x3) + np.sin(2 * d.x4) + d.x5 + d.x6 + d.x7 + d.x8)
    assert (d.y - f - 0.5 * d.x1).var() == pytest.approx(0.1, rel=0.02)
    np.testing.assert_allclose(d.drop(columns="y").corr(), 0.6 + 0.4 * np.eye(10), atol=0.02)


def test_the_papers_section_3_1_is_as_described():
    d = nh.simulate("paper/nonlinearity", n=100_000, rng=1)
    f = 0.2 * (-d.x1 + d.x2**2 - d.x3**3 + np.sin(2 * d.x4) - abs(d.x5))
    assert (d.y - f).var() == pytest.approx(0.2, rel=0.02)


def test_the_rare_and_unequal_designs_are_as_described():
    d = nh.simulate("association/rare_effect", n=200_000, rng=1)
    found = sm.Logit(d.y, sm.add_constant(d[["x1", "a", "b"]])).fit(disp=False).params
    np.testing.assert_allclose([*found, d.x1.mean()], [-3.7, 1.5, 0.5, 0, 0.08], 0.05, 0.04)
    shares = nh.simulate("association/rare_levels", n=100_000, rng=1).x1.value_counts(True)
    np.testing.assert_allclose(shares, [0.4, 0.2, 0.1, 0.1, 0.05, 0.05, 0.05, 0.05], rtol=0.05)
    d = nh.simulate("association/unequal", n=100_000, rng=1)
    f = 0.1 * (d.x2**2 + np.cos(d.x3) + np.sin(2 * d.x4) + d.x5 + d.x6 + d.x7 + d.x8)
    assert ((d.y - f) / np.exp(d.x5 / 2 - 0.25)).var() == pytest.approx(0.1, rel=0.02)
