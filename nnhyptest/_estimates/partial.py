"""Some terms' own columns beside the tests' null model of the others: a partially linear model.

A first estimate of the coefficients is taken out as an offset, and the null model is fitted to what
is left. What the tests' projection leaves of the columns then corrects that estimate. So the error
of the null model enters only times that of the columns' own fits, as in a test.
"""

from dataclasses import dataclass, replace

import numpy as np

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._base.seeds import Key
from .._design import Response, Term
from .._null import guards
from .._null.noise.moments import Moments
from .._null.null_model import NullFit, most_relevant
from .._null.projection import Projection
from .._null.study import GivenOthers, Study

OWN_BLOCKS = 1_000_000  # from here on, a block is none of the study's


@dataclass(frozen=True)
class Partial:
    """`basis` is an intercept and the projected columns, and `response` has the offset for it."""

    study: Study
    basis: Basis
    response: Response
    null: NullFit

    def moments(self, fit: AdditiveFit) -> Moments:
        """Of the noise about a fit of `basis`."""
        units, null = self.study.units, self.null
        held_out = units.held_out(fit) + null.held_out - null.fitted
        return Moments.of(self.response, units, fit.eta, held_out, null.is_outlying)


def own_basis(columns: Array, penalty: Array | float = 0.0, block: Array | int = 0) -> Basis:
    each = np.ones(columns.shape[1], int)
    return Basis(columns - columns.mean(axis=0), each * penalty, each * block + OWN_BLOCKS, {})


def fit_partial(
    study: Study, terms: tuple[Term, ...], own: Basis, expected: Array, key: Key
) -> Partial:
    """`expected` are ``(functions, rows)`` of the other terms that go with the `own` columns."""
    null, response, matrix = study.null(terms, "not at all"), study.response, study.basis.matrix
    x = _given_others(study, terms)

    stages = [stage for stage in study.steps.stages if not stage.trains_networks]
    more = own.plus(own_basis(x.fitted.T, 1.0, -1)) if null.others.size else own
    first = study.fit_null(null, response, key, stages, spares_outlying=True, more=more)
    start = first.gam.coefficients[len(first.columns) :][: len(own.penalty)]

    rest = replace(response, offset=response.offset + own.matrix @ start)
    fit = study.fit_null(null, rest, key, spares_outlying=True)
    projection = Projection.of(fit, None)
    if null.others.size:
        fitted, held_out = fit.fitted - rest.offset, rest.scores(fit.held_out)
        others = null.others[:, most_relevant(null.others, fitted, held_out)]
        rough = guards.if_in_doubt(study, fit, x, others, fitted, held_out)
        further = np.vstack([*guards.along_fit(fit, x), expected, *rough])
        projection = projection.also_off(matrix, further)

    left = replace(own, matrix=projection.of_directions(matrix, own.matrix.T).T)
    local = replace(response, offset=fit.fitted - left.matrix @ start)
    return Partial(study, study.basis.of([]).plus(left), local, fit)


def _given_others(study: Study, terms: tuple[Term, ...]) -> GivenOthers:
    return study.given_others(tuple(sorted(terms, key=lambda term: term.position)))


def expected_values(study: Study, terms: tuple[Term, ...]) -> Array:
    """``(inputs, rows)``: the first term's inputs as the terms outside `terms` predict them."""
    before = sum(study.n_inputs(term) for term in terms if term.position < terms[0].position)
    return _given_others(study, terms).fitted[before:][: study.n_inputs(terms[0])]
