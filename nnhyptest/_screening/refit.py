"""One candidate's own null: the shared one, refitted with what the candidate adds to it."""

from dataclasses import replace

import numpy as np

from .._additive.basis import Basis
from .._additive.reml import AdditiveFit, fit_additive
from .._base.arrays import Array
from .._base.bases import centred, hats, ranks
from .._base.columns import Columns
from .._design import Response
from .null import Noise, SharedNull
from .scores import NOTHING_LEFT, Scores

MANY_MISSING = 0.02  # of the rows; their being missing may then go with the response
STRONG = 1e-5  # a p-value of its own, past which a candidate may have bent the shared fit
KNOTS = 8  # of a candidate's curve, in the null of interaction
FAINT = 1e-3  # a penalty on added columns, which may repeat others


def lacks_many(scores: Scores) -> Array:
    is_known = scores.candidates.is_known
    if is_known is None:
        return np.zeros(len(scores.line), bool)
    return is_known.mean(axis=1) < 1 - MANY_MISSING


def own_pvalues(null: SharedNull, scores: Scores, at: int, hypothesis: str) -> tuple[Array, Array]:
    """The p-values of one candidate's directions, and their shares."""
    shares, shapes = scores.shares(hypothesis)[at], scores.shapes(at)
    noise = _refitted(null, scores, at, hypothesis, null.noise.residuals.response)[0]
    wanted, weights = np.flatnonzero(shares), noise.projection.weights
    line = shapes[0]
    if hypothesis != "association":  # the refit has changed the weights
        is_known = line != 0
        line = line - is_known * (line @ weights) / (is_known @ weights)
    products = line * null.partners[wanted[wanted >= len(shapes)] - len(shapes)]
    directions = np.vstack([shapes[wanted[wanted < len(shapes)]], products])
    projected = noise.projected(directions)
    exist = projected**2 @ weights > NOTHING_LEFT * (directions**2 @ weights)
    wanted, projected = wanted[exist], projected[exist]
    pvalues, kept = np.ones(len(shares)), np.zeros(len(shares))
    if not len(wanted):
        return pvalues, kept
    kept[wanted], pvalues[wanted] = shares[wanted] / shares[wanted].sum(), noise.pvalues(projected)
    return pvalues, kept


def own_estimate(null: SharedNull, scores: Scores, at: int) -> tuple[float, float]:
    """The coefficient of its standardised line, and the standard error."""
    noise, gam = _refitted(null, scores, at, "nonlinearity", null.response)
    influence = (gam.matrix @ gam.inverse[-1])[None]
    error, scale = np.sqrt(noise.reference.variances(influence)[0]), scores.candidates.x[at].std()
    return gam.coefficients[-1] / scale, error / scale


def _refitted(
    null: SharedNull, scores: Scores, at: int, hypothesis: str, response: Response
) -> tuple[Noise, AdditiveFit]:
    """The networks' part of the fit stays as it is. With many rows so do the covariates' curves,
    but for one factor on them all, unless the candidate's effect is strong."""
    fit, basis, units = null.fit, null.basis, null.units
    is_strong = hypothesis != "association" and scores.pvalues[at, : scores.n_shapes].min() < STRONG
    if null.has_many_rows and not is_strong:
        curves = basis.matrix @ (fit.gam.coefficients * (basis.penalty > 0))
        basis, offset = basis.unpenalised(), fit.fitted
        start = fixed = np.zeros(len(basis.penalty))
        controls = [curves]
    else:
        offset = fit.response.offset + fit.fitted - fit.gam.eta
        start, fixed, controls = fit.gam.coefficients, fit.gam.penalty * (not is_strong), []
        basis = basis if is_strong else replace(basis, penalty=0 * basis.penalty)
    own = _own_columns(null, scores, at, hypothesis, controls)
    full, none = basis.plus(own), np.zeros(len(own.penalty))
    gam = fit_additive(
        full.matrix,
        full.penalty,
        full.block,
        replace(fit.response, offset=offset),
        np.append(fixed, none + FAINT * fit.gam.weights.mean()),
        start=np.append(start, none),
    )
    return Noise.of(response, units, gam, gam.eta, fit, [type(null.noise.reference)]), gam


def _own_columns(
    null: SharedNull, scores: Scores, at: int, hypothesis: str, controls: list[Array]
) -> Basis:
    """With the candidate's line last, if it enters."""
    candidates = scores.candidates
    x, is_known = candidates.x[at].astype(float), np.ones(candidates.x.shape[1])
    if candidates.is_known is not None and not candidates.is_known[at].all():
        is_known = candidates.is_known[at].astype(float)
    if lacks_many(scores)[at]:  # those rows get a level and a spread of the fit of their own
        controls = [*controls, is_known, is_known * centred(null.fit.fitted)]
    free, curves = [*controls, x - scores.line[at]], np.empty((0, len(x)))
    if hypothesis == "interaction" and candidates.are_middle is not None:
        free.append(candidates.are_middle[at])
    elif hypothesis == "interaction":
        clipped = candidates.clipped[at]
        free += [clipped, np.hypot(1, clipped) * is_known]
        curves = hats(ranks(x) / len(x), KNOTS).T * is_known
    columns = centred(np.vstack([curves, *free, *[x] * (hypothesis != "association")]))
    sizes = np.sqrt((columns**2).mean(axis=1))
    penalty, kept = 1.0 * (np.arange(len(columns)) < len(curves)), sizes > 1e-5
    block = np.full(kept.sum(), null.basis.block.max() + 1)
    return Basis(Columns.of((columns[kept] / sizes[kept, None]).T), penalty[kept], block, {})
