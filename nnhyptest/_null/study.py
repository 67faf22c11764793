"""All that a test needs, as arrays: this is what a worker is sent, once, and it needs no R."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .._additive.basis import Basis, build_basis
from .._additive.curvatures import Curvatures
from .._additive.model import Effect, own_effects, working_model
from .._base.arrays import Array
from .._base.seeds import Key
from .._design import Design, Response, Term
from .._design.responses import Categories
from .._engines import Engines
from .doubt import Gains
from .noise import LAWS, LawMaker, Units
from .noise.law import knows_variances
from .null_model import Entry, Null, NullFit, Problem, Stage, fit_in_stages
from .soft_clip import SoftClip, soft_clipped
from .stages import STAGES

FITTING_BYTES = 2**29
MOST_PREDICTED = 8  # tested inputs that each get networks of their own


@dataclass(frozen=True)
class Steps:
    """The steps of the default test. Tests and benchmarks take one out, to see what it adds."""

    stages: tuple[Stage, ...] = STAGES
    laws: tuple[LawMaker, ...] = LAWS
    projects: bool = True
    weighs: bool = True  # by precision
    protects: bool = True  # a null model in doubt
    statistics_left_out: frozenset[str] = frozenset()


class GivenOthers(NamedTuple):
    """Soft-clipped inputs and their fits by the other terms, each ``(inputs, rows)``."""

    inputs: Array
    fitted: Array
    held_out: Array
    undersmoothed: Array  # (any number, rows), as in `NullFit`
    gains: Gains  # the largest of any input

    @classmethod
    def joined(cls, parts: "list[GivenOthers]") -> "GivenOthers":
        *arrays, gains = zip(*parts, strict=True)
        inputs, fitted, held_out, undersmoothed = map(np.vstack, arrays)
        return cls(inputs, fitted, held_out, undersmoothed, Gains(*np.max(gains, axis=0)))

    @property
    def explained(self) -> float:
        """The out-of-fold R-squared."""
        return float(1 - ((self.inputs - self.held_out) ** 2).mean() / self.inputs.var(1).mean())


@dataclass(eq=False)
class Study:
    design: Design
    basis: Basis
    effects: tuple[Effect, ...]  # of the working model
    engines: Engines
    seed: int
    steps: Steps
    # What tests, slopes and diagnostics share. Each value is a function of its key alone.
    shared: dict[Key, Any] = field(default_factory=dict, repr=False)
    levels: tuple[int, ...] = ()  # of a multinomial response, if this is the study of two of them

    @classmethod
    def of(
        cls, design: Design, curvatures: Curvatures, engines: Engines, seed: int, steps: Steps
    ) -> "Study":
        model = working_model(design)
        spare = [effect for term in design.terms for effect in own_effects(design, term)]
        basis = build_basis(model.keeping([*model.effects, *spare]), curvatures)
        return cls(design, basis, model.effects, engines, seed, steps)

    @property
    def key(self) -> Key:
        return Key(self.seed).child("levels", *self.levels) if self.levels else Key(self.seed)

    def between(self, first: int, second: int) -> "Study":
        response = self.design.response
        assert isinstance(response, Categories)
        design = replace(self.design, response=response.between(first, second))
        return replace(self, design=design, levels=(first, second))

    @cached_property
    def comparisons(self) -> "list[Study]":
        """Those that one test joins: itself, or for a multinomial response, pairs of levels."""
        response = self.design.response
        if not isinstance(response, Categories):
            return [self]
        return [self.between(*pair) for pair in response.tested_pairs]

    @cached_property
    def response(self) -> Response:
        """As the tests see it, so that no p-value depends on how it was labelled."""
        return self.design.response.oriented()

    @cached_property
    def units(self) -> Units:
        return Units.of(self.design, self.seed)

    @property
    def knows_variances(self) -> bool:
        return knows_variances(self.response, self.units)

    @cached_property
    def soft_clip(self) -> SoftClip:
        return SoftClip.of(self.design.inputs)

    @cached_property
    def clipped(self) -> Array:
        return self.soft_clip(self.design.inputs)

    def clipped_axis(self, term: Term) -> Array:
        """``(rows, columns)``: the term as one input, or as a factor's indicators."""
        if len(term.covariates) == 1:
            return self.clipped[:, list(term.columns)]
        return soft_clipped(term.standardised[:, None])

    def n_inputs(self, term: Term) -> int:
        """Of its `clipped_axis`."""
        return len(term.columns) if len(term.covariates) == 1 else 1

    def lines(self, term: Term) -> Array:
        """``(lines, rows)``: the term's inputs, or each of its levels against the rest."""
        if len(term.levels) > 2:
            return (term.values == np.arange(len(term.levels))[:, None]).astype(float)
        return self.clipped_axis(term).T.astype(float)

    @property
    def all_effects(self) -> list[Effect]:
        """Those of the basis: the working model's, with a curve for each term that can bend."""
        return list(self.basis.spans)

    def other_effects(self, terms: tuple[Term, ...]) -> list[Effect]:
        tested = {term.position for term in terms}
        return [effect for effect in self.effects if not effect.terms & tested]

    def null(self, terms: tuple[Term, ...], enter: Entry) -> Null:
        effects = self.other_effects(terms)
        others = self.clipped[:, self.design.other_columns(terms)]
        if enter == "not at all":
            return Null(enter, effects, others, 0)
        if enter == "linearly":
            own = [t.standardised[:, None] if t.can_curve else self.clipped_axis(t) for t in terms]
            effects += [own_effects(self.design, term)[0] for term in terms]
        else:
            own = [self.clipped_axis(term) for term in terms]
            tested = {term.position for term in terms}
            joint = [e for e in self.effects if len(e.terms) > 1 and e.terms & tested]
            if enter == "apart":
                effects += [e for e in joint if not e.terms >= tested]
            else:  # a group's terms may interact with each other
                effects += [e for e in joint if e.terms <= tested]
            effects += [effect for term in terms for effect in own_effects(self.design, term)]
        inputs = np.hstack([*own, others], dtype=np.float32)
        return Null(enter, effects, inputs, inputs.shape[1] - others.shape[1], own[0].shape[1])

    def fit_null(
        self,
        null: Null,
        response: Response,
        key: Key,
        stages: Iterable[Stage] | None = None,
        *,
        spares_outlying: bool = False,
        more: Basis | None = None,
    ) -> NullFit:
        """`more` are further columns of its additive model."""
        basis = self.basis.of(null.effects).plus(more)
        problem = Problem(null, response, basis, self.units, self.engines, key)
        return fit_in_stages(
            problem, self.steps.stages if stages is None else stages, spares_outlying
        )

    def given_others(self, terms: tuple[Term, ...]) -> GivenOthers:
        key = Key(self.seed).child("given others", *(term.position for term in terms))
        if key not in self.shared:
            inputs = np.hstack([self.clipped_axis(term) for term in terms]).T.astype(float)
            null, few = self.null(terms, "not at all"), len(inputs) <= MOST_PREDICTED
            stages = [stage for stage in self.steps.stages if few or not stage.trains_networks]
            lines, parts = self.basis.of(null.effects).unpenalised(), []
            prior = None if self.design.weights_are_trials else self.design.dataset.sampling.prior
            for response in (Response.gaussian(values, prior) for values in inputs):
                fit = self.fit_null(null, response, key, stages)
                on_lines = fit.gain_on(self.units.held_out(lines.fit(response)))
                gains = Gains(on_lines, fit.gain, fit.networks_gain)
                parts.append((fit.fitted, fit.held_out, fit.undersmoothed, gains))
            fitted, held_out, more, all_gains = zip(*parts, strict=True)
            undersmoothed = np.reshape(sum(more, ()), (-1, inputs.shape[1]))
            fits = np.array(fitted), np.array(held_out), undersmoothed
            self.shared[key] = GivenOthers(inputs, *fits, Gains(*np.max(all_gains, axis=0)))
        return self.shared[key]

    @property
    def fits_at_once(self) -> int:
        """How many null models one process may fit side by side. Each copies the basis."""
        return max(2, FITTING_BYTES // (4 * self.basis.matrix.nbytes))

    def load_libraries(self) -> None:
        self.engines.of(None)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "comparisons"}
        return {**state, "shared": {}}
