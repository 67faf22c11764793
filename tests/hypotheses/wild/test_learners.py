"""The wide networks' starts, which must favour no input."""

import numpy as np
import pytest
from scipy.special import expit
from support import fitted

import nnhyptest as nh
from nnhyptest._hypotheses.wild.interaction_networks import MOST_FOURS, SILU, TANH

ACTIVATIONS = {"silu": lambda z: z * expit(z), "tanh": np.tanh}
SIZES = [(1, 1), (1, 3), (1, 7), (1, 32), (3, 7), (40, 32)]


@pytest.mark.parametrize("wide", [SILU, TANH], ids=ACTIVATIONS)
@pytest.mark.parametrize(("n_own", "n_others"), SIZES)
def test_a_start_sees_every_input_and_puts_out_nothing(wide, n_own, n_others):
    network = wide.network(n_own, n_others)
    hidden, output, skip = network.split(network.start)
    assert len(hidden) <= 4 * MOST_FOURS and network.free.all()
    assert hidden[:, :-1].any(axis=0).all()
    x = np.random.default_rng(0).normal(size=(50, n_own + n_others))
    units = ACTIVATIONS[wide.activation](x @ hidden[:, :-1].T + hidden[:, -1])
    np.testing.assert_allclose(units @ output[0, :-1] + output[0, -1] + x @ skip, 0, atol=1e-6)


@pytest.mark.parametrize("partner", [f"x{j}" for j in range(2, 21, 3)])
def test_a_product_is_found_with_any_partner(partner):
    """With 20 inputs, several partners share their starting units."""
    data = nh.simulate("association/independent", n_inputs=20, rng=0)
    data["y"] += 0.2 * data.x1 * data[partner]
    result = fitted("y ~ .", data).test("interaction", terms="x1", n_resamples=95, n_jobs=1)
    assert result.table.pvalue.item() <= 1 / 96


@pytest.mark.parametrize("partner", [f"x{j}" for j in range(2, 9, 3)])
def test_the_networks_alone_find_a_curved_product(partner):
    """Lundborg, Kim, Shah and Samworth (2024), on a table that is small enough to be resampled."""
    data = nh.simulate("association/independent", n_inputs=8, rng=0)
    data["y"] += 0.2 * (data.x1**2 - 1) * data[partner]
    result = fitted("y ~ .", data).test(
        "interaction", terms="x1", n_resamples=95, stop_after=None, n_jobs=1
    )
    assert result.table[["n_extreme", "n_resamples"]].iloc[0].tolist() == [0, 95]
