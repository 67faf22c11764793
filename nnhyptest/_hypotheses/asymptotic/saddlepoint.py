"""The tail of a score, from its cumulant generating function (Barndorff-Nielsen's form)."""

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..._null.noise import Cumulants, Tails

NORMAL_WITHIN = 1.0  # deviations; the formula is 0 / 0 at the mean, and the normal's tail will do
SMALLEST, FAR_TAIL = 1e-300, 0.01
MOST_STEPS, CLOSE = 60, 1e-6
SOLVED = 1e-3  # of the tilted deviation; the exponent is then off by half its square


def two_sided(scores: Array, cumulants: Cumulants) -> Array:
    """The chance of a score as far from 0, on either side."""
    cumulants = cumulants.reaching(scores)
    deviations, df = np.sqrt(cumulants.variances), cumulants.degrees_of_freedom()
    z = np.divide(abs(scores), deviations, out=np.zeros(len(scores)), where=deviations > 0)
    pvalues, far = as_if_normal(z, df), np.flatnonzero(z > NORMAL_WITHIN)
    if len(far) and df is None:
        factors = np.concatenate([1 / deviations[far], -1 / deviations[far]])
        tails = upper_tail(np.tile(z[far], 2), cumulants.scaled(np.tile(far, 2), factors))
        pvalues[far] = tails.reshape(2, -1).sum(axis=0)
    if cumulants.rival and (small := pvalues < FAR_TAIL).any():
        others = two_sided(scores[small], cumulants.rival.of(np.eye(len(scores))[small]))
        pvalues[small] = np.clip(others, pvalues[small], FAR_TAIL)
    return np.clip(pvalues, SMALLEST, 1)


def as_if_normal(z: Array, df: Array | None) -> Array:
    """Two-sided, and by Student's t where there are degrees of freedom."""
    return 2 * (special.ndtr(-abs(z)) if df is None else special.stdtr(df, -abs(z)))


def upper_tail(z: Array, tails: Tails) -> Array:
    """Of scores with a variance of 1.

    Near the end of a score's range the formula fails, and Chernoff's bound takes over. At the end,
    or past it, that is the chance of the end itself.
    """
    z = np.minimum(z, tails.largest() * (1 - CLOSE))
    t, low, high = np.minimum(z, 3.0), np.zeros(len(z)), np.full(len(z), np.inf)
    value, first, second = found = np.empty((3, len(z)))
    is_solved = np.zeros(len(z), bool)
    for step in range(MOST_STEPS):
        found[:, ~is_solved] = tails.generating(t[~is_solved], ~is_solved)
        is_solved = abs(first - z) < SOLVED * np.sqrt(second) + 1e-3 * CLOSE * z
        if is_solved.all() or step == MOST_STEPS - 1:
            break
        low, high = np.where(first < z, t, low), np.where(first < z, high, t)
        newton = t + (z - first) / np.maximum(second, 1e-200)
        inside = (low < newton) & (newton < np.minimum(high, 4 * t))
        t = np.where(is_solved, t, np.where(inside, newton, np.minimum((low + high) / 2, 4 * t)))
    exponent = np.maximum(t * z - value, SMALLEST)
    w, v = np.sqrt(2 * exponent), t * np.sqrt(np.maximum(second, 1e-200))
    return np.minimum(special.ndtr(-w - np.log(v / w) / w), np.exp(-exponent))
