"""Algorithm 1 of Mandel and Barnett: permute the residuals of a GAM that is linear in the input,
and take a smooth of the derivative."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..._additive.model import own_components, working_model
from ..._base.arrays import Array
from ..._base.errors import warn
from ..._base.messages import relayed
from ..._engines.network import Inputs
from ..._null.resampling import draw
from ..._null.sample import Sample
from ..curves import Axis
from ..derivatives import changes
from ..learner import Learner, response_task
from ..method import Plan
from ..outcome import Scores
from ..question import Question
from ..setup import Setup


def plan(setup: Setup, question: Question) -> Plan:
    """The GAM is fitted here, in the calling process, where R is."""
    sample, terms = setup.sample, question.terms(setup.design)
    lines = [own_components(sample.design, term)[0] for term in terms]
    model = replace(
        working_model(sample.design).standardised().keeping(sample.other_components(terms) + lines),
        response=sample.response,
    )
    gam = setup.backend.fit(model)
    warn(*relayed(f"In the GAM that is linear in {question.label!r}", gam.warnings))
    return PermutedResiduals(question, setup.paper_learner, model.family.mean(gam.eta))


@dataclass(frozen=True)
class PermutedResiduals:
    question: Question
    learner: Learner
    fitted: Array
    scores = Scores()

    def __call__(self, sample: Sample) -> "PermutedResiduals":
        """The null model is fitted already."""
        return self

    def _responses(self, sample: Sample, replicates: range) -> Array:
        """Permuted residuals would take other families' responses out of range, so they draw."""
        y, family = sample.response.y, sample.response.family
        simulated = partial(family.simulated, y, self.fitted)
        return draw(self.question.key(sample.key), replicates, simulated, y)

    def sampler(self, sample: Sample) -> Callable[[range], Array]:
        inputs = Inputs(sample.design.inputs.dense)
        terms = [term for term in self.question.terms(sample.design) if term.can_curve]
        axes = [Axis(t.standardised, t.standardised, np.ones(len(t.values))) for t in terms]

        def statistics(replicates: range) -> Array:
            task, _ = response_task(inputs, self._responses(sample, replicates), sample.response)
            weights = self.learner.train(task)
            with np.errstate(all="ignore"):  # a network may have diverged
                d = (
                    next(changes(sample.design, self.learner, weights, inputs, term))
                    for term in terms
                )
                return np.sum(list(map(Axis.smooth_variance, axes, d)), axis=0)

        return statistics
