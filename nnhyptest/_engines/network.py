"""What every engine is given and returns. Engines know nothing of hypotheses."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import ArgumentError
from .._base.losses import LOSSES, Loss
from .._base.seeds import Key

ADAM_MOMENTS = (0.9, 0.99)
ADAM_EPSILON = 1e-8
OUTPUT_VARIANCE = 0.09  # of the starting output weights, times the number of units


def check_weights(count: int) -> int:
    if count > limits.WEIGHTS:
        raise ArgumentError(
            f"This network has {count:,} weights, and the limit is {limits.WEIGHTS:,}. "
            "Use fewer units."
        )
    return count


@dataclass(frozen=True)
class Network:
    """A feed-forward network with a skip connection, as flat vectors of one entry a weight.

    The vectors hold each layer's ``(units, units below + 1)`` matrix, biases last, up to the output
    unit's, and then the skip connection's ``(inputs,)``. Where `free` is 0, `start` is 0 and the
    weight stays there.
    """

    sizes: tuple[int, ...]  # the inputs, then each hidden layer
    activation: str
    start: Array
    free: Array

    @classmethod
    def zeros(cls, sizes: tuple[int, ...], activation: str, *, skip: bool = False) -> "Network":
        """For a caller that sets the starting weights itself."""
        count = check_weights(cls.count_weights(sizes))
        network = cls(sizes, activation, np.zeros(count, np.float32), np.ones(count, np.float32))
        network.split(network.free)[-1][:] = skip
        return network

    @classmethod
    def drawn(
        cls,
        sizes: tuple[int, ...],
        activation: str,
        key: Key,
        *,
        masks: list[Array] | None = None,
        skip: bool = False,
    ) -> "Network":
        """Random starting weights. `masks` says, for the first layers, which unit sees which."""
        network = cls.zeros(sizes, activation, skip=skip)
        free = network.split(network.free)
        *hidden, output, _ = network.split(network.start)
        for layer, mask in zip(free, masks or [], strict=False):
            layer[:, :-1] = mask
        rng = key.generator()
        for weights, layer in zip(hidden, free, strict=False):
            seen = np.maximum(layer[:, :-1].sum(axis=1, keepdims=True), 1)
            weights[:] = rng.standard_normal(weights.shape) * layer
            weights[:, :-1] /= np.sqrt(seen)
        output[0, :-1] = rng.normal(0, np.sqrt(OUTPUT_VARIANCE / sizes[-1]), sizes[-1])
        return network

    @staticmethod
    def count_weights(sizes: tuple[int, ...]) -> int:
        layers = itertools.pairwise((*sizes, 1))
        return sizes[0] + sum(units * (below + 1) for below, units in layers)

    def split(self, weights: Any) -> list[Any]:
        """Views of ``(..., weights)`` as each layer's matrix, and last the skip connection."""
        pieces, at = [], 0
        for below, units in itertools.pairwise((*self.sizes, 1)):
            piece = weights[..., at : at + units * (below + 1)]
            pieces.append(piece.reshape(*weights.shape[:-1], units, below + 1))
            at += units * (below + 1)
        return [*pieces, weights[..., at:]]

    def widened(self, weights: Array, columns: Array, n_inputs: int) -> "tuple[Network, Array]":
        """The same network and copies' `weights`, where its inputs are these `columns` of more."""
        wide = Network.zeros((n_inputs, *self.sizes[1:]), self.activation)
        first, *rest, skip = wide.split(np.arange(len(wide.start)))
        places = np.concatenate([first[:, [*columns, -1]], *rest, skip[columns]], axis=None)
        found = np.zeros((2 + len(weights), len(wide.start)), np.float32)
        found[:, places] = np.vstack([self.start, self.free, weights])
        return Network(wide.sizes, self.activation, *found[:2]), found[2:]

    @cached_property
    def penalised(self) -> Array:
        """1 for the weights that L2 acts on: all but the biases and the skip connection."""
        flags = np.zeros_like(self.free)
        for layer in self.split(flags)[:-1]:
            layer[:, :-1] = 1
        return flags


@dataclass(frozen=True)
class Schedule:
    """How networks are trained. All that share a schedule see the rows in the same order."""

    optimizer: str
    epochs: int
    learning_rate: float
    decay: float
    l2: float
    batch_size: int
    shuffles: Key
    _orders: dict[int, Array] = field(default_factory=dict, compare=False, repr=False, init=False)

    def orders(self, n_rows: int) -> Array:
        """The ``(epochs, rows)`` order of the rows."""
        if self.epochs * n_rows > limits.ROW_VISITS:
            raise ArgumentError(
                f"{self.epochs:,} epochs of {n_rows:,} rows pass the limit of "
                f"{limits.ROW_VISITS:,} rows in all. Use fewer epochs."
            )
        if n_rows not in self._orders:
            orders = np.tile(np.arange(n_rows, dtype=np.int32), (self.epochs, 1))
            self._orders[n_rows] = self.shuffles.generator().permuted(orders, axis=1, out=orders)
        return self._orders[n_rows]

    def steps(self, n_rows: int) -> tuple[Array, Array]:
        """For each step, the rate and what Adam adds to the root of its raw second moment.

        Adam's two corrections for bias are folded into these, so that a step is
        ``rate * first / (sqrt(second) + epsilon)``.
        """
        per_epoch = -(-n_rows // self.batch_size)
        rates = np.repeat(self.learning_rate * self.decay ** np.arange(self.epochs), per_epoch)
        if self.optimizer == "sgd":
            return rates.astype(np.float32), np.zeros(len(rates), np.float32)
        step = np.arange(1, len(rates) + 1)
        first, second = 1 - ADAM_MOMENTS[0] ** step, np.sqrt(1 - ADAM_MOMENTS[1] ** step)
        return (rates * second / first).astype(np.float32), (ADAM_EPSILON * second).astype("f4")

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_orders": {}}


@dataclass(frozen=True)
class Inputs:
    """``(rows, inputs)`` values that all replicates share, but for the `permuted` columns.

    Replicate ``r`` sees those columns in the row order ``permutations[r]``.
    """

    values: Array
    permuted: tuple[int, ...] = ()
    permutations: Array | None = None

    def moved(self, replicates: slice = slice(None)) -> Array:
        """The permuted columns, ``(replicates, rows, columns)``."""
        assert self.permutations is not None
        return self.values[:, self.permuted].take(self.permutations[replicates], axis=0)


@dataclass(frozen=True)
class Task:
    """Data for many copies of a network. `weights` and `offset` broadcast against `targets`.

    A batch's loss is the mean of each row's weight times half its squared error, or times its
    negative log-likelihood, which accepts targets outside the family's range.
    """

    inputs: Inputs
    targets: Array  # (replicates, rows)
    loss: Loss = "squared"
    weights: Array | float = 1.0
    offset: Array | float = 0.0
    l2_scale: Array | float = 1.0  # (replicates,), multiplies the schedule's L2
    rate_scale: Array | float = 1.0  # (replicates,), multiplies its learning rate

    def __post_init__(self) -> None:
        if self.loss not in LOSSES:
            raise ValueError(f"No engine has the loss {self.loss!r}.")

    def by_row(self) -> list[Array]:
        """Targets, weights and offsets, each ``(replicates, rows)``."""
        fields = (self.targets, self.weights, self.offset)
        return [np.broadcast_to(np.asarray(f, np.float32), self.targets.shape) for f in fields]

    def by_replicate(self, schedule: Schedule) -> list[Array]:
        """L2 and the factor of the learning rate, each ``(replicates,)``."""
        ones = np.ones(len(self.targets))
        return [(ones * f).astype("f4") for f in (schedule.l2 * self.l2_scale, self.rate_scale)]


class Engine(Protocol):
    """Trains many copies of one network at once."""

    name: str
    width: int  # replicates in a block

    def train(self, network: Any, schedule: Schedule, task: Task) -> Array:
        """The ``(replicates, weights)`` after training. A diverged copy's are not finite."""

    def evaluate(
        self, network: Any, weights: Array, inputs: Inputs, columns: tuple[int, ...] = ()
    ) -> tuple[Array, Array]:
        """Outputs ``(replicates, rows)`` and their derivatives ``(replicates, rows, columns)``."""
