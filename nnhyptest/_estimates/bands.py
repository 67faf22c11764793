"""A fitted curve as plain data, and its pointwise and simultaneous bands."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from .._base.arrays import Array
from .._base.seeds import Key
from .._design import Term
from .._null import rubin
from .curve_basis import CurveBasis
from .groups import Groups

POOLED_DF = 8  # that the pooled variance counts for, beside the sandwich's own
DRAWS = 4_000


@dataclass(frozen=True)
class View:
    """A curve about its mean, or each group's against its own `reference` value; or its slope."""

    derivative: bool = False
    reference: float | None = None
    exponentiate: bool = False


@dataclass(frozen=True)
class Curve:
    """The groups' coefficients of `basis`, end to end, and three covariances of them."""

    basis: CurveBasis
    coefficients: Array
    sandwich: Array
    pooled: Array
    smoothing: Array  # of the bias, were the curve as rough as its penalty expects
    # Of the sandwich at the knots: a row for each group's curve, and then for each derivative.
    df: Array
    working: Array  # (2, rows): the fit's working residuals and weights
    imputed: Array | None = None  # each imputation's coefficients, if the rest are their means

    def _rows(self, values: list[Array], view: View) -> list[Array]:
        """Each group's ``(values, its coefficients)``."""
        origin = 0.0 if view.reference is None else self.basis(np.array([view.reference]))
        return [self.basis(own, view.derivative) - origin for own in values]

    def points(self, values: list[Array], view: View) -> tuple[Array, ...]:
        """At each group's values: the estimates, errors and degrees of freedom; and of imputations,
        the fraction of missing information."""
        rows, at_knots = self._rows(values, view), self.df[len(values) * view.derivative :]
        df = np.concatenate(
            [
                np.interp(self.basis.axis(own), self.basis.knots, np.minimum(known, 1e9))
                for own, known in zip(values, at_knots, strict=False)
            ]
        )
        sandwich, pooled, smoothing = (
            _variances(rows, own) for own in (self.sandwich, self.pooled, self.smoothing)
        )
        noise = (df * sandwich + POOLED_DF * pooled) / (df + POOLED_DF)
        variance = noise + smoothing
        ratio = np.divide(variance, noise, out=np.ones(len(noise)), where=noise > 1e-6 * variance)
        df = (df + POOLED_DF) * ratio**2
        if self.imputed is None:
            return _at(rows, self.coefficients), np.sqrt(variance), df
        found = rubin.pooled(_at(rows, self.imputed), variance, df)
        return found.estimate, np.sqrt(found.variance), found.df, found.fmi

    def pointwise_level(self, grids: list[Array], view: View, level: float) -> float:
        """At which all points hold at once with that `level`, by the largest of normal draws."""
        covariance = (self.sandwich + self.pooled) / 2 + self.smoothing
        if self.imputed is not None:
            covariance = covariance + np.cov(np.nan_to_num(self.imputed.T))
        sizes, axes = np.linalg.eigh(covariance)
        root, rows = axes * np.sqrt(np.maximum(sizes, 0)), self._rows(grids, view)
        errors = np.maximum(np.sqrt(_variances(rows, root @ root.T)), 1e-150)
        if (1 - level) * DRAWS < 10:  # too far out for the draws: Bonferroni's bound
            return 1 - (1 - level) / len(errors)
        draws = Key(0).child("band").generator().standard_normal((DRAWS, len(sizes))) @ root.T
        largest = np.concatenate([abs(_at(rows, d) / errors).max(1) for d in np.split(draws, 40)])
        return max(level, 2 * special.ndtr(np.quantile(largest, level)) - 1)


def _at(rows: list[Array], coefficients: Array) -> Array:
    each = zip(np.split(coefficients, len(rows), axis=-1), rows, strict=True)
    return np.concatenate([own @ at.T for own, at in each], axis=-1)


def _variances(rows: list[Array], covariance: Array) -> Array:
    count, size = len(rows), len(covariance) // len(rows)
    blocks = covariance.reshape(count, size, count, size)
    each = [np.vecdot(own @ blocks[at, :, at], own) for at, own in enumerate(rows)]
    return np.maximum(np.concatenate(each), 0)


def curve_table(
    curve: Curve,
    term: Term,
    groups: Groups,
    at: Array | None,
    view: View,
    level: float,
    simultaneous: bool,
) -> pd.DataFrame:
    """A group's curve spans its own rows, unless `at` says otherwise. Levels are positions."""
    grids = [curve.basis.grid(term.values[rows > 0]) for rows in groups.indicators]
    if simultaneous:
        level = curve.pointwise_level(grids, view, level)
    values = grids
    if at is not None:
        values = [at if term.can_curve else at[np.isin(at, grid)] for grid in grids]
    estimate, se, df, *fmi = curve.points(values, view)
    margin = special.stdtrit(df, (1 + level) / 2) * se
    shown = np.array([estimate, estimate - margin, estimate + margin])
    if view.reference is not None and not term.can_curve:  # a group may lack that level
        has_it = [view.reference in grid for grid in grids]
        shown[:, ~np.repeat(has_it, list(map(len, values)))] = np.nan
    with np.errstate(over="ignore"):
        estimate, lower, upper = np.exp(shown) if view.exponentiate else shown
    return pd.DataFrame(
        {
            "value": np.concatenate(values),
            "estimate": estimate,
            "se": se,
            "lower": lower,
            "upper": upper,
            "by": np.repeat(np.array(groups.labels, object), list(map(len, values))),
            **dict(zip(["fmi"], fmi, strict=False)),
        }
    )
