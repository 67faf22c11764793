"""Training problems of awkward sizes, on which engines are compared."""

import itertools

import numpy as np

from nnhyptest._base.seeds import Key
from nnhyptest._engines.batched import TorchEngine
from nnhyptest._engines.network import Inputs, Network, Schedule, Task

# Every pair of activation, optimiser and loss, with the other features spread over them.
CASES = [
    {
        "activation": activation,
        "optimizer": optimizer,
        "loss": loss,
        "hidden": [(7,), (5, 3), (6,), (4, 3, 2)][k % 4],
        "batch_size": [4, 5, 32, 1, 100][k % 5],
        "permuted": [(), (1,), (), (0, 2), (2,), (), ()][k % 7],
        "plain": k % 5 == 2,
    }
    for k, (activation, optimizer, loss) in enumerate(
        itertools.product(
            ("sigmoid", "tanh", "silu"), ("sgd", "adam"), ("squared", "logistic", "poisson")
        )
    )
]


def name(case):
    return "-".join(str(value).replace(" ", "") for value in case.values())


def problem(case, n_replicates=19, n_rows=37, epochs=3):
    """Unless `plain`, it has a skip connection, masks, row weights, offsets and its own rates."""
    rng, plain, loss = np.random.default_rng(0), case["plain"], case["loss"]
    masks = None if plain else [rng.random((case["hidden"][0], 3)) < 0.7]
    network = Network.drawn(
        (3, *case["hidden"]), case["activation"], Key(1), masks=masks, skip=not plain
    )
    schedule = Schedule(case["optimizer"], epochs, 0.02, 0.9, 0.01, case["batch_size"], Key(2))
    shape = (n_replicates, n_rows)
    orders = rng.permuted(np.tile(np.arange(n_rows), (n_replicates, 1)), axis=1)
    values = rng.normal(size=(n_rows, 3)).astype(np.float32)
    inputs = Inputs(values, case["permuted"], orders if case["permuted"] else None)
    targets = rng.normal(size=shape) if loss == "squared" else rng.uniform(-0.2, 1.2, shape)
    if plain:
        return network, schedule, Task(inputs, targets, loss)
    by_row = rng.integers(3, size=shape), rng.normal(0, 0.3, shape)
    return (
        network,
        schedule,
        Task(inputs, targets, loss, *by_row, *rng.uniform(0.5, 2, (2, shape[0]))),
    )


def assert_agrees_with_torch(engine, case, **sizes):
    network, schedule, task = problem(case, **sizes)
    expected = TorchEngine().train(network, schedule, task)
    assert np.abs(expected - network.start).max() > 3e-3
    np.testing.assert_allclose(engine.train(network, schedule, task), expected, atol=3e-4)
    for ours, theirs in zip(
        engine.evaluate(network, expected, task.inputs, (2, 0)),
        TorchEngine().evaluate(network, expected, task.inputs, (2, 0)),
        strict=True,
    ):
        np.testing.assert_allclose(ours, theirs, atol=3e-4)


def assert_divergence_is_contained(engine, **sizes):
    case = CASES[12] | {"plain": False, "hidden": (6,), "batch_size": 4}
    network, schedule, task = problem(case, **sizes)
    calm = engine.train(network, schedule, task)
    task.rate_scale[1] = 1e12
    wild = engine.train(network, schedule, task)
    assert not np.isfinite(engine.evaluate(network, wild, task.inputs)[0][1]).any()
    np.testing.assert_array_equal(np.delete(wild, 1, axis=0), np.delete(calm, 1, axis=0))
