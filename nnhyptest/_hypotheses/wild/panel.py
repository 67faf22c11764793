"""What learns the residuals in the default test, and the statistics of what it has learnt.

No one learner has power everywhere. Least squares fits a line and a hyperbola. A *curve network*
sees the tested input alone, and finds other curves. Two *interaction networks* see all inputs: SiLU
units find products of two, and tanh units those of three, which SiLU units miss at any strength.
In a large table the hidden units are not trained.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..._base.arrays import Array
from ..._base.bases import centred, orthonormal, products
from ..._base.seeds import Key
from ..._design import Term
from ..._engines.network import Inputs, Network, Task
from ..._null.cross_fit import schedule
from ..._null.study import Study
from ..asymptotic.directions import of_terms
from ..curves import Axis, Statistics, curved_products, dependence, summed
from ..derivatives import changes
from ..learner import Learner
from ..nulls import FittedNull
from .interaction_networks import SILU, TANH, InteractionNetwork

Member = Callable[[Array], Statistics]  # of ``(replicates, rows)``

CURVE_UNITS, CURVE_SLOPE, CURVE_SPAN = 12, 2.0, 1.9
CURVE_TRAINING = {"rate": 0.02, "decay": 0.82, "l2": 2e-3}
CURVE_EPOCHS, INTERACTION_EPOCHS = 15, 12
DERIVATIVES_AT_ONCE = 8  # columns; bounds the memory that a factor takes


@dataclass(frozen=True)
class Panel:
    """A user's `learner` takes the place of all its members."""

    terms: tuple[int, ...]  # positions
    null: FittedNull
    learner: Learner | None
    wanted: tuple[str, ...]  # statistics

    def learning(self, study: Study, key: Key) -> Member:
        members = self._members(study, key)

        def statistics(residuals: Array) -> Statistics:
            # Working residuals: least squares on these is one scoring step on the link scale.
            targets = (residuals / self.null.weights).astype(np.float32)
            with np.errstate(all="ignore"):  # a network may have diverged
                return summed(member(targets) for member in members)

        return statistics

    def _members(self, study: Study, key: Key) -> list[Member]:
        terms = [study.design.terms[position] for position in self.terms]
        if self.learner:
            return [self._users(study, self.learner, terms)]
        if self.null.enter == "apart":
            return self._of_pair(study, tuple(terms), key)
        members = []
        if "hyperbola" in self.wanted:
            members += [self._least_squares(study, term) for term in terms]
        if study.is_large:
            return [*members, self._untrained(study, tuple(terms))]
        if "other_curves" in self.wanted:
            members += [self._curve(study, t, key.child("sharp")) for t in terms if t.can_curve]
        if "products" in self.wanted and len(self.null.others):
            seen = self.null.unexplained, study.clipped[:, self.null.others]
            tanh = self._interaction(study, TANH, *seen, key.child("tanh"))
            members.append(self._interaction(study, SILU, *seen, key.child("silu"), self._mirrors))
            members.append(lambda targets: {"three_way": tanh(targets)["two_way"]})
        return members

    def _untrained(self, study: Study, terms: tuple[Term, ...]) -> Member:
        """In place of the networks, the scores of the asymptotic test's hidden units.

        Fourth powers favour one strong direction over many weak ones.
        """
        kinds, weights = set(self.wanted) - {"line", "hyperbola"}, self.null.weights
        blocks, names = [], []
        for kind, block in of_terms(study, terms, self.null, kinds):
            sizes = np.sqrt(np.square(block) @ weights)
            blocks.append((block * weights / np.maximum(sizes, 1e-9)[:, None]).astype(np.float32))
            names += [kind] * len(block)
        if not names:
            return lambda targets: {}
        axes, are_own = np.vstack(blocks), {kind: np.array(names) == kind for kind in set(names)}

        def member(targets: Array) -> Statistics:
            powers = (targets @ axes.T).astype(float) ** 4
            return {kind: np.sqrt(powers @ own) for kind, own in are_own.items()}

        return member

    @property
    def _mirrors(self) -> bool:
        return self.null.remarks.is_weighted or not self.null.is_additive

    def _of_pair(self, study: Study, pair: tuple[Term, ...], key: Key) -> list[Member]:
        """Least squares fits the product and the curved products, and a network sees the two."""
        a, b = self.null.sides(study, pair)
        silu = self._interaction(study, SILU, a.T, b.T, key.child("silu"), self._mirrors)
        return [
            self._along(study, "line", products(a, b)),
            self._along(study, "hyperbola", curved_products(a, b, pair)),
            lambda targets: {"two_way": silu(targets)["two_way"]},
        ]

    def _along(self, study: Study, name: str, directions: Array) -> Member:
        """The variance that these ``(directions, rows)`` explain, beyond the null model."""
        if not len(directions):
            return lambda targets: {name: np.zeros(len(targets))}
        root = np.sqrt(self.null.weights)[:, None]
        left = self.null.projection.of_directions(study.basis.matrix, directions)
        axes = orthonormal(left.T * root) * root
        return lambda targets: {name: ((targets @ axes / len(root)) ** 2).sum(axis=1)}

    def _least_squares(self, study: Study, term: Term) -> Member:
        """The line and the hyperbola, or a factor's levels."""
        if term.can_curve:
            return self.null.axis(study, term).simple_shape
        root = np.sqrt(self.null.weights)[:, None]
        columns = study.design.inputs[:, list(term.columns)]
        levels = orthonormal((columns - np.average(columns, 0, self.null.weights)) * root) * root
        return lambda targets: {"line": ((targets @ levels / len(root)) ** 2).sum(axis=1)}

    def _curve(self, study: Study, term: Term, key: Key) -> Member:
        """Its units learn what line and hyperbola leave."""
        axis = self.null.axis(study, term)
        network = Network.zeros((1, CURVE_UNITS), "tanh")
        hidden = network.split(network.start)[0]
        hidden[:, 0] = CURVE_SLOPE
        hidden[:, 1] = CURVE_SLOPE * np.linspace(CURVE_SPAN, -CURVE_SPAN, CURVE_UNITS)
        plan = schedule(len(axis.x), CURVE_EPOCHS, key=key, **CURVE_TRAINING)
        learner = Learner(network, plan, study.engines, is_additive=True)
        inputs = Inputs(axis.clipped[:, None].astype("f4"))

        def member(targets: Array) -> Statistics:
            task = Task(inputs, axis.remainder(targets), weights=self.null.weights)
            curve = learner.evaluate(learner.train(task), inputs)[0]
            return {"other_curves": axis.shape(curve.astype(float))["other_curves"]}

        return member

    def _interaction(
        self,
        study: Study,
        kind: InteractionNetwork,
        own: Array,
        others: Array,
        key: Key,
        mirrors: bool = False,
    ) -> Member:
        """If it `mirrors`, half the rows have the signs of both x and their target turned.

        A product with x survives that. What the null model has left of the other inputs turns into
        noise, where it would else draw the units away from their start, as no resample does.
        """
        signs = np.ones(len(self.null.observed), np.float32)
        if mirrors:
            signs[key.child("mirror").generator().random(len(signs)) < 0.5] = -1
        own, n_own = own * signs[:, None], own.shape[1]
        inputs = Inputs(np.hstack([own, others], dtype=np.float32))
        plan = schedule(len(own), INTERACTION_EPOCHS, key=key, **kind.training)
        network = kind.network(n_own, others.shape[1])
        learner = Learner(network, plan, study.engines, is_additive=False)
        others = others.astype(float)
        axes = [Axis(x, x, self.null.weights) for x in own.T]

        def member(targets: Array) -> Statistics:
            trained = learner.train(Task(inputs, targets * signs, weights=self.null.weights))
            parts = []
            for first in range(0, n_own, DERIVATIVES_AT_ONCE):
                columns = tuple(range(n_own))[first : first + DERIVATIVES_AT_ONCE]
                d = np.moveaxis(learner.evaluate(trained, inputs, columns)[1], 2, 0)
                for column, own_d in zip(columns, d, strict=True):
                    parts.append(dependence(axes[column].about_smooth(own_d.astype(float)), others))
            return summed(parts)

        return member

    def _users(self, study: Study, learner: Learner, terms: list[Term]) -> Member:
        design = study.design
        inputs, others = Inputs(design.inputs), study.clipped[:, self.null.others].astype(float)
        is_pair = self.null.enter == "apart"
        if is_pair:  # how the derivative in the first changes with the second
            terms, others = terms[:1], self.null.sides(study, tuple(terms))[1].T
            bent = centred(np.hypot(1, others.T)).T
        axes = {
            t.position: Axis(t.standardised, self.null.axis(study, t).clipped, self.null.weights)
            for t in terms
            if t.can_curve
        }

        def of_term(term: Term, d: Array) -> Statistics:
            if term.can_curve:
                axis = axes[term.position]
                shape, varying = axis.shape(axis.integral(d)), axis.about_smooth(d)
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
