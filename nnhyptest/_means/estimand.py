"""Which means are asked for, and the plain data from which all their tables follow."""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .._null import rubin

MEASURES = {"survival": "Survival", "rmst": "Restricted mean", "incidence": "Cumulative incidence"}


@dataclass(frozen=True)
class Estimand:
    """`term` and `by` are positions, and so are the `values` of a factor."""

    term: int
    values: tuple[float, ...]
    by: int | None = None
    measure: str = ""  # for censored times, one of `MEASURES`
    times: tuple[float, ...] = ()


@dataclass(frozen=True)
class Means:
    """A *cell* is an outcome, a group and a time, in that order. What is not known is NaN."""

    estimates: Array  # (cells, values)
    # (cells, values, values): of each mean on the diagonal, and elsewhere of a difference.
    variances: Array
    df: Array
    # A mean's variance is its dispersion times a + b m + c m², were its value m.
    dispersions: Array  # (cells, values)
    variance_function: Array  # (cells, 3)
    unsupported: Array  # (cells, values): the share of the rows that hardly ever have that value
    fmi: Array | None = None  # as the variances are, if it pools imputations

    @classmethod
    def joined(cls, parts: "list[Means]") -> "Means":
        *arrays, _ = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, arrays))

    @classmethod
    def pooled(cls, each: "list[Means]") -> "Means":
        """Of imputations, by Rubin's rules."""
        *arrays, _ = zip(*(vars(own).values() for own in each), strict=True)
        mean, estimates = cls(*(np.mean(own, axis=0) for own in arrays)), np.array(arrays[0])
        are_means = np.eye(estimates.shape[-1])
        differences = estimates[..., None] - (1 - are_means) * estimates[..., None, :]
        found = rubin.pooled(differences, mean.variances, mean.df)
        within, total = (np.einsum("cii->ci", own) for own in (mean.variances, found.variance))
        growth = np.divide(total, within, out=np.ones(total.shape), where=within > 0)
        changes = {"variances": found.variance, "df": found.df, "fmi": found.fmi}
        return replace(mean, **changes, dispersions=mean.dispersions * growth)


def of_differences(covariance: Array) -> Array:
    """Along the last two axes, as `Means.variances` has them."""
    own = np.einsum("...ii->...i", covariance)
    differences = own[..., None] + own[..., None, :] - 2 * covariance
    return np.maximum(np.where(np.eye(own.shape[-1]), covariance, differences), 0)
