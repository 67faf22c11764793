"""Steps 4 and 5 of the default test: networks that learn the residuals, and their statistics.

No one network has power everywhere. A *sharp* one sees the tested input alone, and finds curves;
its skip connection carries the line and the bow.
Two *wide* ones see all inputs, and find interactions: SiLU units find products of two inputs, and
tanh units those of three, which SiLU units miss at any strength.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from ._arrays import Array
from ._cross_fit import schedule
from ._derivatives import changes
from ._design import Term
from ._engines.network import Inputs, Network, Task
from ._learner import Learner
from ._seeds import Key
from ._statistics import Axis, Statistics, dependence, orthonormal, summed
from ._study import Study, Taming
from ._wide import SILU, TANH, Wide

Member = Callable[[Array], Statistics]  # of targets, ``(replicates, rows)``

SHARP_UNITS, SHARP_SLOPE, SHARP_SPAN = 12, 2.0, 1.9
SHARP_TRAINING = {"rate": 0.02, "decay": 0.82, "l2": 2e-3}
SHARP_EPOCHS, WIDE_EPOCHS = 15, 12
DERIVATIVES_AT_ONCE = 8  # columns; bounds the memory that a factor takes


@dataclass(frozen=True)
class Panel:
    """What the networks of one test see.

    `unexplained` is ``(inputs, rows)``: the tested inputs less their fit by the others. The wide
    networks see these, so that an interaction among the others cannot pass for one with them.
    """

    terms: tuple[int, ...]  # positions
    weights: Array  # of the rows, with a mean of 1
    others: Array  # the columns that the wide networks see
    unexplained: Array
    line_is_null: bool  # if so, it is the line in the term itself, however far its values lie

    def members(
        self, study: Study, learner: Learner | None, wanted: Collection[str], key: Key
    ) -> list[Member]:
        """Those that supply the `wanted` statistics. A user's `learner` supplies them all."""
        terms = [study.design.terms[position] for position in self.terms]
        if learner:
            return [self._users(study, learner, terms)]
        members = []
        if "bow" in wanted:
            members += [self._simple(study, term) for term in terms]
        if "bend" in wanted:
            members += [self._sharp(study, t, key.child("sharp")) for t in terms if t.can_bend]
        if "tilt" in wanted and len(self.others):
            tanh = self._wide(study, TANH, key.child("tanh"))
            members.append(self._wide(study, SILU, key.child("silu")))
            members.append(lambda targets: {"twist": tanh(targets)["rest"]})
        return members

    def _axis(self, study: Study, term: Term) -> Axis:
        tamed = study.tamed_axis(term)[:, 0].astype(float)
        return Axis(term.standardised if self.line_is_null else tamed, tamed, self.weights)

    def _simple(self, study: Study, term: Term) -> Member:
        """The sharp network's skip connection: the line and the bow, or a factor's levels.

        Least squares finds its weights, to which training would add the noise of its shuffles.
        """
        if term.can_bend:
            return self._axis(study, term).simple_shape
        root = np.sqrt(self.weights)[:, None]
        columns = study.design.inputs[:, list(term.columns)]
        levels = orthonormal((columns - np.average(columns, 0, self.weights)) * root) * root
        return lambda targets: {"slope": ((targets @ levels / len(root)) ** 2).sum(axis=1)}

    def _sharp(self, study: Study, term: Term, key: Key) -> Member:
        """Its units learn what line and bow leave. Its output is its derivative's integral."""
        axis = self._axis(study, term)
        network = Network.zeros((1, SHARP_UNITS), "tanh")
        hidden = network.split(network.start)[0]
        hidden[:, 0] = SHARP_SLOPE
        hidden[:, 1] = SHARP_SLOPE * np.linspace(SHARP_SPAN, -SHARP_SPAN, SHARP_UNITS)
        plan = schedule(len(axis.x), SHARP_EPOCHS, key=key, **SHARP_TRAINING)
        learner, inputs = Learner(network, plan, True), Inputs(axis.tamed[:, None].astype("f4"))

        def member(targets: Array) -> Statistics:
            task = Task(inputs, axis.remainder(targets), weights=self.weights)
            curve = learner.evaluate(study, learner.train(study, task), inputs)[0]
            return {"bend": axis.shape(curve.astype(float))["bend"]}

        return member

    def _wide(self, study: Study, wide: Wide, key: Key) -> Member:
        own = self.unexplained.T / np.maximum(self.unexplained.std(axis=1), 1e-6)
        varies = own.std(axis=0) > 0.5
        own[:, varies] = Taming.of(own[:, varies])(own[:, varies])
        others, n_own = study.tamed[:, self.others], own.shape[1]
        inputs = Inputs(np.hstack([own, others], dtype=np.float32))
        plan = schedule(len(own), WIDE_EPOCHS, key=key, **wide.training)
        learner = Learner(wide.network(n_own, len(self.others)), plan, False)
        others = others.astype(float)
        axes = [Axis(x, x, self.weights) for x in own.T]

        def member(targets: Array) -> Statistics:
            trained = learner.train(study, Task(inputs, targets, weights=self.weights))
            parts = []
            for first in range(0, n_own, DERIVATIVES_AT_ONCE):
                columns = tuple(range(n_own))[first : first + DERIVATIVES_AT_ONCE]
                d = np.moveaxis(learner.evaluate(study, trained, inputs, columns)[1], 2, 0)
                for column, own_d in zip(columns, d, strict=True):
                    parts.append(dependence(axes[column].about_smooth(own_d.astype(float)), others))
            return summed(parts)

        return member

    def _users(self, study: Study, learner: Learner, terms: list[Term]) -> Member:
        inputs, others = Inputs(study.design.inputs), study.tamed[:, self.others].astype(float)
        axes = {
            t.position: Axis(t.standardised, self._axis(study, t).tamed, self.weights)
            for t in terms
            if t.can_bend
        }

        def of_term(term: Term, d: Array) -> Statistics:
            if term.can_bend:
                axis = axes[term.position]
                shape, varying = axis.shape(axis.integral(d)), axis.about_smooth(d)
            else:
                shape, varying = {"slope": d.mean(axis=1) ** 2}, d - d.mean(axis=1, keepdims=True)
            if learner.is_additive or not len(self.others):
                return shape
            return shape | dependence(varying, others)

        def member(targets: Array) -> Statistics:
            trained = learner.train(study, Task(inputs, targets, weights=self.weights))
            each = ((t, d) for t in terms for d in changes(study, learner, trained, inputs, t))
            return summed(of_term(term, d) for term, d in each)

        return member
