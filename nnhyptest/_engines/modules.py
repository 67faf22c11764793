"""The engine for a user's torch module: torch.func runs all copies at once, where it can."""

import copy
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from .._base.arrays import Array
from .._base.threads import stop_if_cancelled
from .module_network import ModuleNetwork
from .network import Inputs, Schedule, Task
from .torch_steps import Optimizer, as_tensor, batches, mean_of, task_by_row

ROWS_AT_ONCE = 512


class ModuleEngine:
    name = "torch"

    def __init__(self, device: str, is_batched: bool) -> None:
        self.device = device
        self.width = 64 if is_batched else 16

    def _own(self, network: ModuleNetwork) -> ModuleNetwork:
        """A call swaps the module's parameters while it runs, so threads cannot share one."""
        return replace(network, module=copy.deepcopy(network.module).to(self.device))

    def _inputs(self, inputs: Inputs) -> list[Tensor]:
        """The shared inputs and the permuted columns, each with the rows first."""
        moved = inputs.moved().transpose(1, 0, 2) if inputs.permuted else inputs.values[:, :0]
        return [as_tensor(values, self.device) for values in (inputs.values, moved)]

    @torch.enable_grad()
    def train(self, network: ModuleNetwork, schedule: Schedule, task: Task) -> Array:
        network = self._own(network)
        weights = as_tensor(np.tile(network.start, (len(task.targets), 1)), self.device)
        l2, rate_scale = (values[:, None] for values in task.by_replicate(schedule))
        settings = (as_tensor(v, self.device) for v in (l2 * network.penalised, rate_scale))
        optimizer = Optimizer(schedule.optimizer, weights, *settings)
        by_row = [*self._inputs(task.inputs), *task_by_row(task, self.device)]
        for rate, epsilon, (x, moved, target, weight, offset) in batches(schedule, by_row):
            tracked = weights.detach().requires_grad_()
            output = network.outputs(tracked, _with_moved(x, moved, task.inputs))
            error = (mean_of(output.detach() + offset.T, task.loss) - target.T) * weight.T
            optimizer.step(torch.autograd.grad(output, tracked, error / len(x))[0], rate, epsilon)
        return weights.cpu().numpy()

    @torch.no_grad()
    def evaluate(
        self, network: ModuleNetwork, weights: Array, inputs: Inputs, columns: tuple[int, ...] = ()
    ) -> tuple[Array, Array]:
        network, flat = self._own(network), as_tensor(weights, self.device)
        outputs = np.empty((len(weights), len(inputs.values)), np.float32)
        derivatives = np.empty((*outputs.shape, len(columns)), np.float32)
        shared, moved = self._inputs(inputs)
        for start in range(0, len(shared), ROWS_AT_ONCE):
            stop_if_cancelled()
            rows = slice(start, start + ROWS_AT_ONCE)
            x = _with_moved(shared[rows], moved[rows], inputs)
            outputs[:, rows] = network.outputs(flat, x).cpu().numpy()
            if columns:
                derivatives[:, rows] = network.derivatives(flat, x, list(columns)).cpu().numpy()
        return outputs, derivatives


def _with_moved(x: Tensor, moved: Tensor, inputs: Inputs) -> Tensor:
    if not inputs.permuted:
        return x
    x = x.repeat(moved.shape[1], 1, 1)
    x[..., list(inputs.permuted)] = moved.transpose(0, 1)
    return x
