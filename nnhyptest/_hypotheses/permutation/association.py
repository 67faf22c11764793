"""Algorithm 2 of Mandel and Barnett: permute the input, and take its mean squared derivative."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Array
from ..._engines.network import Inputs
from ..._null.resampling import permutations
from ..._null.sample import Sample
from ..curves import mean_square
from ..derivatives import changes
from ..learner import Learner, response_task
from ..method import Plan
from ..outcome import Scores
from ..question import Question
from ..setup import Setup


def plan(setup: Setup, question: Question) -> Plan:
    return PermutedInput(question, setup.paper_learner)


@dataclass(frozen=True)
class PermutedInput:
    question: Question
    learner: Learner
    scores = Scores()

    def __call__(self, sample: Sample) -> "PermutedInput":
        """There is no null model to fit."""
        return self

    def sampler(self, sample: Sample) -> Callable[[range], Array]:
        design, response, terms = sample.design, sample.response, self.question.terms(sample.design)
        columns = tuple(column for term in terms for column in term.columns)
        task, scaling = response_task(Inputs(design.inputs.dense), response.y[None], response)

        def response_scale(output: Array) -> tuple[Array, Array]:
            mean = response.family.mean(scaling.centre + scaling.scale * output + response.offset)
            return mean, response.family.mean_derivative(mean)

        def statistics(replicates: range) -> Array:
            orders = permutations(self.question.key(sample.key), replicates, design.n_rows)
            inputs = Inputs(design.inputs.dense, columns, orders)
            targets = np.broadcast_to(task.targets, orders.shape)
            weights = self.learner.train(replace(task, inputs=inputs, targets=targets))
            scale = None if response.family.is_least_squares else response_scale
            with np.errstate(all="ignore"):  # a network may have diverged
                each = (
                    changes(sample.design, self.learner, weights, inputs, t, scale) for t in terms
                )
                return np.sum([mean_square(d) for of_term in each for d in of_term], axis=0)

        return statistics
