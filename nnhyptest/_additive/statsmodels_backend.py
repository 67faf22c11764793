"""Additive models by statsmodels, for machines without R; and `lm` and `glm` for all."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import statsmodels
from scipy import stats
from statsmodels.gam.generalized_additive_model import GLMGam
from statsmodels.gam.smooth_basis import (
    GenericSmoothers,
    UnivariateBSplines,
    UnivariateGenericSmoother,
    get_knots_bsplines,
)
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from .._base.arrays import Array
from .._design.families import Family
from .basis import build_basis
from .model import Effect, Model, Test
from .reml import fit_additive


def statsmodels_family(family: Family) -> Any:
    link = getattr(families.links, family.link_name.capitalize())
    return getattr(families, family.statsmodels_name)(link())


class Statsmodels:
    """Its smooths are B-splines with a penalty on the second derivative, whatever `bs` says."""

    name = "statsmodels"
    description = f"statsmodels {statsmodels.__version__}"

    def spline(self, values: Array, k: int, bs: str) -> tuple[Array, Array]:
        degree = min(3, k - 1)
        knots = get_knots_bsplines(np.unique(values), df=k, degree=degree)
        spline = UnivariateBSplines(values, k, degree, include_intercept=True, all_knots=knots)
        return spline.basis, spline.cov_der2

    def fit(self, model: Model, *, bounded: bool = False) -> "StatsmodelsFit":
        """Every fit is bounded, by the steps of the package's own REML."""
        return StatsmodelsFit(model, self)


class StatsmodelsFit:
    """A `GLMGam` at the penalties that REML chose, or a `GLM` if nothing is smooth."""

    def __init__(self, model: Model, backend: Statsmodels) -> None:
        self.model, self.backend = model, backend
        self.basis = basis = build_basis(
            model.keeping([replace(e, bs="cr") for e in model.effects]), backend.spline
        )
        y, free = model.response.values, basis.penalty == 0
        self.order = np.argsort(~free, kind="stable")  # statsmodels puts the smooth columns last
        options = {"family": statsmodels_family(model.family), "offset": model.offset}
        with warnings.catch_warnings(record=True, action="always") as caught:
            if free.all():
                self.result = GLM(y, basis.matrix, **options).fit()
            else:
                reml = fit_additive(
                    basis.matrix, basis.penalty, basis.block, y, model.family, model.offset
                )
                smooth = basis.matrix[:, ~free]
                # One smoother holds all penalised columns. GLMGam doubles the penalty it is given.
                part = UnivariateGenericSmoother(
                    y, smooth, None, None, np.diag(reml.penalty[~free])
                )
                smoother = GenericSmoothers(y[:, None], [part])
                gam = GLMGam(y, basis.matrix[:, free], smoother, alpha=[0.5], **options)
                self.result = gam.fit(start_params=reml.coefficients[self.order])
        self.eta = basis.matrix[:, self.order] @ self.result.params + model.offset
        self.warnings = list(dict.fromkeys(str(warning.message) for warning in caught))

    def test(self, effect: Effect) -> Test:
        """A Wald test. For a smooth it is `GLMGam`'s: all coefficients, on their effective df."""
        own = np.flatnonzero(
            np.isin(self.order, self.basis.columns([replace(effect, bs="cr")])[1:])
        )
        coefficients = self.result.params[own]
        covariance = np.asarray(self.result.cov_params())[np.ix_(own, own)]
        wald = float(coefficients @ np.linalg.pinv(covariance) @ coefficients)
        df = len(own) if effect.is_parametric else max(1.0, float(self.result.edf[own].sum()))
        test = self._referred(wald, df)
        if len(own) == 1 and effect.is_parametric:
            return test._replace(statistic=float(np.copysign(np.sqrt(wald), coefficients[0])))
        return test

    def against(self, smaller: "StatsmodelsFit") -> Test:
        gain = (smaller.result.deviance - self.result.deviance) / self.result.scale
        return self._referred(max(gain, 0.0), smaller.result.df_resid - self.result.df_resid)

    def _referred(self, chi_square: float, df: float) -> Test:
        if df <= 0:
            return Test(np.nan, df, np.nan)
        if not self.model.family.fixes_dispersion:
            return Test(chi_square / df, df, stats.f.sf(chi_square / df, df, self.result.df_resid))
        return Test(chi_square, df, stats.chi2.sf(chi_square, df))

    def at(self, rows: Array) -> Array:
        coefficients = np.asarray(self.result.params)[np.argsort(self.order)]
        eta = np.full(rows.shape[1], coefficients[0])
        for effect, span in self.basis.spans.items():
            if len(effect.variables) == 1:
                eta += (self.basis.matrix[:, span] @ coefficients[span])[rows[effect.variables[0]]]
                continue
            columns = np.ones((len(eta), 1))
            for variable in effect.variables:
                margin = self._margin(effect, variable)[rows[variable]]
                columns = (columns[:, :, None] * margin[:, None, :]).reshape(len(eta), -1)
            eta += columns @ coefficients[span]
        return eta

    def _margin(self, effect: Effect, variable: int) -> Array:
        """The columns of one variable, of whose products an interaction is made."""
        kind = "line" if effect.is_parametric else "smooth"
        alone = replace(effect, kind=kind, variables=(variable,))
        return build_basis(self.model.keeping([alone]), self.backend.spline).matrix[:, 1:]

    def native(self) -> Any:
        return self.result
