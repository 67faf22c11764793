"""The association of sets of candidates: their mean, and tests that allow effects of both signs."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._base.bases import ranks
from .._hypotheses.simes import simes
from .._null.reference.distribution import SMALLEST
from .._null.reference.quadratic import mixture_tail
from .._null.reference.studentised import Studentised
from .null import SharedNull
from .outcomes import Shape
from .scores import NOTHING_LEFT, TINY

RARITY = 24  # a marker weighs (1 - its minor allele's frequency) to this power, as in SKAT
# Of the level. "Any" is the whole test of the mean as a candidate, with its curves and products.
SHARES = {
    "mean": 0.12,
    "any": 0.02,
    "weighted mean": 0.3,
    "variance": 0.1,
    "weighted variance": 0.36,
    "single": 0.1,
}
SHAPES = (Shape.MEAN,) * 3 + (Shape.VARIANCE,) * 2 + (Shape.SINGLE,)
POOLED_DF = 20  # that the pooled variance counts for, beside a marker's own carriers'


@dataclass(frozen=True)
class Members:
    """Counts of the minor allele; or other candidates, standardised. A missing one has the mean."""

    values: Array  # (members, rows)
    weights: Array

    @classmethod
    def of(cls, values: Array, frequencies: Array) -> "Members":
        values, are_alleles = np.array(values, np.float32), ~np.isnan(frequencies)
        for own in values:
            if (are_missing := np.isnan(own)).any():
                own[are_missing] = own[~are_missing].mean()
        values[frequencies > 0.5] = 2 - values[frequencies > 0.5]
        values[~are_alleles] /= values[~are_alleles].std(axis=1, keepdims=True)
        minor = np.where(are_alleles, np.minimum(frequencies, 1 - frequencies), 0)
        return cls(values, (1 - minor) ** RARITY)


def set_pvalues(null: SharedNull, members: Members, sets: list[Array]) -> Array:
    """``(sets, 4)``: those of the `SHARES` that follow the first two."""
    noise, centred = null.noise, members.values - members.values.mean(axis=1, keepdims=True)
    sizes = np.vecdot(centred, centred)
    directions = noise.projected(null.smoother.left(centred[None], in_full=True)[0])
    directions *= (np.vecdot(directions, directions) > NOTHING_LEFT * sizes)[:, None]
    z, found = normal_scores(null, directions), np.full((len(sets), 4), np.nan)
    for own, pvalues in zip(sets, found, strict=True):
        if not len(own := own[directions[own].any(axis=1)]):
            continue
        covariance, weights = noise.reference.pooled(directions[own]), members.weights[own]
        scores = z[own] * np.sqrt(covariance.diagonal())
        pvalues[0] = noise.pvalues(weights[None] @ directions[own])[0]
        for at, each in enumerate((np.ones(len(own)), weights), 1):
            axes = np.linalg.eigvalsh(covariance * np.outer(each, each))
            pvalues[at] = mixture_tail(float(((each * scores) ** 2).sum()), axes)
        pvalues[3] = simes(np.maximum(2 * special.ndtr(-abs(z[own])), SMALLEST))
    return found


def normal_scores(null: SharedNull, directions: Array) -> Array:
    """Each direction's score, made normal by its own tail. A rare marker among few cases is far
    from that, and the sum of their squares would be too.

    A few carriers cannot tell their own variance. So of independent rows the residuals' normal
    scores are taken, whose variance is known, and the carriers' own counts only if it is larger.
    """
    noise = null.noise
    residuals, weights = noise.residuals, noise.residuals.weights
    if (
        not (isinstance(noise.reference, Studentised) and noise.is_by_row)
        or null.response.prior is not None
    ):
        scores = directions @ residuals.observed
        return np.sign(scores) * -special.ndtri(noise.pvalues(directions) / 2)
    normal = special.ndtri(ranks(residuals.adjusted / np.sqrt(weights)) / (len(weights) + 1))
    normal /= max(normal.std(), TINY)
    loadings = noise.reference.whitening.back(directions) * np.sqrt(weights)
    squares = loadings**2
    pooled, scores = squares.sum(axis=1) + TINY, loadings @ normal
    left = normal - (scores / pooled)[:, None] * loadings
    df = np.maximum(pooled**2 / (np.vecdot(squares, squares) + TINY**2) - 1, 0)
    own = np.vecdot(squares, left**2) / pooled * (df + 1)
    return scores / np.sqrt(pooled * np.maximum(1, (own + POOLED_DF) / (df + POOLED_DF)))


def combined(pvalues: Array) -> tuple[Array, Array]:
    """Of ``(sets, SHARES)``: each one's p-value, and the shape with the most evidence."""
    shares = np.array([*SHARES.values()])
    best = np.nan_to_num(pvalues / shares, nan=np.inf).argmin(axis=1)
    return simes(pvalues, shares), np.array(SHAPES, float)[best]
