"""The response from which a score gets the most: winsorised, and weighted by precision.

An effect is of the mean, and of all rows alike, so it takes the response as it is.
"""

from dataclasses import replace

import numpy as np

from .._additive.reml import AdditiveFit
from .._base.arrays import Array
from .._design import Response, Term
from .null_model import NullFit, most_relevant
from .precision import precisions
from .sample import Sample
from .soft_clip import soft_clipped


def relevant_others(sample: Sample, terms: tuple[Term, ...], fit: NullFit) -> Array:
    """The design's columns that matter most to a fit."""
    others = sample.other_columns(terms)
    fitted, scores = fit.fitted - fit.response.offset, fit.response.scores(fit.held_out)
    return others[most_relevant(sample.clipped[:, others], fitted, scores)]


def efficient(sample: Sample, terms: tuple[Term, ...], fit: NullFit, others: Array) -> Response:
    """The precisions follow the `others`, and their part of the additive fit."""
    response = sample.response
    may_vary = response.family.has_dispersion and not sample.knows_variances
    if sample.steps.weighs and may_vary and not response.has_groups:
        count = np.isin(fit.columns, sample.basis.columns(sample.other_components(terms))).sum()
        part = (
            fit.gam.matrix.take(np.arange(count)) @ fit.gam.coefficients[:count] + response.offset
        )
        predictors = sample.clipped[:, others].astype(float)
        if np.ptp(part) > 1e-9 * abs(part).max():
            predictors = np.c_[predictors, soft_clipped((part - part.mean()) / part.std())]
        scores = fit.response.scores(fit.held_out)
        if (found := precisions(predictors, scores, fit.gam.weights, sample.units)) is not None:
            response = replace(response, prior=response.row_weights * found)
    return replace(response, y=fit.response.y) if fit.is_outlying.any() else response


def reweighted(gam: AdditiveFit, plain: Response, weighted: Response) -> AdditiveFit:
    """A fit of the `plain` response, with the smoother of the `weighted` one."""
    if weighted.prior is plain.prior:
        return gam
    return gam.reweighted(weighted.row_weights / np.maximum(plain.row_weights, 1e-300))
