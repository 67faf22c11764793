"""The classical models that `glm` cannot fit: of censored times, levels, surveys and groups.

R's own packages fit them where they are at hand, and otherwise statsmodels does, where it can. Each
gives coefficients and their covariance, from which the tests are Wald's.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from .._base.arrays import Array, indicators
from .._base.errors import BackendError
from .._design import Design
from .._design.groups import combined, is_nested
from .._design.responses import Absorbed, Censored, Mixed
from .._design.responses.mixed import mixed
from .._embedded_r import r_session
from .basis import Basis, build_basis
from .model import Component, Model, Test
from .statsmodels_backend import Statsmodels, statsmodels_family

PACKAGES = {"coxph": "survival", "polr": "MASS", "multinom": "nnet"}  # and else survey
SINGULAR = 1e-10


@dataclass
class ClassicalFit:
    """`coefficients` are those of `basis` but its intercept, for each outcome in turn."""

    basis: Basis
    coefficients: Array
    covariance: Array
    df: float  # of an F test; infinite for a chi-square
    warnings: list[str]

    def test(self, component: Component) -> Test:
        return self._wald([component])

    def against(self, smaller: "ClassicalFit") -> Test:
        return self._wald([each for each in self.basis.spans if each not in smaller.basis.spans])

    def coefficients_of(self, component: Component) -> Array:
        """``(outcomes, columns)``."""
        return self.coefficients[self._places([component])]

    def _places(self, components: list[Component]) -> Array:
        starts = np.arange(0, len(self.coefficients), len(self.basis.penalty) - 1)
        return np.add.outer(starts, self.basis.columns(components)[1:] - 1)

    def _wald(self, components: list[Component]) -> Test:
        own = self._places(components).ravel()
        estimates, covariance = self.coefficients[own], self.covariance[np.ix_(own, own)]
        if not np.isfinite(covariance).all() or not self.df >= 1 or _is_singular(covariance):
            return Test(np.nan, len(own), np.nan)
        wald, count = float(estimates @ np.linalg.pinv(covariance) @ estimates), len(own)
        is_f = np.isfinite(self.df)
        pvalue = (
            special.fdtrc(count, self.df, wald / count) if is_f else special.chdtrc(count, wald)
        )
        if count == 1:
            return Test(float(np.copysign(np.sqrt(wald), estimates[0])), 1, pvalue)
        return Test(wald / count if is_f else wald, count, pvalue)


def _is_singular(covariance: Array) -> bool:
    """As a sandwich is in a factor with a level for each cluster."""
    errors = np.sqrt(abs(covariance.diagonal()))
    if not errors.all():
        return True
    return bool(np.linalg.eigvalsh(covariance / np.outer(errors, errors))[0] < SINGULAR)


@dataclass(frozen=True)
class Classical:
    design: Design
    uses_r: bool

    def fit(self, model: Model, *, bounded: bool = False) -> Any:
        basis, name = build_basis(model), self.design.linear_name
        matrix, package, said = basis.matrix[:, 1:], PACKAGES.get(name, "survey"), list[str]()
        if self.uses_r and r_session.call("has_package", package)[0][0]:
            found, said = r_session.call("fit_classical", name, self._for_r(model, matrix))
            count = len(found["coefficients"])
            covariance = found["covariance"].reshape(count, count)
            return ClassicalFit(basis, found["coefficients"], covariance, found["df"][0], said)
        if self.uses_r:
            said = [f"R lacks its package {package}, so statsmodels stood in."]
        if self.design.dataset.sampling.is_survey:
            said.append("statsmodels has no strata or replicates, and left them out.")
        with warnings.catch_warnings(record=True, action="always") as caught:
            coefficients, covariance = self._by_statsmodels(model, matrix)
        said += dict.fromkeys(str(warning.message) for warning in caught)
        return ClassicalFit(basis, coefficients, covariance, np.inf, said)

    def _for_r(self, model: Model, matrix: Array) -> dict[str, Any]:
        """What is absent is left out."""
        response, dataset = model.response, self.design.dataset
        given = {
            "x": matrix.T.ravel(),
            "y": response.y,
            "shift": response.offset,
            "weight": response.row_weights,
            "cluster": dataset.clusters,
            "stratum": dataset.sampling.strata,
            "family": response.family.r_name,
            "link": response.family.link_name,
        }
        if (whole := dataset.sampling.whole) is not None:
            strata = dataset.sampling.strata
            given |= {"size": whole.sizes[strata], "fraction": whole.fractions[strata]}
            given["lonely"] = whole.lonely
        if replicates := dataset.sampling.replicates:
            given["replicates"] = replicates.factors[:, dataset.clusters].ravel()
            given["scales"] = replicates.scales
        if isinstance(response, Censored):
            risk = response.risk
            given |= {"start": risk.start, "stop": risk.stop, "baseline": risk.strata}
        return {key: value for key, value in given.items() if value is not None}

    def _by_statsmodels(self, model: Model, matrix: Array) -> tuple[Array, Array]:
        import statsmodels.api as sm
        from statsmodels.miscmodels.ordinal_model import OrderedModel

        response, clusters, count = model.response, self.design.dataset.clusters, matrix.shape[1]
        y, whole, own = response.y, np.c_[np.ones(len(matrix)), matrix], np.arange(count)
        sandwich = {"cov_type": "cluster", "cov_kwds": {"groups": clusters}}
        robust = {} if clusters is None or self.design.has_blocks else sandwich
        if response.family.is_glm:
            family = statsmodels_family(response.family)
            glm = sm.GLM(y, whole, family, response.offset, var_weights=response.row_weights)
            groups = np.arange(len(y)) if clusters is None else clusters
            fit, own = glm.fit(cov_type="cluster", cov_kwds={"groups": groups}), own + 1
        elif response.prior is not None:
            raise BackendError("statsmodels has no weights for this model, so it needs R.")
        elif isinstance(response, Censored):
            risk = response.risk
            # statsmodels counts a row as at risk at the very time of its entry, and R does not.
            times = np.unique(np.r_[risk.stop, [] if risk.start is None else risk.start])
            stop = np.searchsorted(times, risk.stop) + 1.0
            entry = None if risk.start is None else np.searchsorted(times, risk.start) + 1.5
            cox = sm.PHReg(stop, matrix, y, entry, risk.strata, response.offset, "efron")
            fit = cox.fit(groups=clusters)
        elif self.design.linear_name == "multinom":
            fit = sm.MNLogit(y, whole).fit(disp=False, **robust)
            own = np.flatnonzero(np.arange(fit.params.size) % (count + 1))
        else:
            ordered = OrderedModel(y, matrix, response.offset, "logit")
            fit = ordered.fit(method="bfgs", maxiter=500, disp=False, **robust)
        return np.ravel(fit.params, "F")[own], np.asarray(fit.cov_params())[np.ix_(own, own)]


class Clustered(Classical):
    """With the sandwich of Stata's ``regress, vce(cluster)``, and t on the clusters less one."""

    def fit(self, model: Model, *, bounded: bool = False) -> ClassicalFit:
        if not model.family.is_glm:
            return replace(super().fit(model), df=self._df)
        fit, response = Statsmodels().fit(model), model.response
        matrix = fit.basis.matrix.dense
        bread = np.linalg.pinv(matrix.T * response.weights(fit.eta) @ matrix)
        covariance = self._sandwich(matrix * response.scores(fit.eta)[:, None] @ bread, 0)
        return ClassicalFit(fit.basis, fit.coefficients[1:], covariance, self._df, fit.warnings)

    def _ways(self) -> list[tuple[Array, int]]:
        """Each one's clusters, and the sign of its sandwich."""
        first, second = self.design.dataset.clusters, self.design.dataset.sampling.crossed
        if first is None or self.design.has_blocks:
            return [(np.arange(self.design.n_rows), 1)]
        more = [(second.codes, 1), (combined([first, second.codes]), -1)] if second else []
        return [(first, 1), *more]

    @property
    def _df(self) -> int:
        return min(int(clusters.max()) for clusters, _ in self._ways())

    def _sandwich(self, influences: Array, n_absorbed: int) -> Array:
        """Of the coefficients but the first, from their ``(rows, coefficients)`` influences."""
        n_rows, found = self.design.response.size, np.zeros(1)
        for clusters, sign in self._ways():
            totals = indicators(clusters) @ influences[:, 1:]
            found = found + sign * totals.T @ totals
        factor = (n_rows - 1) / max(1, n_rows - influences.shape[1] - n_absorbed)
        return found * factor * (self._df + 1) / self._df


class Grouped(Clustered):
    """Lines beside fixed effects, with fixest's sandwich; or beside random effects, with lme4's
    variances. Both have t on the clusters less one."""

    def fit(self, model: Model, *, bounded: bool = False) -> ClassicalFit:
        basis, response = build_basis(model), model.response
        if isinstance(response, Mixed):
            response = mixed(
                response.plain, response.effects.layout.terms, basis.matrix.dense, None
            )
        fit = basis.fit(response)
        if isinstance(response, Absorbed):
            clusters = self._ways()[0][0]
            shared = sum(
                own.max() for own in response.factors.codes if not is_nested(own, clusters)
            )
            influences = fit.left.dense * response.scores(fit.eta)[:, None] @ fit.inverse
            covariance = self._sandwich(influences, shared)
        else:
            covariance = fit.inverse[1:, 1:] * response.dispersion(fit.eta, len(fit.penalty))
        return ClassicalFit(basis, fit.coefficients[1:], covariance, self._df, [])
