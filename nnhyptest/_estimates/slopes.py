"""Each term's slope, ``E[Cov(x, y | others)] / E[Var(x | others)]``, on the response scale.

It is a weighted average derivative, and `lm`'s coefficient where `lm` is right. Under the identity
link it is the effect. Under another, it is the effect on the response taken as Gaussian.
"""

import numpy as np
import pandas as pd
from scipy import special

from .._base.arrays import Array
from .._design import Design, Term
from .._null.contrast import Contrast
from .._null.lines import columns_of, lines
from .._null.sample import Sample


def slope(sample: Sample, term: Term) -> tuple[float, float, float]:
    """The estimate, its standard error and their degrees of freedom. A factor of three or more
    levels has none."""
    if len(term.levels) > 2:
        return np.nan, np.nan, np.nan
    response = sample.design.response
    if response.has_means and not response.family.is_least_squares and not sample.levels:
        sample = _on_response_scale(sample, term)
    partial, (raw,) = lines(sample, (term,)).partial, columns_of(term)
    unexplained = 1 - sample.given_others((term,)).explained
    contrast = Contrast(partial, 1, raw, np.ones(len(raw), bool), unexplained)
    if not contrast.is_estimable:
        return np.nan, np.nan, np.nan
    unit = sample.design.response.sign / (1 if term.levels else term.scale)
    (df,) = partial.reference.degrees_of_freedom(contrast.direction[None])
    return unit * contrast.estimate, abs(unit) * contrast.se, df


def _on_response_scale(sample: Sample, term: Term) -> Sample:
    """Under a log link, or with an offset, the other terms multiply. Their fit is taken out first.

    A logistic fit that nearly separates the rows would leave residuals that are far too small.
    """
    response, y = sample.design.response, sample.design.response.y
    if not response.family.has_least_squares_slopes(response.offset):
        null, key = sample.null((term,), "not at all"), sample.key.child("slope", term.position)
        y = y - response.mean(sample.fit_null(null, response, key).fitted)
    return sample.with_response(response.with_values(y, response.prior), (term,))


def slope_table(design: Design, slopes: Array, level: float) -> pd.DataFrame:
    estimate, error, df = slopes.T
    margin = special.stdtrit(df, (1 + level) / 2) * error
    columns = {
        "slope": estimate,
        "se": error,
        "lower": estimate - margin,
        "upper": estimate + margin,
    }
    return pd.DataFrame({"term": [term.name for term in design.single_terms], **columns})
