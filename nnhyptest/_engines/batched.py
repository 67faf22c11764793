"""The torch engine, and the reference for the others: all replicates train as one batch.

Activations are ``(replicates, units, rows)``. The replicates share their inputs, so the first layer
of all of them is one matrix product, to which the permuted columns' part is added. The backward
pass is written out, because autograd's bookkeeping would cost more than the arithmetic.
"""

import numpy as np
import torch
from torch import Tensor

from .._base.arrays import Array
from .._base.threads import stop_if_cancelled
from .network import Inputs, Network, Schedule, Task
from .torch_steps import Optimizer, as_tensor, batches, mean_of, task_by_row

EVALUATED_AT_ONCE = {"cpu": 2**18, "cuda": 2**26}  # activations

_ACTIVATE = {"sigmoid": torch.sigmoid_, "tanh": torch.tanh_, "silu": torch.nn.functional.silu}
# Each multiplies by the activation's derivative. SiLU's takes the unit's input, the others' its
# output; those two work in place, so the same tensor serves.
_TIMES_SLOPE = {
    "sigmoid": torch.ops.aten.sigmoid_backward.grad_input,
    "tanh": torch.ops.aten.tanh_backward.grad_input,
    "silu": torch.ops.aten.silu_backward.grad_input,
}


class _Layers:
    """Every replicate's weights in one flat tensor, arranged so that each piece is contiguous.

    `first` is ``(inputs + 1, replicates, units)`` with the biases last. `upper` holds each further
    layer's ``(replicates, units, below)`` matrix and ``(replicates, units, 1)`` biases.
    """

    def __init__(self, network: Network, weights: Tensor) -> None:
        self.network = network
        pieces = self._pieces(weights)
        self.flat = torch.cat([piece.reshape(-1) for piece in pieces])
        parts = self.flat.split([piece.numel() for piece in pieces])
        self.views = [part.view(piece.shape) for part, piece in zip(parts, pieces, strict=True)]
        self.first, self.skip, *upper = self.views
        self.upper = list(zip(upper[::2], upper[1::2], strict=True))
        self.first_matrix = self.first.view(len(self.first), -1)

    def _pieces(self, weights: Tensor) -> list[Tensor]:
        first, *upper, skip = self.network.split(weights)
        halves = [half for layer in upper for half in (layer[..., :-1], layer[..., -1:])]
        return [first.permute(2, 0, 1), skip, *halves]

    def weights(self) -> Array:
        """Back in the order of `Network`, ``(replicates, weights)``."""
        weights = self.flat.new_empty(len(self.skip), len(self.network.start))
        for piece, view in zip(self._pieces(weights), self.views, strict=True):
            piece.copy_(view)
        return weights.cpu().numpy()


class _Pass:
    """A pass over some rows. `x` is ``(rows, inputs + 1)``: permuted columns 0, and last a 1."""

    def __init__(self, layers: _Layers, permuted: tuple[int, ...], has_skip: bool) -> None:
        self.layers, self.permuted, self.has_skip = layers, permuted, has_skip
        self.room = torch.empty(0)  # for the first layer; a new one each step costs page faults
        self.activate = _ACTIVATE[layers.network.activation]
        self.times_slope = _TIMES_SLOPE[layers.network.activation]

    def forward(self, x: Tensor, moved: Tensor) -> Tensor:
        """The output, ``(replicates, rows)``. `moved` is ``(replicates, columns, rows)``."""
        layers = self.layers
        size = layers.first_matrix.shape[1] * len(x)
        if len(self.room) < size:
            self.room = x.new_empty(size)
        z = torch.mm(layers.first_matrix.T, x.T, out=self.room[:size].view(-1, len(x)))
        z = z.view(*layers.first.shape[1:], -1)
        for k, column in enumerate(self.permuted):
            z.addcmul_(layers.first[column, :, :, None], moved[:, k, None])
        self.kept = []
        for matrix, bias in layers.upper:
            value = self.activate(z)
            self.kept.append((z, value))
            z = torch.baddbmm(bias, matrix, value)
        output = z[:, 0]
        if self.has_skip:
            output.addmm_(layers.skip, x[:, :-1].T)
            for k, column in enumerate(self.permuted):
                output.addcmul_(layers.skip[:, column, None], moved[:, k])
        return output

    def backward(self, error: Tensor, gradients: _Layers | None) -> tuple[Tensor, Tensor | None]:
        """The first layer's deltas, but for a ``(replicates, units)`` factor that is also returned.

        With one hidden layer that factor is the output weights, which are cheaper to apply after
        the sum over rows.
        """
        delta, factor = error[:, None], None
        for depth in reversed(range(len(self.kept))):
            (z, value), (matrix, _) = self.kept[depth], self.layers.upper[depth]
            if gradients:
                torch.bmm(delta, value.mT, out=gradients.upper[depth][0])
                torch.sum(delta, 2, keepdim=True, out=gradients.upper[depth][1])
            if len(self.kept) == 1:
                delta, factor = delta.expand_as(z), matrix[:, 0]
            else:
                delta = matrix.mT * delta if matrix.shape[1] == 1 else matrix.mT @ delta
            delta = self.times_slope(delta, z, grad_input=z)  # in place, to stay within the cache
        return delta, factor

    def gradient(self, error: Tensor, x: Tensor, moved: Tensor, into: _Layers) -> None:
        delta, factor = self.backward(error, into)
        torch.mm(x.T, delta.reshape(-1, len(x)).T, out=into.first_matrix)
        for k, column in enumerate(self.permuted):
            torch.bmm(moved[:, k, None], delta.mT, out=into.first[column, :, None])
        if factor is not None:
            into.first.mul_(factor)
        if self.has_skip:
            torch.mm(error, x[:, :-1], out=into.skip)
            for k, column in enumerate(self.permuted):
                into.skip[:, column] = (error * moved[:, k]).sum(1)


class TorchEngine:
    name = "torch"

    def __init__(self, device: str = "cpu") -> None:
        self.device = device
        self.width = 128 if device == "cpu" else 1024

    def _inputs(self, inputs: Inputs, n_replicates: int) -> tuple[Tensor, Tensor]:
        """`x` and `moved` of a `_Pass`, the latter with its rows first."""
        x = np.column_stack([inputs.values, np.ones(len(inputs.values), np.float32)])
        x[:, inputs.permuted] = 0
        moved = np.empty((len(x), n_replicates, 0))
        if inputs.permuted:
            moved = inputs.moved().transpose(1, 0, 2)
        return as_tensor(x, self.device), as_tensor(moved, self.device)

    def _pass(self, network: Network, weights: Array, inputs: Inputs) -> _Pass:
        layers = _Layers(network, as_tensor(weights, self.device))
        return _Pass(layers, inputs.permuted, bool(network.split(network.free)[-1].any()))

    @torch.inference_mode()
    def train(self, network: Network, schedule: Schedule, task: Task) -> Array:
        shape = (len(task.targets), len(network.start))

        def arranged(values: Array) -> _Layers:
            return _Layers(network, as_tensor(np.broadcast_to(values, shape), self.device))

        run = self._pass(network, np.broadcast_to(network.start, shape), task.inputs)
        gradients = arranged(np.zeros(1))
        l2, rate_scale = (values[:, None] for values in task.by_replicate(schedule))
        optimizer = Optimizer(
            schedule.optimizer,
            run.layers.flat,
            arranged(l2 * network.penalised).flat,
            arranged(rate_scale * network.free).flat,
        )
        by_row = [*self._inputs(task.inputs, shape[0]), *task_by_row(task, self.device)]
        for rate, epsilon, (x, moved, target, weight, offset) in batches(schedule, by_row):
            moved = moved.permute(1, 2, 0).contiguous()
            mean = mean_of(run.forward(x, moved).add_(offset.T), task.loss)
            error = mean.sub_(target.T).mul_(weight.T).div_(len(x))
            run.gradient(error, x, moved, gradients)
            optimizer.step(gradients.flat, rate, epsilon)
        return run.layers.weights()

    @torch.inference_mode()
    def evaluate(
        self, network: Network, weights: Array, inputs: Inputs, columns: tuple[int, ...] = ()
    ) -> tuple[Array, Array]:
        run = self._pass(network, weights, inputs)
        x, moved = self._inputs(inputs, len(weights))
        outputs = x.new_empty(len(weights), len(x))
        derivatives = x.new_empty(len(weights), len(x), len(columns))
        budget = EVALUATED_AT_ONCE[self.device.split(":")[0]]
        at_once = max(16, budget // (len(weights) * max(network.sizes[1:])))
        for start in range(0, len(x), at_once):
            stop_if_cancelled()
            rows = slice(start, start + at_once)
            outputs[:, rows] = run.forward(x[rows], moved[rows].permute(1, 2, 0))
            if columns:
                delta, factor = run.backward(torch.ones_like(outputs[:, rows]), None)
                first = run.layers.first[list(columns)] * (1 if factor is None else factor)
                skip = run.layers.skip[:, None, list(columns)]
                derivatives[:, rows] = torch.baddbmm(skip, delta.mT, first.permute(1, 2, 0))
        return outputs.cpu().numpy(), derivatives.cpu().numpy()
