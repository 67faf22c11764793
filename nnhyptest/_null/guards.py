"""Functions of the other terms along which a null model's error would pass for an effect."""

import numpy as np

from .._base.arrays import Array
from .._base.bases import products
from . import doubt
from .null_model import NOT_ADDITIVE, NullFit, most_relevant
from .study import GivenOthers, Study

UNITS_FOR_A_PRODUCT = 8  # a pair's test is guarded by at most one product for so many units


def along_fit(fit: NullFit, x: GivenOthers) -> list[Array]:
    """x's fit by the others."""
    # Undersmoothed fits hold some of x's noise, so they cost power, as much as the seed decides.
    is_rough = fit.gain > NOT_ADDITIVE or x.gains.on_selected > NOT_ADDITIVE
    if not doubt.is_worth_guarding(fit):  # in sample, even the plain fit holds a far row's noise
        return [x.held_out]
    return [x.fitted, x.undersmoothed] if is_rough else [x.fitted]


def if_in_doubt(
    study: Study, fit: NullFit, x: GivenOthers, others: Array, fitted: Array, held_out: Array
) -> list[Array]:
    """Rough functions of the `others`, or none. `held_out` are the residuals."""
    if not study.steps.protects or others.shape[1] < 2 or not doubt.is_in_doubt(fit, x.gains):
        return []
    few = most_relevant(others, fitted, held_out, doubt.MOST_INPUTS)
    count = min(study.units.count, study.response.n_informative)
    return [doubt.rough_functions(others[:, few], max(1, int(doubt.SHARE * count)))]


def of_pair(study: Study, a: GivenOthers, b: GivenOthers, others: Array) -> Array:
    """Products of a or b with what may stand in for its partner, the closest first."""
    most, found = max(2, study.units.count // UNITS_FOR_A_PRODUCT), []
    for own, partner in ((a, b), (b, a)):
        correlations = abs(partner.inputs @ others).max(axis=0) / (others.std(axis=0) + 1e-6)
        closest = others.T[np.argsort(-correlations, kind="stable")]
        stand_ins = np.vstack([partner.fitted, closest])[:most]
        found.append(products(stand_ins, own.inputs[:most])[: most // 2])
    return np.vstack(found)
