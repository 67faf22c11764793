"""The networks that learn the residuals in the default test, and the statistics of their fits.

No one network has power everywhere. A *curve network* sees the tested input alone. Two *interaction
networks* see all inputs: SiLU units find functions of two, and tanh units those of three, which
SiLU units miss at any strength.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Array
from ..._base.bases import centred
from ..._base.seeds import Key
from ..._design import Term
from ..._engines.network import Inputs, Network, Task
from ..._null.cross_fit import schedule
from ..._null.residual_null import ResidualNull
from ..._null.sample import Sample
from ..curves import Axis, Statistics, dependence, mean_square, summed
from ..derivatives import changes
from ..learner import Learner
from ..nulls import axis, sides
from ..question import Question
from .interaction_networks import SILU, TANH, InteractionNetwork

Member = Callable[[Array], Statistics]  # of ``(replicates, rows)``

CURVE_UNITS, CURVE_SLOPE, CURVE_SPAN = 12, 2.0, 1.9
CURVE_TRAINING = {"rate": 0.02, "decay": 0.82, "l2": 2e-3}
CURVE_EPOCHS, INTERACTION_EPOCHS = 15, 12
DERIVATIVES_AT_ONCE = 8  # columns; bounds the memory that a factor takes


@dataclass(frozen=True)
class Learners:
    """A user's `learner` takes the place of them all."""

    question: Question
    null: ResidualNull
    learner: Learner | None
    wanted: tuple[str, ...]  # statistics

    def learning(self, sample: Sample, key: Key) -> Member:
        members = self._members(sample, key)

        def statistics(residuals: Array) -> Statistics:
            # Working residuals: least squares on these is one scoring step on the link scale.
            targets = (residuals / self.null.weights).astype(np.float32)
            with np.errstate(all="ignore"):  # a network may have diverged
                return summed(member(targets) for member in members)

        return statistics

    def _members(self, sample: Sample, key: Key) -> list[Member]:
        terms, members = self.question.terms(sample.design), []
        if self.learner:
            return [self._users(sample, self.learner, terms)]
        if "other_curves" in self.wanted:
            members += [self._curve(sample, t, key.child("sharp")) for t in terms if t.can_curve]
        are_seen = [sample.are_seen(term) for term in terms]
        own = self.null.unexplained(np.concatenate(are_seen))
        others = sample.clipped[:, self.null.others]
        if self.question.is_pair:
            own, others = np.hsplit(own, [are_seen[0].sum()])
        return members + [
            self._interaction(sample, name, kind, own, others, key.child(kind.activation))
            for name, kind in (("two_way", SILU), ("three_way", TANH))
            if name in self.wanted
        ]

    def _curve(self, sample: Sample, term: Term, key: Key) -> Member:
        """Its units learn what line and hyperbola leave."""
        along = axis(sample, self.null, term)
        network = Network.zeros((1, CURVE_UNITS), "tanh")
        hidden = network.split(network.start)[0]
        hidden[:, 0] = CURVE_SLOPE
        hidden[:, 1] = CURVE_SLOPE * np.linspace(CURVE_SPAN, -CURVE_SPAN, CURVE_UNITS)
        plan = schedule(len(along.x), CURVE_EPOCHS, key=key, **CURVE_TRAINING)
        learner = Learner(network, plan, sample.engines, is_additive=True)
        inputs = Inputs(along.clipped[:, None].astype("f4"))

        def member(targets: Array) -> Statistics:
            task = Task(inputs, along.remainder(targets), weights=self.null.weights)
            curve = learner.evaluate(learner.train(task), inputs)[0]
            return {"other_curves": along.shape(curve.astype(float))["other_curves"]}

        return member

    def _interaction(
        self,
        sample: Sample,
        name: str,
        kind: InteractionNetwork,
        own: Array,
        others: Array,
        key: Key,
    ) -> Member:
        """Its statistic is the variance of its derivative in x, apart from a smooth in x."""
        n_own, inputs = own.shape[1], Inputs(np.hstack([own, others], dtype=np.float32))
        plan = schedule(len(own), INTERACTION_EPOCHS, key=key, **kind.training)
        network = kind.network(n_own, others.shape[1])
        learner = Learner(network, plan, sample.engines, is_additive=False)
        axes = [Axis(x, x, self.null.weights) for x in own.T]

        def member(targets: Array) -> Statistics:
            trained = learner.train(Task(inputs, targets, weights=self.null.weights))
            parts = []
            for first in range(0, n_own, DERIVATIVES_AT_ONCE):
                columns = tuple(range(n_own))[first : first + DERIVATIVES_AT_ONCE]
                d = np.moveaxis(learner.evaluate(trained, inputs, columns)[1], 2, 0)
                for column, own_d in zip(columns, d, strict=True):
                    parts.append(mean_square(axes[column].about_smooth(own_d.astype(float))))
            return {name: np.sum(parts, axis=0)}

        return member

    def _users(self, sample: Sample, learner: Learner, terms: tuple[Term, ...]) -> Member:
        design = sample.design
        inputs, others = (
            Inputs(design.inputs.dense),
            sample.clipped[:, self.null.others].astype(float),
        )
        is_pair = self.question.is_pair
        if is_pair:  # how the derivative in the first changes with the second
            terms, others = terms[:1], sides(sample, self.null, terms)[1].T
            bent = centred(np.hypot(1, others.T)).T
        axes = {t.position: axis(sample, self.null, t) for t in terms if t.can_curve}

        def of_term(term: Term, d: Array) -> Statistics:
            if term.can_curve:
                own = axes[term.position]
                shape, varying = own.shape(own.integral(d)), own.about_smooth(d)
            else:
                shape, varying = {"line": d.mean(axis=1) ** 2}, d - d.mean(axis=1, keepdims=True)
            if is_pair:
                along = {"line": others, "hyperbola": bent}
                return {name: dependence(varying, x)["products"] for name, x in along.items()}
            if learner.is_additive or not others.size:
                return shape
            return shape | dependence(varying, others)

        def member(targets: Array) -> Statistics:
            trained = learner.train(Task(inputs, targets, weights=self.null.weights))
            each = ((t, d) for t in terms for d in changes(design, learner, trained, inputs, t))
            return summed(of_term(term, d) for term, d in each)

        return member
