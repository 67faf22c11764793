"""Fits on the package's own basis, for comparison: by statsmodels, or by the package's REML."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg, special

from .._base.arrays import Array
from .._base.columns import Columns
from .basis import Basis, build_basis
from .curvatures import Curvatures, Spline
from .model import Component, Model, Test

TINY = 1e-300


class BasisFit:
    model: Model
    spline: Spline
    basis: Basis
    coefficients: Array
    deviance: float
    scale: float
    df_left: float

    def against(self, smaller: "BasisFit") -> Test:
        gain = (smaller.deviance - self.deviance) / self.scale
        return self._referred(max(gain, 0.0), smaller.df_left - self.df_left)

    def coefficients_of(self, component: Component) -> Array:
        """``(1, columns)``, since it has one outcome."""
        return self.coefficients[None, self.basis.columns([component])[1:]]

    def _referred(self, chi_square: float, df: float) -> Test:
        if df <= 0:
            return Test(np.nan, df, np.nan)
        if not self.model.family.fixes_dispersion:
            return Test(chi_square / df, df, special.fdtrc(df, self.df_left, chi_square / df))
        return Test(chi_square, df, special.chdtrc(df, chi_square))

    def at(self, rows: Array) -> Array:
        coefficients = self.coefficients
        eta = np.full(rows.shape[1], coefficients[0])
        for component, span in self.basis.spans.items():
            if len(component.variables) == 1:
                own = self.basis.matrix.take(np.array(span))
                eta += (own @ coefficients[span])[rows[component.variables[0]]]
                continue
            columns = np.ones((len(eta), 1))
            for variable in component.variables:
                margin = self._margin(component, variable)[rows[variable]]
                columns = (columns[:, :, None] * margin[:, None, :]).reshape(len(eta), -1)
            eta += columns @ coefficients[span]
        return eta

    def _margin(self, component: Component, variable: int) -> Array:
        """The columns of one variable, of whose products an interaction is made."""
        kind = "line" if component.is_parametric else "smooth"
        alone = replace(component, kind=kind, variables=(variable,))
        curvatures = Curvatures(self.spline)
        return build_basis(self.model.keeping([alone]), curvatures).matrix[:, 1:]


@dataclass(frozen=True)
class OwnFits:
    """A back end of the package's own, on another's splines: `lm`, or else a GAM by REML."""

    spline: Spline
    name = "REML"

    def fit(self, model: Model, *, bounded: bool = False) -> "OwnFit":
        return OwnFit(model, self.spline)


class OwnFit(BasisFit):
    def __init__(self, model: Model, spline: Spline) -> None:
        self.model, self.spline, self.warnings = model, spline, list[str]()
        self.basis, response = build_basis(model, Curvatures(spline)), model.response
        matrix = self.basis.matrix
        if (
            model.family.is_least_squares
            and response.prior is None
            and not response.has_groups
            and not self.basis.penalty.any()
        ):
            # A nearly collinear formula would feel the ridge, and the normal equations.
            triangle = Columns.of(matrix, (response.y - model.offset)[:, None]).triangle()
            rounding = len(matrix) * np.finfo(float).eps
            solver, n_fitted = linalg.pinv(triangle[:, :-1], rtol=rounding, return_rank=True)
            self.coefficients, self.inverse = solver @ triangle[:, -1], solver @ solver.T
            self.ranks = np.ones(matrix.shape[1])
        else:
            fit = self.basis.fit(response)
            self.coefficients, self.inverse, self.penalty = (
                fit.coefficients,
                fit.inverse,
                fit.penalty,
            )
            influence = np.eye(len(fit.penalty)) - fit.inverse * fit.penalty
            self.ranks = 2 * influence.diagonal() - np.einsum("ij,ji->i", influence, influence)
            n_fitted = influence.trace()
        self.eta = matrix @ self.coefficients + model.offset
        self.deviance, self.df_left = response.deviance(self.eta), response.df - n_fitted
        is_fixed = model.family.fixes_dispersion
        self.scale = 1.0 if is_fixed else max(response.dispersion(self.eta, n_fitted), TINY)

    def test(self, component: Component) -> Test:
        """Wald's, of a smooth's leading components: as many as its rank in Wood (2013), rounded."""
        own = self.basis.columns([component])[1:]
        coefficients, inverse = self.coefficients[own], self.inverse[np.ix_(own, own)]
        is_random = component.kind == "curvature" or (
            component.is_parametric and self.basis.penalty[own].any()
        )
        if component.is_parametric and not is_random:
            rank, squares = len(own), coefficients @ np.linalg.pinv(inverse) @ coefficients
        elif is_random:
            # As of a random effect: a weighted sum of chi-squares, by Satterthwaite's rule.
            information = np.linalg.inv(inverse) - np.diag(self.penalty[own])
            weights = abs(np.linalg.eigvals(inverse @ information)) ** 2
            factor = weights.sum() / max(weights @ weights, TINY)
            rank, squares = (
                factor * weights.sum(),
                factor * coefficients @ information @ coefficients,
            )
        else:
            root = self.basis.matrix.take(own).triangle()
            variances, axes = linalg.eigh(root @ inverse @ root.T)
            rank = int(np.clip(self.ranks[own].sum() + 0.95, 1, len(own)))
            squares = ((axes.T @ root @ coefficients)[-rank:] ** 2 / variances[-rank:]).sum()
        wald = float(squares) / self.scale
        test = self._referred(wald, rank)
        if len(own) == 1 and component.is_parametric:
            return test._replace(statistic=float(np.copysign(wald**0.5, self.coefficients[own[0]])))
        return test
