"""Whether a model's use of some terms predicts new rows, beyond any function of the others.

The model only supplies a direction: its prediction less the mean of those that it would make with
the terms drawn given the others. So a poor model costs power and not level. That direction holds
whatever noise the model has learnt, so its trend along the terms' lines is a second one.
"""

import numpy as np
import scipy
from scipy import linalg

from .._base.arrays import Array
from .._base.seeds import Key
from .._design import Term
from .._null.contrast import Contrast
from .._null.lines import columns_of
from .._null.partial import fit_beside, own_basis
from .._null.sample import Sample
from .predictor import Predictor
from .reliance import variables_of

DONORS = 12
# Of a two-sided p-value. A model learns a proxy with the sign of what the null model misses, and
# that bias, which two tails would cancel, raises the level of an exact half from 0.05 to 0.07.
ALONG = 2 / 3


def split(predictor: Predictor, sample: Sample, terms: tuple[Term, ...], key: Key) -> Array:
    """``(responses, 2, 2, rows)``, on the link scale: each direction, with that mean.

    The draws are the values of the rows that the other terms predict most alike, as in predictive
    mean matching. So they are values that occur, of any kind of column.
    """
    expected = sample.given_others(terms).cross_fitted.T
    expected = expected + 1e-6 * key.generator().standard_normal(expected.shape)  # for ties
    count = min(DONORS, len(expected) - 1)
    donors = scipy.spatial.KDTree(expected).query(expected, count + 1)[1].T[1:]
    columns = variables_of(sample.design, terms)
    each = np.array([predictor.links(predictor.moved(columns, own)) for own in donors])
    own = predictor.links(predictor.fitted)
    directions, lines = (own - each).mean(axis=0), np.vstack([columns_of(t) for t in terms])
    slopes = linalg.lstsq((lines - lines[:, donors].mean(axis=1)).T, directions.T, cond=1e-9)[0]
    parts = [[direction, each.mean(axis=0)] for direction in (directions, slopes.T @ lines)]
    return np.moveaxis(np.array(parts), 2, 0)


def pvalue(sample: Sample, terms: tuple[Term, ...], parts: Array) -> float:
    """One-sided, of the direction's line. The other part is a column too, since a model that has
    had many rows knows the other terms' effect better than these few can show it."""
    direction, _ = parts = parts - parts.mean(axis=1, keepdims=True)
    if not direction.any():
        return 1.0
    parts = parts[parts.std(axis=1) > 1e-9 * direction.std()]
    own = own_basis((parts / parts.std(axis=1, keepdims=True)).T)
    key = sample.key.child("supported", *(term.position for term in terms))
    nuisance = fit_beside(sample, terms, own, key)
    response = nuisance.efficient
    partial = nuisance.partial(response, nuisance.projection(response))
    everywhere, unexplained = np.ones(len(direction), bool), 1 - nuisance.x.explained
    contrast = Contrast(partial, 1, own.matrix[:, 0], everywhere, unexplained)
    if not contrast.is_estimable or any(map(sample.design.is_unreplicated, terms)):
        return 1.0
    is_along = sample.design.response.sign * contrast.estimate > 0
    return ALONG * contrast.pvalue if is_along else 1 - (1 - ALONG) * contrast.pvalue
