"""The null model of the covariates, which is fitted once and which all candidates share."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit, square_root
from .._base.arrays import Array
from .._base.columns import Columns
from .._design import Response
from .._design.families.family import CanonicalFamily
from .._design.responses import Censored, profiled
from .._hypotheses.asymptotic.directions import partners
from .._null.efficiency import efficient, relevant_others, reweighted
from .._null.null_model import NullFit, fit_in_stages
from .._null.projection import Projection
from .._null.reference import Reference, Residuals, choose_reference
from .._null.sample import Sample
from .._null.units import Units
from .smoother import Smoother

MANY_ROWS = 1_000  # from here on, a few rows have little leverage on the null model
MANY_EVENTS = 100
IDLE = 0.05  # of the mean working weight, in the rows on which a partner rests


@dataclass(frozen=True)
class Noise:
    """A fit's residuals with their reference distribution, and what they are projected off."""

    matrix: Columns
    projection: Projection
    reference: Reference

    @classmethod
    def of(
        cls,
        response: Response,
        units: Units,
        gam: AdditiveFit,
        eta: Array,
        shared: NullFit,
        kinds: Iterable[type[Reference]],
    ) -> "Noise":
        """`eta` is the fit of the additive model `gam`, and of the `shared` fit's networks."""
        is_outlying = shared.is_outlying & (response.y != shared.response.y)
        residuals = Residuals.of(response, units, eta, gam.hat, is_outlying, shared.optimism)
        gam = reweighted(gam, shared.response, response)
        return cls(gam.matrix, Projection.of(gam), choose_reference(kinds, residuals))

    @property
    def residuals(self) -> Residuals:
        return self.reference.residuals

    def pvalues(self, projected: Array) -> Array:
        return self.reference.pvalues(projected, projected @ self.residuals.observed)

    def projected(self, directions: Array) -> Array:
        return self.projection.of_directions(self.matrix, directions.astype(float, copy=False))

    def informations(self, projected: Array, directions: Array) -> Array:
        weighted = self.projection.weights * profiled(directions, self.projection.profiling)
        return np.einsum("ij,ij->i", projected, weighted)

    @cached_property
    def single(self) -> Array:
        """``(3, rows)`` in single precision: the projected residuals, the working weights, and the
        rows' variances. The first and last are in units of `deviation`."""
        scores = self.projection(self.matrix, self.residuals.observed[None])[0]
        variances = self.reference.row_variances
        variances = np.zeros(len(scores)) if variances is None else variances / self.deviation**2
        return np.array([scores / self.deviation, self.projection.weights, variances], np.float32)

    @cached_property
    def deviation(self) -> float:
        return float(self.residuals.observed.std()) or 1.0

    @cached_property
    def is_by_row(self) -> bool:
        return self.reference.row_variances is not None

    @cached_property
    def left(self) -> float:
        """The share of an unrelated direction's variance that the projection leaves."""
        weights = self.projection.weights
        leverages = weights * self.matrix.times(square_root(self.projection.inverse)).squares()
        return float(1 - np.average(leverages.clip(max=1), weights=weights))


@dataclass(frozen=True)
class SharedNull:
    fit: NullFit
    basis: Basis  # of its additive model
    noise: Noise  # of the efficient response
    plain: Noise  # of the response as it is, for the estimates
    smoother: Smoother
    partners: Array  # (functions, rows), by which a candidate is multiplied
    kinds: tuple[str, ...]  # of those
    sign: int  # of the linear predictor

    @classmethod
    def of(cls, sample: Sample) -> "SharedNull":
        null, response = sample.null((), "not at all"), sample.response
        problem = sample.problem(null, response, sample.key.child("screen"))
        fit = fit_in_stages(problem, sample.steps.stages, spares_outlying=True)
        fitted, scores = fit.fitted - response.offset, response.scores(fit.held_out)
        columns = relevant_others(sample, (), fit)
        others = sample.clipped[:, columns]
        given = sample.units, fit.gam, fit.fitted, fit, sample.steps.references
        plain = noise = Noise.of(response, *given)
        if (weighted := efficient(sample, (), fit, columns)) is not response:
            noise = Noise.of(weighted, *given)
        by_kind, weights = (
            partners(others.T.astype(float), fitted, scores),
            noise.projection.weights,
        )
        functions = np.vstack(list(by_kind.values()))
        functions -= (functions @ weights / weights.sum())[:, None]
        # In a level that is all cases a score is always near 0, and would cancel the others.
        are_kept = functions**2 @ weights > IDLE * weights.mean() * (functions**2).sum(axis=1)
        kinds = [kind for kind, each in by_kind.items() for _ in each]
        return cls(
            fit,
            problem.basis.plus(fit.selected),
            noise,
            plain,
            Smoother.of(sample, fit),
            functions[are_kept].astype(np.float32),
            tuple(compress(kinds, are_kept)),
            sample.design.response.sign,
        )

    @property
    def response(self) -> Response:
        return self.plain.residuals.response

    @property
    def units(self) -> Units:
        return self.plain.residuals.units

    @property
    def has_many_rows(self) -> bool:
        return self.response.size >= MANY_ROWS

    @property
    def is_plain(self) -> bool:
        """Whether the projection takes nearly the same small share of every direction."""
        response = self.response
        # One baseline hazard from one origin takes little more than an intercept does.
        is_cox = isinstance(response, Censored) and response.risk.is_one_cohort
        is_even = (is_cox and response.n_informative >= MANY_EVENTS) or not response.is_profiled
        return self.has_many_rows and self.noise.is_by_row and is_even

    @cached_property
    def slopes_of_weights(self) -> Array | None:
        """In the linear predictor, where they bend the likelihood of a candidate's line."""
        family = self.response.family
        if not isinstance(family, CanonicalFamily) or family.is_least_squares or family.has_levels:
            return None
        thirds = family.third_cumulants(family.mean(self.fit.fitted))
        return (self.plain.single[1] * thirds).astype(np.float32)

    @cached_property
    def by_partners(self) -> tuple[Array, Array, Array, Array]:
        """Each ``(rows, functions)``: the partners times the residuals and times the weights, and
        their squares times the weights and times the variances."""
        (scores, weights, variances), f = self.noise.single, self.partners
        return (f * scores).T, (f * weights).T, (f * f * weights).T, (f * f * variances).T
