"""The effects' correlations, from each unit's influence on them."""

import numpy as np

from .._base.arrays import Array
from .._design import Term
from .._null.lines import lines
from .._null.sample import Sample
from .._null.units import Units


def influences(sample: Sample, term: Term) -> Array:
    """``(effects, rows)``, each up to a positive factor."""
    partial = lines(sample, (term,)).partial
    whitening, residuals = partial.reference.whitening, partial.reference.residuals.adjusted
    directions = whitening.back((partial.fit.matrix @ partial.fit.inverse[:, 1:]).T)
    parts = directions * whitening.innovations(residuals)
    return sample.design.response.sign * parts


def correlations(each: list[Array], units: Units) -> Array:
    totals = units.contributions(np.vstack(each))
    totals /= np.maximum(np.linalg.norm(totals, axis=1, keepdims=True), 1e-300)
    return np.where(np.eye(len(totals)), 1, totals @ totals.T)
