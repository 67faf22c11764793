"""Independent rows with noise of any shape: random signs, made as lopsided as the residuals are.

A residual is taken as one value of a coin, the higher if it is positive, and so gives that coin's
scale. Each row keeps its own variance, as under signs. But a small negative residual among skewed
ones now stands for a large positive one that did not happen, which signs cannot imagine.
"""

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..._base.bases import centred
from ..soft_clip import soft_clipped
from .coins import ByRow, Coins
from .law import Residuals
from .signs import with_outlying

# The coins are fair until the residuals' signs are this many binomial deviations from even, and
# fully lopsided from the second on. Centring steadies that count: by chance it passes the first
# about 1 time in 10. A chance skew would shrink the variance of just the rows that caused it.
LOPSIDED = (1.0, 2.5)
RIDGE = (1e-2, 3.0)  # on the log-odds, and on their trends
MOST_STEPS = 25
CLEAR = 3.0  # a z-score


def law(residuals: Residuals) -> Coins | None:
    return None if residuals.units.are_clusters else with_outlying(residuals, by_row(residuals))


def by_row(residuals: Residuals) -> ByRow:
    sized = residuals.sized * ~residuals.is_outlying
    trends = residuals.fitted[:, None]
    deviations, chances = lopsided(sized, residuals.weights, trends, ~residuals.is_carrying)
    if _is_sampled_by_response(residuals.response.prior, sized):
        # The skew is then the sampling's, and may change with the term: the heavy rows that were
        # not drawn leave a score lopsided. So no row has less than its held-out variance.
        deviations = np.maximum(deviations, abs(residuals.held_out) * ~residuals.is_outlying)
    return ByRow(deviations, chances)


def _is_sampled_by_response(prior: Array | None, values: Array) -> bool:
    if prior is None or not (are_held := prior * values != 0).any():
        return False
    scores = centred(np.log(prior[are_held])) * centred(np.sign(values[are_held]))
    return bool(abs(scores.sum()) > CLEAR * np.sqrt(scores @ scores) + 1e-6)


def lopsided(values: Array, weights: Array, trends: Array, has_say: Array) -> tuple[Array, Array]:
    """The deviation and chance of a coin for each of these independent `values`.

    A coin's higher value has the share ``1 - chance`` of its variance. So the odds against it are
    those of the positive values' squares to the negative ones'. They may follow the `trends`, as
    counts grow less skewed with their mean.
    """
    signs, squares = np.sign(values), has_say * values**2 / weights
    imbalance = abs(signs @ has_say) / np.sqrt(np.count_nonzero(squares) or 1)
    if not (belief := float(np.interp(imbalance, LOPSIDED, (0, 1)))):
        return abs(values), np.full(len(values), 0.5)
    log_odds = belief * _logistic(signs > 0, squares / squares.mean(), trends)
    factors = np.exp(-signs * log_odds)
    factors *= squares.sum() / (squares @ factors)
    # One without a say that lies farther on the short side than all the rest shows that those have
    # noise of another kind. So their values on the long side may be common.
    toward_tail = np.sign(log_odds) * values / np.sqrt(weights)
    if toward_tail.min() < toward_tail[has_say].min():
        factors = np.where(has_say, factors, np.maximum(factors, 1))
    return abs(values) * np.sqrt(factors), special.expit(-log_odds)


def _logistic(is_positive: Array, weights: Array, trends: Array) -> Array:
    trends = trends[:, np.ptp(trends, axis=0) > 1e-9 * abs(trends).max(axis=0)]
    trends = soft_clipped((trends - trends.mean(axis=0)) / trends.std(axis=0))
    matrix = np.column_stack([np.ones(len(weights)), trends])
    ridge, coefficients = np.repeat(RIDGE, (1, trends.shape[1])), np.zeros(matrix.shape[1])
    for _ in range(MOST_STEPS):
        fitted = special.expit(matrix @ coefficients)
        information = (matrix.T * (weights * fitted * (1 - fitted))) @ matrix + np.diag(ridge)
        score = matrix.T @ (weights * (is_positive - fitted)) - ridge * coefficients
        step = np.linalg.solve(information, score)
        coefficients += step / max(1, abs(step).max())
        if abs(step).max() < 1e-3:
            break
    return matrix @ coefficients
