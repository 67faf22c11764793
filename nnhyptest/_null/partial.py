"""Some terms' own columns beside a nuisance fit of the others: a partially linear model.

A first estimate of the coefficients is taken out as an offset, and the nuisance model is fitted to
what is left. What a projection leaves of the columns then corrects that estimate. So the nuisance
model's error enters only times that of the columns' own fits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import linalg

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._base.bases import centred
from .._base.columns import Columns
from .._base.seeds import Key
from .._design import Response, Term
from . import orthogonalisation
from .efficiency import efficient, relevant_others, reweighted
from .misspecification import degree
from .null_model import NullFit
from .orthogonalisation import Controls
from .projection import Projection
from .reference import Reference, Residuals, choose_reference
from .sample import GivenOthers, Sample

# From each term's ``(inputs, rows)``, as the other terms predict them, to ``(functions, rows)``.
Expected = Callable[[list[Array]], Array]
OWN_BLOCKS = 1_000_000  # from here on, a block is none of the sample's
ALIASED = 1e-13  # of the largest variance among the own columns


@dataclass(frozen=True)
class Partial:
    """The `fit` of an intercept and the projected columns, with the nuisance fit as its offset."""

    fit: AdditiveFit
    reference: Reference

    @property
    def response(self) -> Response:
        return self.reference.residuals.response


@dataclass(frozen=True)
class Nuisance:
    """A `fit` whose offset holds `start` times the `own` columns, if there are any."""

    sample: Sample
    terms: tuple[Term, ...]
    fit: NullFit
    x: GivenOthers
    controls: list[Controls]
    own: Basis
    start: Array
    instruments: Columns  # the own ones, or others that follow them

    @cached_property
    def others(self) -> Array:
        return relevant_others(self.sample, self.terms, self.fit)

    @property
    def fitted(self) -> Array:
        return self.fit.fitted - self.fit.response.offset

    @cached_property
    def rough(self) -> Controls:
        others = self.sample.clipped[:, self.others]
        return orthogonalisation.rough(self.sample, self.fit, self.x, others)

    @cached_property
    def efficient(self) -> Response:
        return efficient(self.sample, self.terms, self.fit, self.others)

    def projection(self, response: Response, *, with_rough: bool = True) -> Projection:
        gam = reweighted(self.fit.gam, self.sample.response, response)
        projection = Projection.of(gam, self.fit.columns)
        for functions, strength in [*self.controls, self.rough] if with_rough else self.controls:
            columns = Columns.of(functions.T)
            projection = projection.also_off(self.sample.basis.matrix, columns, strength)
        return projection

    def local(self, response: Response, projection: Projection) -> tuple[Basis, Response]:
        """What is fitted beside the nuisance fit: an intercept, and the own columns' first stage.

        The controls change the direction of a score, but not how a coefficient moves the residuals.
        So what they leave of the columns serves as instruments.
        """
        matrix, own = self.sample.basis.matrix, self.own
        if width := self.instruments.shape[1]:
            moved = projection.off_smoother(matrix, own.matrix)
            left = projection.of_columns(matrix, self.instruments)
            both = projection.within_groups(Columns.of(left, moved))
            stage = np.hsplit(both.gram(projection.weights)[:width], [width])
            own = replace(own, matrix=left.times(_least_squares(*stage)))
        offset = self.fit.fitted - own.matrix @ self.start
        return self.sample.basis.of([]).plus(own), replace(response, offset=offset)

    def partial(self, response: Response, projection: Projection) -> Partial:
        basis, local = self.local(response, projection)
        fit = basis.fit(local)
        return Partial(fit, self.reference(local, fit))

    def reference(self, response: Response, fit: AdditiveFit) -> Reference:
        """Of the residuals about a `local` fit."""
        sample, null = self.sample, self.fit
        hat = null.gam.hat + fit.hat_beyond_mean
        is_outlying = null.is_outlying & (response.y != null.response.y)
        residuals = Residuals.of(response, sample.units, fit.eta, hat, is_outlying, null.optimism)
        return choose_reference(sample.steps.references, residuals)


def _least_squares(gram: Array, cross: Array) -> Array:
    return linalg.lstsq(gram, cross, cond=ALIASED, lapack_driver="gelsy")[0]


def own_basis(
    columns: Array | Columns, penalty: Array | float = 0.0, block: Array | int = 0
) -> Basis:
    """An array is centred here."""
    each = np.ones(columns.shape[1], int)
    matrix = columns if isinstance(columns, Columns) else Columns.of(centred(columns.T).T)
    return Basis(matrix, each * penalty, each * block + OWN_BLOCKS, {})


def fit_beside(
    sample: Sample, terms: tuple[Term, ...], own: Basis, key: Key, expected: Expected | None = None
) -> Nuisance:
    """`expected` gives the functions of the other terms that go with the `own` columns."""
    null, response = sample.null(terms, "not at all"), sample.response
    in_order = sorted(terms, key=lambda term: term.position)
    x = sample.given_others(tuple(in_order))

    stages = [stage for stage in sample.steps.stages if not stage.trains_networks]
    more = own.plus(own_basis(x.cross_fitted.T, 1.0, -1)) if null.others.size else own
    first = sample.fit_null(null, response, key, stages, spares_outlying=True, more=more)
    start = first.gam.coefficients[len(first.columns) :][: len(own.penalty)]

    # A term that follows a rough function of the others stands in for it, and would hide it from
    # the networks. So they are left its fit by the others to learn, as in Robinson (1988).
    offset = own.matrix @ start
    followed = linalg.lstsq(centred(x.inputs).T, offset)[0] @ centred(x.cross_fitted)
    offset -= degree(x.gains.on_selected) * followed
    rest = replace(response, offset=response.offset + offset)
    fit = sample.fit_null(null, rest, key, spares_outlying=True)
    controls = orthogonalisation.along_fit(fit, x) if null.others.size else []
    controls += orthogonalisation.of_blocks(sample, terms, x)
    if expected and controls:
        each = np.split(x.expected(fit.gains), np.cumsum([sample.n_predicted(t) for t in in_order]))
        controls.append(Controls(expected([each[in_order.index(term)] for term in terms])))
    return Nuisance(sample, terms, fit, x, controls, own, start, own.matrix)
