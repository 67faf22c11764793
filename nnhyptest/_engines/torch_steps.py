"""The part of training that does not depend on the architecture, in torch."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from .._base.arrays import Array
from .._base.losses import LINK_BOUND
from .._base.threads import stop_if_cancelled
from .network import ADAM_MOMENTS, Schedule, Task


def as_tensor(values: Array, device: str) -> Tensor:
    """A single-precision copy."""
    return torch.from_numpy(np.array(values, np.float32, order="C")).to(device)


def mean_of(output: Tensor, loss: str) -> Tensor:
    """The inverse link. With a canonical link, the loss's derivative is this less the target."""
    if loss == "squared":
        return output
    output = output.clamp(-LINK_BOUND, LINK_BOUND)
    return output.sigmoid() if loss == "logistic" else output.exp()


def batches(
    schedule: Schedule, by_row: list[Tensor]
) -> Iterator[tuple[float, float, tuple[Tensor, ...]]]:
    """Each step's rate, Adam's epsilon, and the batch's rows of each of `by_row`."""
    n_rows = len(by_row[0])
    rates, epsilons = (iter(values.tolist()) for values in schedule.steps(n_rows))
    for order in schedule.orders(n_rows):
        rows = torch.tensor(order, device=by_row[0].device)
        pieces = [values.index_select(0, rows).split(schedule.batch_size) for values in by_row]
        for batch in zip(*pieces, strict=True):
            stop_if_cancelled()
            yield next(rates), next(epsilons), batch


class Optimizer:
    """SGD or Adam on `weights`, in place. `l2` and `scale` broadcast against them."""

    def __init__(self, name: str, weights: Tensor, l2: Tensor, scale: Tensor) -> None:
        self.weights, self.l2, self.scale = weights, l2, scale
        self.moments = [torch.zeros_like(weights) for _ in range(2)] if name == "adam" else []

    def step(self, gradient: Tensor, rate: float, epsilon: float) -> None:
        """`gradient` is used up."""
        gradient.addcmul_(self.weights, self.l2)
        if self.moments:
            first, second = self.moments
            first.lerp_(gradient, 1 - ADAM_MOMENTS[0])
            second.lerp_(gradient.square_(), 1 - ADAM_MOMENTS[1])
            torch.div(first, torch.sqrt(second, out=gradient).add_(epsilon), out=gradient)
        self.weights.addcmul_(gradient, self.scale, value=-rate)


def task_by_row(task: Task, device: str) -> list[Tensor]:
    """Targets, weights and offsets, each ``(rows, replicates)``."""
    return [as_tensor(values.T, device) for values in task.by_row()]
