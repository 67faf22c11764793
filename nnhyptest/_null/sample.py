"""All that a test needs, as arrays: this is what a worker is sent, once, and it needs no R."""

import threading
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._additive.basis import Basis, build_basis
from .._additive.curvatures import Curvatures
from .._additive.model import Component, own_components, working_model
from .._additive.thinning import worthwhile
from .._base.arrays import Array
from .._base.columns import Columns, Piece, to_keep
from .._base.seeds import Key
from .._design import Design, Response, Term
from .._design.responses import Absorbed, Categories
from .._engines import Engines
from .cross_fit import LONG_ROWS
from .full_model import FullModel
from .level_scores import N_SCORES, level_scores, levels_left
from .misspecification import Gains, degree
from .null_model import Entry, Null, NullFit, Problem, Stage, fit_in_stages
from .reference import REFERENCES, Reference, knows_variances
from .soft_clip import SoftClip, soft_clipped
from .stages import STAGES
from .units import Units

FITTING_BYTES = 2**29
WIDE, WIDE_CELLS = 16, 20_000  # terms, and rows times terms, from which a table is large too
MOST_PREDICTED = 8  # tested inputs that each get networks of their own


@dataclass(frozen=True)
class Steps:
    """The steps of the default test. Tests and benchmarks take one out, to see what it adds."""

    stages: tuple[Stage, ...] = STAGES
    references: tuple[type[Reference], ...] = REFERENCES
    projects: bool = True
    weighs: bool = True  # by precision
    protects: bool = True  # a null model in doubt
    shares: bool = True  # a large table's work
    statistics_left_out: frozenset[str] = frozenset()


class GivenOthers(NamedTuple):
    """Soft-clipped inputs and their fits by the other terms, each ``(inputs, rows)``. A factor of
    many levels has its `level_scores` for inputs."""

    inputs: Array
    fitted: Array
    held_out: Array
    cross_fitted: Array  # the additive model's part in sample, and the networks' out of fold
    undersmoothed: Array  # (any number, rows), as in `NullFit`
    strengths: Array  # of those
    variances: Array  # of the inputs, within any absorbed groups
    errors: Array  # what `held_out` leaves of those
    left: tuple[Columns, ...]  # the inputs, or all of many levels' indicators, less their fits
    gains: Gains  # the largest of any input

    @classmethod
    def joined(cls, parts: "list[GivenOthers]") -> "GivenOthers":
        *arrays, left, gains = zip(*parts, strict=True)
        most = Gains(*np.max(gains, axis=0))
        return cls._make([*map(np.concatenate, arrays), tuple(chain(*left)), most])

    def expected(self, y: Gains) -> Array:
        """In sample a network is less biased, but has learnt some of the very noise that a test
        rests on. That is worth it as far as the response is not additive."""
        return self.cross_fitted + degree(y.on_additive) * (self.fitted - self.cross_fitted)

    @property
    def explained(self) -> float:
        """The out-of-fold R-squared."""
        return float(1 - self.errors.sum() / self.variances.sum())


@dataclass(eq=False)
class Sample:
    design: Design
    basis: Basis
    components: tuple[Component, ...]  # of the working model
    engines: Engines
    seed: int
    steps: Steps
    # What tests, slopes and diagnostics share. Each value is a function of its key alone.
    shared: dict[Key, Any] = field(default_factory=dict, repr=False)
    levels: tuple[int, ...] = ()  # of a multinomial response, if this is the sample of two of them
    imputations: "tuple[Sample, ...]" = ()  # the others, if it is the first of several

    @classmethod
    def of(
        cls, design: Design, curvatures: Curvatures, engines: Engines, seed: int, steps: Steps
    ) -> "Sample":
        model = working_model(design)
        spare = [component for term in design.terms for component in own_components(design, term)]
        basis = build_basis(model.keeping([*model.components, *spare]), curvatures)
        return cls(design, basis, model.components, engines, seed, steps)

    @property
    def key(self) -> Key:
        return Key(self.seed).child("levels", *self.levels) if self.levels else Key(self.seed)

    def between(self, first: int, second: int) -> "Sample":
        response = self.design.response
        assert isinstance(response, Categories)
        design = replace(self.design, response=response.between(first, second))
        others = tuple(own.between(first, second) for own in self.imputations)
        return replace(self, design=design, levels=(first, second), imputations=others)

    def with_response(self, response: Response, terms: tuple[Term, ...]) -> "Sample":
        """It shares these terms' fit by the others."""
        key = Key(self.seed).child("given others", *(term.position for term in terms))
        design = replace(self.design, response=response)
        return replace(self, design=design, shared={key: self.given_others(terms)})

    @cached_property
    def comparisons(self) -> "list[Sample]":
        """Those that one test joins: itself, or for a multinomial response, pairs of levels."""
        response = self.design.response
        if not isinstance(response, Categories):
            return [self]
        return [self.between(*pair) for pair in response.tested_pairs]

    @cached_property
    def response(self) -> Response:
        """As the tests see it, so that no p-value depends on how it was labelled."""
        return replace(self.design.response.oriented(), replication=self.units.replication)

    @cached_property
    def units(self) -> Units:
        return Units.of(self.design, self.seed)

    @property
    def knows_variances(self) -> bool:
        return knows_variances(self.response, self.units)

    @cached_property
    def _soft_clips(self) -> list[SoftClip]:
        pieces = self.design.inputs.pieces
        return [
            SoftClip.of(t) if codes is None else SoftClip.none(t.shape[1]) for t, codes in pieces
        ]

    @property
    def soft_clip(self) -> SoftClip:
        return SoftClip(*np.hstack([astuple(own) for own in self._soft_clips]))

    @cached_property
    def clipped(self) -> Columns:
        each = zip(self._soft_clips, self.design.inputs.pieces, strict=True)
        return Columns(tuple(Piece(own(table), codes) for own, (table, codes) in each))

    @cached_property
    def _are_seen(self) -> Array:
        """Whether each input is one for the package's own networks: a rare level is not."""
        are_seen = np.ones(self.design.n_inputs, bool)
        for factor in self.design.covariates:
            columns = np.array(factor.columns)
            by_size = np.argsort(-self.design.centre[columns], kind="stable")
            are_seen[columns[by_size[factor.n_seen :]]] = False
        return are_seen

    def other_columns(self, terms: tuple[Term, ...]) -> Array:
        """Those that the networks may see."""
        columns = np.array(self.design.other_columns(terms), np.intp)
        return columns[self._are_seen[columns]]

    def own_inputs(self, term: Term) -> Columns:
        """The term as one input, or as a factor's indicators."""
        if len(term.covariates) == 1:
            return self.clipped.take(np.array(term.columns))
        return Columns.of(soft_clipped(term.standardised[:, None]))

    def clipped_axis(self, term: Term) -> Array:
        """``(rows, columns)``: those that the networks may see."""
        return self.own_inputs(term)[:, self.are_seen(term)]

    def are_seen(self, term: Term) -> Array:
        """Of its `own_inputs`."""
        return self._are_seen[list(term.columns)][: self.n_inputs(term)]

    def n_inputs(self, term: Term) -> int:
        """Of its `own_inputs`."""
        return len(term.columns) if len(term.covariates) == 1 else 1

    def n_predicted(self, term: Term) -> int:
        """Of its inputs in `given_others`."""
        return N_SCORES if _has_many_levels(term) else self.n_inputs(term)

    def lines(self, term: Term) -> Array:
        """``(lines, rows)``: the term's inputs, or each of its levels against the rest."""
        if len(term.levels) > 2:
            return (term.values == np.arange(len(term.levels))[:, None]).astype(float)
        return self.clipped_axis(term).T.astype(float)

    @property
    def all_components(self) -> list[Component]:
        """Those of the basis: the working model's, with a curve for each term that can bend."""
        return list(self.basis.spans)

    def other_components(self, terms: tuple[Term, ...]) -> list[Component]:
        tested = {term.position for term in terms}
        return [component for component in self.components if not component.terms & tested]

    def null(self, terms: tuple[Term, ...], enter: Entry) -> Null:
        components = self.other_components(terms)
        columns = self.other_columns(terms)
        others, tested = self.clipped[:, columns], frozenset(term.position for term in terms)
        if enter == "not at all":
            return Null(enter, components, others, columns, tested)
        own = [self.clipped_axis(term) for term in terms]
        joint = [e for e in self.components if len(e.terms) > 1 and e.terms & tested]
        if enter == "apart":
            components += [e for e in joint if not e.terms >= tested]
        else:  # a group's terms may interact with each other
            components += [e for e in joint if e.terms <= tested]
        components += [
            component for term in terms for component in own_components(self.design, term)
        ]
        inputs = np.hstack([*own, others], dtype=np.float32)
        n_own = inputs.shape[1] - others.shape[1]
        return Null(enter, components, inputs, columns, tested, n_own, own[0].shape[1])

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
        stages = self.steps.stages if stages is None else stages
        if self.is_large and response.y is self.response.y:
            full = self.full_model
            is_bare = null.enter == "not at all" and not more
            may_be_hidden = is_bare and null.tested & full.notable
            if not may_be_hidden and not null.tested & full.involved:
                columns, are_own = self._columns(null)
                columns = columns[are_own | ~np.isin(columns, full.left_out)]
                return full.fit(self._problem(null, response, key, columns, more), spares_outlying)
            if not may_be_hidden and full.of_networks is None:
                stages = [stage for stage in stages if not stage.trains_networks]
        return fit_in_stages(self.problem(null, response, key, more), stages, spares_outlying)

    def problem(
        self, null: Null, response: Response, key: Key, more: Basis | None = None
    ) -> Problem:
        """With an additive model of its own."""
        columns, are_own = self._columns(null)
        if self.is_large:
            columns = worthwhile(self.basis, columns, are_own, response)
        return self._problem(null, response, key, columns, more)

    def _problem(
        self, null: Null, response: Response, key: Key, columns: Array, more: Basis | None
    ) -> Problem:
        basis = self.basis.part(columns).plus(more)
        return Problem(null, response, basis, columns, self.units, self.engines, key)

    def _columns(self, null: Null) -> tuple[Array, Array]:
        """Of the basis; and whether each is of a tested term."""
        columns = self.basis.columns(null.components)
        own = self.basis.columns(
            component for component in null.components if component.terms & null.tested
        )
        return columns, np.isin(columns, own)

    @property
    def is_large(self) -> bool:
        n_rows, n_terms = self.design.n_rows, len(self.design.terms)
        is_wide = n_terms >= WIDE and n_rows * n_terms >= WIDE_CELLS
        return self.steps.shares and (n_rows >= LONG_ROWS or is_wide)

    @property
    def can_resample(self) -> bool:
        return self.units.can_resample and not self.imputations

    @property
    def trains_on_residuals(self) -> bool:
        """Whether the default test has its networks."""
        return self.can_resample and not self.is_large

    @cached_property
    def full_model(self) -> FullModel:
        null, terms = self.null((), "not at all"), self.design.terms
        problem = self.problem(null, self.response, self.key.child("whole"))
        left_out = np.setdiff1d(self.basis.columns(null.components), problem.columns)
        own = {
            term.position: self.basis.columns(
                e for e in self.components if term.position in e.terms
            )[1:]
            for term in terms
        }
        return FullModel.of(problem, self.steps.stages, left_out, own, terms)

    def prepare(self) -> None:
        """Fit what is shared, before threads or workers each would."""
        for sample in self.comparisons if self.is_large else ():
            _ = sample.full_model
        for own in self.imputations:
            own.prepare()

    def given_others(self, terms: tuple[Term, ...]) -> GivenOthers:
        key = Key(self.seed).child("given others", *(term.position for term in terms))
        with self.lock(key):
            if key not in self.shared:
                self.shared[key] = self._given_others(terms, key)
        return self.shared[key]

    @property
    def fits_by_others(self) -> dict[Key, Any]:
        """What it has worked out so far that another response could share."""
        return {key: own for key, own in self.shared.items() if isinstance(own, GivenOthers)}

    def _given_others(self, terms: tuple[Term, ...], key: Key) -> GivenOthers:
        null = self.null(terms, "not at all")
        few = sum(map(self.n_inputs, terms)) <= MOST_PREDICTED
        if self.is_large:  # of a multinomial response, all its pairs of levels share this fit
            has_levels = self.levels or self.comparisons[0] is not self
            few &= bool(has_levels or null.tested & self.full_model.notable)
        stages = [stage for stage in self.steps.stages if few or not stage.trains_networks]

        def predicted(inputs: Array) -> GivenOthers:
            each = inputs.T.astype(float)
            return GivenOthers.joined([self._predicted(x, null, stages, key) for x in each])

        def of_levels(term: Term) -> GivenOthers:
            basis = self.basis.of(null.components)
            scores, by_chance = level_scores(term, basis, null.others)
            found = predicted(scores)
            found = found._replace(gains=Gains(*np.subtract(found.gains, by_chance)))
            left, share = levels_left(term, basis, found.fitted)
            return found._replace(variances=np.ones(1), errors=np.array([share]), left=(left,))

        return GivenOthers.joined(
            [of_levels(t) if _has_many_levels(t) else predicted(self._to_predict(t)) for t in terms]
        )

    def _to_predict(self, term: Term) -> Array:
        """A factor has the indicators of all its levels but the alphabet's first. So their fits
        do not depend on the reference, and are of the same levels in every imputation."""
        inputs = self.clipped_axis(term)
        if not term.levels or inputs.shape[1] < 2:
            return inputs
        return np.c_[-inputs.sum(axis=1), inputs][:, np.argsort(term.levels)[1:]]

    def _predicted(self, values: Array, null: Null, stages: list[Stage], key: Key) -> GivenOthers:
        prior = None if self.design.weights_are_trials else self.design.dataset.sampling.prior
        like = self.response.plain if null.tested <= self.design.absorbed else self.response
        response = like.with_values(values, prior, self.units.replication)
        fit = self.fit_null(null, response, key, stages)
        on_lines = fit.gain_on(self.units.held_out(self.basis.lines(null.components).fit(response)))
        in_sample, held_out = np.broadcast_to(fit.of_networks, (2, len(values)))
        fits = [fit.fitted, fit.held_out, fit.fitted - in_sample + held_out]
        variance = values.var(keepdims=True)
        # A random effect's prediction would depend on who dropped out, and so on the response.
        if isinstance(response, Absorbed):
            fits[:2] = map(response.completed, fits[:2])
            variance = response.whitened(values[None], response.offset).var(axis=1) + 1e-12
        return GivenOthers._make(
            [
                *to_keep(np.transpose([values, *fits])).T[:, None],
                np.reshape([eta for eta, _ in fit.undersmoothed], (-1, len(values))),
                np.array([strength for _, strength in fit.undersmoothed]),
                variance,
                np.mean((values - fits[1]) ** 2, keepdims=True),
                (Columns.of(to_keep((values - fits[0])[:, None])),),
                fit.gains._replace(on_lines=on_lines),
            ]
        )

    @property
    def fits_at_once(self) -> int:
        """How many null models one process may fit side by side."""
        return max(2, FITTING_BYTES // (32 * self.design.n_rows * len(self.basis.penalty)))

    def lock(self, key: Key) -> threading.Lock:
        """Held while a shared value is worked out, so that other threads wait for it."""
        return self.shared.setdefault(key.child("lock"), threading.Lock())

    def load_libraries(self) -> None:
        self.engines.of(None)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "comparisons"}
        return {**state, "shared": {}}


def _has_many_levels(term: Term) -> bool:
    return len(term.levels[1:]) > MOST_PREDICTED
