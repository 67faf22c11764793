"""A user's network specification, made ready for an engine, and tuned if it lists candidates."""

import dataclasses
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import ArgumentError
from .._base.seeds import Key
from .._design import Design, Response
from .._engines import Engines
from .._engines.network import Inputs, Network, Schedule, Task, check_weights
from .._engines.specification import MLP, NAM, Specification, TorchNetwork
from .._null.sample import Sample

# What the paper tunes, around the settings with which its Table 1 comes out.
PAPER_CANDIDATES = MLP(hidden=[(20,), (40,)], learning_rate=[0.05, 0.1, 0.2], l2=[1e-5, 1e-4, 1e-3])


@dataclass(frozen=True)
class Learner:
    """A network on the design's standardised inputs. Every copy starts and shuffles alike."""

    network: Any  # a `Network`, or a `ModuleNetwork`
    schedule: Schedule
    engines: Engines
    is_additive: bool

    @classmethod
    def of(
        cls, design: Design, specification: Specification, engines: Engines, seed: int
    ) -> "Learner":
        """`specification` has no lists."""
        key, settings = Key(seed).child("network"), specification._settings()
        n_inputs = design.n_inputs
        network: Any
        if isinstance(specification, TorchNetwork):
            from .._engines.module_network import ModuleNetwork

            network = ModuleNetwork.built(specification.factory, n_inputs, key.child("start"))
        else:
            hidden, activation = settings.pop("hidden"), settings.pop("activation")
            masks = _additive_masks(design, hidden) if isinstance(specification, NAM) else None
            sizes = (n_inputs, *([len(mask) for mask in masks] if masks else hidden))
            network = Network.drawn(sizes, activation, key.child("start"), masks=masks)
        schedule = Schedule(**settings, shuffles=key.child("shuffles"))
        return cls(network, schedule, engines, isinstance(specification, NAM))

    def train(self, task: Task) -> Array:
        return self.engines.of(self.network).train(self.network, self.schedule, task)

    def evaluate(
        self, weights: Array, inputs: Inputs, columns: tuple[int, ...] = ()
    ) -> tuple[Array, Array]:
        return self.engines.of(self.network).evaluate(self.network, weights, inputs, columns)


def _additive_masks(design: Design, hidden: tuple[int, ...]) -> list[Array]:
    sizes = (design.n_inputs, *(units * len(design.terms) for units in hidden))
    check_weights(Network.count_weights(sizes))
    owners = np.empty(design.n_inputs, int)
    for term in design.terms:
        owners[list(term.columns)] = term.position
    masks = []
    for units in hidden:
        below, owners = owners, np.repeat(np.arange(len(design.terms)), units)
        masks.append(owners[:, None] == below)
    return masks


@dataclass(frozen=True)
class Scaling:
    """The linear predictor is ``centre + scale * output + offset``. Each is ``(replicates, 1)``."""

    centre: Array
    scale: Array


def response_task(inputs: Inputs, y: Array, response: Response) -> tuple[Task, Scaling]:
    """Learn `y`, ``(replicates, rows)``, in the place of this response's own values."""
    (loss, targets, offset, scale, weights), centre = response.training_from_flat(y)
    return Task(inputs, targets, loss, weights, offset), Scaling(
        centre, scale * np.ones_like(centre)
    )


def tuned(sample: Sample, specification: Specification) -> Specification:
    """The candidate with the least deviance on the first fold, when trained on the others."""
    candidates = specification._candidates()
    if len(candidates) == 1:
        return candidates[0]
    # Candidates that differ only in rate and L2 train side by side.
    alike: dict[Specification, list[Any]] = defaultdict(list)
    for candidate in candidates:
        alike[dataclasses.replace(candidate, learning_rate=1.0, l2=1.0)].append(candidate)  # type: ignore[call-arg]
    response = sample.comparisons[0].response
    inputs, held = Inputs(sample.design.inputs.dense), sample.units.folds == 0
    losses: dict[Specification, float] = {}
    for shared, members in alike.items():
        learner = Learner.of(sample.design, shared, sample.engines, sample.seed)
        task, scaling = response_task(inputs, np.tile(response.y, (len(members), 1)), response)
        task = dataclasses.replace(
            task,
            weights=sample.units.training_weights()[0] * task.weights,
            l2_scale=np.array([member.l2 for member in members]),
            rate_scale=np.array([member.learning_rate for member in members]),
        )
        output = learner.evaluate(learner.train(task), inputs)[0]
        with np.errstate(all="ignore"):
            eta = scaling.centre + scaling.scale * output + response.offset
            deviances = [response.unit_deviances(own)[held].sum() for own in eta]
        losses |= {m: loss for m, loss in zip(members, deviances, strict=True) if np.isfinite(loss)}
    if not losses:
        raise ArgumentError("Every candidate network diverged. Offer a lower learning_rate.")
    return min(losses, key=losses.__getitem__)
