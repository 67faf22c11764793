"""All that a test needs, as arrays: this is what a worker is sent, once, and it needs no R."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from ._additive.basis import Basis, build_basis
from ._additive.model import Backend, Effect, along, working_model
from ._additive.reml import AdditiveFit, fit_additive
from ._arrays import Array
from ._design import Design, Term
from ._engines import Engines
from ._families import GAUSSIAN, Family
from ._seeds import Key

N_FOLDS = 5
FITTING_BYTES = 2**29
TAME_BEYOND = 3.0  # robust deviations
CENTRAL_90 = 3.29  # the width of a normal's central 90%, in deviations


@dataclass(frozen=True)
class Taming:
    """A monotone map of each column: linear in its bulk, logarithmic in its tails.

    The package's own networks see their inputs through it. Plain standardising would let one far
    value squeeze all others into a point.
    """

    median: Array
    spread: Array
    centre: Array
    scale: Array

    @classmethod
    def of(cls, values: Array) -> "Taming":
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0)
        spread = np.where(high - low > 1e-14, (high - low) / CENTRAL_90, 1.0)
        tamed = cls(median, spread, np.zeros(1), np.ones(1))._exact(values)
        # The standardised inputs keep their own scales: a factor's indicators share one.
        return cls(median, spread, tamed.mean(axis=0), tamed.std(axis=0) / values.std(axis=0))

    def _exact(self, values: Array) -> Array:
        u = (values - self.median) / self.spread
        bulk = np.clip(u, -TAME_BEYOND, TAME_BEYOND)
        return (bulk + np.sign(u) * np.log1p(np.abs(u - bulk)) - self.centre) / self.scale

    def __call__(self, values: Array) -> Array:
        return self._exact(values).astype(np.float32)

    def slopes(self, values: Array) -> Array:
        beyond = np.maximum(np.abs(values - self.median) / self.spread - TAME_BEYOND, 0)
        return 1 / ((1 + beyond) * self.spread * self.scale)


@dataclass(frozen=True)
class Target:
    """A response to be modelled."""

    y: Array
    family: Family
    offset: Array

    @classmethod
    def gaussian(cls, y: Array) -> "Target":
        return cls(y, GAUSSIAN, np.zeros(len(y)))


@dataclass(frozen=True)
class Study:
    design: Design
    basis: Basis
    effects: tuple[Effect, ...]  # of the working model
    engines: Engines
    seed: int
    # Fits that tests, slopes and diagnostics share. Each is a function of its key alone.
    memo: dict[Key, tuple[Array, ...]] = field(default_factory=dict, repr=False, compare=False)

    @classmethod
    def of(cls, design: Design, backend: Backend, engines: Engines, seed: int) -> "Study":
        model = working_model(design)
        spare = [effect for term in design.terms for effect in along(design, term)]
        basis = build_basis(model.keeping([*model.effects, *spare]), backend.spline)
        return cls(design, basis, model.effects, engines, seed)

    @property
    def key(self) -> Key:
        return Key(self.seed)

    @cached_property
    def target(self) -> Target:
        """The response as tests see it. A binary one is turned so that its rarer value is the
        event, which makes the p-values independent of how it was labelled."""
        design = self.design
        if design.family.name == "binomial" and (design.y.mean(), design.y[0]) > (0.5, 0):
            return Target(1 - design.y, design.family, -design.offset)
        return Target(design.y, design.family, design.offset)

    @cached_property
    def taming(self) -> Taming:
        return Taming.of(self.design.inputs)

    @cached_property
    def tamed(self) -> Array:
        return self.taming(self.design.inputs)

    def tamed_axis(self, term: Term) -> Array:
        """``(rows, columns)``: the term as one input, or as a factor's indicators."""
        if len(term.features) == 1:
            return self.tamed[:, list(term.columns)]
        axis = term.standardised[:, None]
        return Taming.of(axis)(axis)

    @cached_property
    def units(self) -> Array:
        """For each row, the number of the independent unit that it belongs to."""
        clusters = self.design.dataset.clusters
        return np.arange(self.design.n_rows) if clusters is None else clusters

    @cached_property
    def folds(self) -> Array:
        shuffled = self.key.child("folds").generator().permutation(self.units.max() + 1)
        return shuffled[self.units] % N_FOLDS

    @cached_property
    def training_weights(self) -> Array:
        """``(folds, rows)``: 0 in the fold, and a mean of 1."""
        training = (self.folds != np.arange(N_FOLDS)[:, None]).astype(np.float32)
        return training / training.mean(axis=1, keepdims=True)

    def other_effects(self, terms: tuple[Term, ...]) -> list[Effect]:
        tested = {term.position for term in terms}
        return [effect for effect in self.effects if not effect.terms & tested]

    def fit_additive(
        self, columns: Array, target: Target, repairs: Basis | None = None
    ) -> AdditiveFit:
        basis = self.basis.part(columns)
        basis = repairs.after(basis) if repairs else basis
        return fit_additive(
            basis.matrix, basis.penalty, basis.block, target.y, target.family, target.offset
        )

    def block_width(self, network: Any) -> int:
        """Replicates of `network`, or of the panel if it is `None`, that train together."""
        return self.engines.of(network).width

    @property
    def fits_at_once(self) -> int:
        """How many null models one process may fit side by side. Each copies the basis."""
        return max(2, FITTING_BYTES // (4 * self.basis.matrix.nbytes))

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "memo": {}}
