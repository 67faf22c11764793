import kernels
import numpy as np
import pytest
import torch
from scipy.special import expit

from nnhyptest._base.seeds import Key
from nnhyptest._engines.batched import TorchEngine
from nnhyptest._engines.network import Inputs, Network

LOSSES = {
    "squared": lambda eta, y: (eta - y) ** 2 / 2,
    "logistic": lambda eta, y: torch.nn.functional.softplus(eta) - y * eta,
    "poisson": lambda eta, y: eta.exp() - y * eta,
}
ACTIVATIONS = {"sigmoid": torch.sigmoid, "tanh": torch.tanh, "silu": torch.nn.functional.silu}


def forward(network, weights, x):
    *hidden, output, skip = network.split(weights)
    values = x
    for layer in hidden:
        values = ACTIVATIONS[network.activation](values @ layer[:, :-1].T + layer[:, -1])
    return values @ output[0, :-1] + output[0, -1] + x @ skip


def by_autograd(network, schedule, task, replicate):
    """One network, by autograd and torch's own optimisers."""
    x = task.inputs.values.copy()
    for column in task.inputs.permuted:
        x[:, column] = x[task.inputs.permutations[replicate], column]
    x = torch.tensor(x)
    y, weight, offset = (torch.tensor(values[replicate]) for values in task.by_row())
    l2, scale = (float(values[replicate]) for values in task.by_replicate(schedule))
    weights = torch.tensor(network.start, requires_grad=True)
    rate = schedule.learning_rate * scale
    optimizer = torch.optim.SGD([weights], rate)
    if schedule.optimizer == "adam":
        optimizer = torch.optim.Adam([weights], rate, betas=(0.9, 0.99))
    for order in schedule.orders(len(x)):
        for rows in torch.tensor(order).split(schedule.batch_size):
            eta = forward(network, weights, x[rows]) + offset[rows]
            loss = (weight[rows] * LOSSES[task.loss](eta, y[rows])).mean()
            loss = loss + l2 / 2 * (weights**2 * torch.tensor(network.penalised)).sum()
            weights.grad = torch.autograd.grad(loss, weights)[0] * torch.tensor(network.free)
            optimizer.step()
        optimizer.param_groups[0]["lr"] *= schedule.decay
    output = forward(network, weights, x.requires_grad_())
    return weights.detach(), output.detach(), torch.autograd.grad(output.sum(), x)[0]


@pytest.mark.parametrize("case", kernels.CASES, ids=kernels.name)
def test_each_network_equals_plain_autograd(case):
    network, schedule, task = kernels.problem(case, n_replicates=3)
    trained = TorchEngine().train(network, schedule, task)
    outputs, derivatives = TorchEngine().evaluate(network, trained, task.inputs, (0, 1, 2))
    for replicate, ours in enumerate(zip(trained, outputs, derivatives, strict=True)):
        for own, expected in zip(
            ours, by_autograd(network, schedule, task, replicate), strict=True
        ):
            np.testing.assert_allclose(own, expected, atol=5e-5)


def test_the_derivative_is_equation_1_of_the_paper():
    network = Network.drawn((3, 5), "sigmoid", Key(0))
    x = np.random.default_rng(0).normal(size=(11, 3)).astype(np.float32)
    hidden, output, _ = network.split(network.start)
    units = expit(x @ hidden[:, :-1].T + hidden[:, -1])
    mean = expit(units @ output[0, :-1] + output[0, -1])
    expected = mean * (1 - mean) * ((units * (1 - units)) @ (output[0, :-1] * hidden[:, 1]))
    eta, d = TorchEngine().evaluate(network, network.start[None], Inputs(x), (1,))
    np.testing.assert_allclose(expit(eta[0]) * expit(-eta[0]) * d[0, :, 0], expected, atol=1e-7)


def test_a_diverging_network_neither_spoils_its_neighbours_nor_disappears():
    kernels.assert_divergence_is_contained(TorchEngine())
