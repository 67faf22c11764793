"""Additive models by statsmodels, for machines without R; and `lm` and `glm` for all."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import statsmodels
from statsmodels.gam.generalized_additive_model import GLMGam
from statsmodels.gam.smooth_basis import (
    GenericSmoothers,
    UnivariateBSplines,
    UnivariateGenericSmoother,
    get_knots_bsplines,
)
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.tools.sm_exceptions import PerfectSeparationError, SingularMatrixWarning

from .._base.arrays import Array
from .._base.errors import BackendError, warn
from .._base.messages import Message
from .._design.families import Family
from .._design.families.family import CanonicalFamily
from .basis import build_basis
from .basis_fit import BasisFit
from .curvatures import Curvatures
from .model import Component, Model, Test
from .reml import fit_additive

# statsmodels takes residuals below 1e-8 for a perfect fit, so a smaller response is rescaled.
SMALLEST_RESPONSE = 1e-4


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
        is_smooth = not all(component.is_parametric for component in model.components)
        if not model.family.is_glm or (is_smooth and model.response.prior is not None):
            raise BackendError("statsmodels has no such GAM, so it needs R and mgcv.")
        try:
            return StatsmodelsFit(model, self)
        except PerfectSeparationError:
            raise BackendError("statsmodels refuses a GAM that fits every row exactly.") from None


def _unit(model: Model) -> float:
    """What the response is divided by. Without a dispersion, that would change the tests."""
    size = np.abs(model.response.y).mean()
    is_kept = model.family.fixes_dispersion or size >= SMALLEST_RESPONSE
    return 1.0 if is_kept else 10.0 ** np.floor(np.log10(size))


def _scale(family: Family) -> str | None:
    """Pearson's estimate of the dispersion, unless the family fixes it."""
    return None if family.fixes_dispersion else "X2"


def _scored(make: Callable[[], Any], start: Array, family: Family) -> Any:
    """statsmodels' fit from `start`, which is the package's own.

    Its scoring never shortens a step. Under a link that is not canonical, that can lead away even
    from the optimum, and one step is then all that is taken.
    """
    if isinstance(family, CanonicalFamily):
        return make().fit(start_params=start, scale=_scale(family))
    with warnings.catch_warnings(action="ignore"), suppress(ValueError):
        result = make().fit(start_params=start, maxiter=100)
        if result.converged and np.isfinite(result.deviance):
            return result
    return make().fit(start_params=start, maxiter=1)


class StatsmodelsFit(BasisFit):
    """A `GLMGam` at the penalties that REML chose, or a `GLM` if nothing is smooth."""

    def __init__(self, model: Model, backend: Statsmodels) -> None:
        self.model, self.spline = model, backend.spline
        self.basis = basis = build_basis(
            model.keeping([replace(e, bs="cr") for e in model.components]),
            Curvatures(backend.spline),
        )
        family, unit, free = model.family, _unit(model), basis.penalty == 0
        self.order = np.argsort(~free, kind="stable")  # statsmodels puts the smooth columns last
        # Under the identity link a unit scales the coefficients. Under the log it is an offset.
        self.stretch = unit if family.is_least_squares else 1.0
        y = model.response.y / unit
        offset = model.offset / self.stretch - np.log(unit / self.stretch)
        options = {"family": statsmodels_family(family), "offset": offset}
        if model.response.prior is not None:
            options["var_weights"] = np.maximum(model.response.prior, 1e-12)
        with warnings.catch_warnings(record=True, action="always") as caught:
            # The design reports aliased terms itself, and by name.
            warnings.simplefilter("ignore", SingularMatrixWarning)
            make = partial(GLM, y, basis.matrix.dense, **options)
            if free.all() and isinstance(family, CanonicalFamily):
                self.result = make().fit(scale=_scale(family))
            else:
                scaled = replace(model.response, y=y, offset=offset)
                reml = fit_additive(basis.matrix, basis.penalty, basis.block, scaled)
                if not free.all():
                    # One smoother holds all penalised columns. GLMGam doubles its penalty.
                    part = UnivariateGenericSmoother(
                        y, basis.matrix[:, ~free], None, None, np.diag(reml.penalty[~free])
                    )
                    smoother = GenericSmoothers(y[:, None], [part])
                    lines = basis.matrix[:, free]
                    make = partial(GLMGam, y, lines, smoother, alpha=[0.5], **options)
                self.result = _scored(make, reml.coefficients[self.order], family)
        self.coefficients = self.stretch * np.asarray(self.result.params)[np.argsort(self.order)]
        self.eta = basis.matrix @ self.coefficients + model.offset
        self.deviance, self.scale = self.result.deviance, self.result.scale
        self.df_left = self.result.df_resid
        self.warnings = list(dict.fromkeys(str(warning.message) for warning in caught))

    def test(self, component: Component) -> Test:
        """A Wald test. For a smooth it is `GLMGam`'s: all coefficients, on their effective df."""
        own = np.flatnonzero(
            np.isin(self.order, self.basis.columns([replace(component, bs="cr")])[1:])
        )
        coefficients = self.result.params[own]
        covariance = np.asarray(self.result.cov_params())[np.ix_(own, own)]
        wald = float(coefficients @ np.linalg.pinv(covariance) @ coefficients)
        df = len(own) if component.is_parametric else max(1.0, float(self.result.edf[own].sum()))
        test = self._referred(wald, df)
        if len(own) == 1 and component.is_parametric:
            return test._replace(statistic=float(np.copysign(np.sqrt(wald), coefficients[0])))
        return test

    def native(self) -> Any:
        if (unit := _unit(self.model)) != 1:
            warn(
                Message(
                    "rescaled",
                    "statsmodels was given the response in units of {unit:g}.",
                    unit=unit,
                )
            )
        return self.result
