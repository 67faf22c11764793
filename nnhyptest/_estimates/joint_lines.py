"""Lines that bring each outcome's own log-odds into one multinomial fit.

Fitted against the first level alone, two outcomes can be far off against each other, as where the
first lies apart from both.
"""

import numpy as np
import scipy
from scipy import special

from .._base.arrays import Array
from .._design import Design


def deviance(design: Design, links: Array, weights: Array) -> tuple[float, Array]:
    """Of the ``(rows, outcomes)`` log-odds against the first level; and its gradient in them."""
    logs = special.log_softmax(np.c_[np.zeros(len(links)), links], axis=1)
    are_seen = design.response.y[:, None] == np.arange(logs.shape[1])
    gradient = 2 * weights[:, None] * (np.exp(logs) - are_seen)[:, 1:]
    return float(-2 * weights @ logs[are_seen]), gradient


def joint_lines(design: Design, matrix: Array, links: Array, weights: Array) -> Array:
    """``(columns, outcomes)``: the coefficients that are best added to `links`."""
    shape, ridge = (matrix.shape[1], links.shape[1]), design.family.ridge

    def loss(flat: Array) -> tuple[float, Array]:
        value, gradient = deviance(design, links + matrix @ flat.reshape(shape), weights)
        return value + float(ridge * flat @ flat), (matrix.T @ gradient).ravel() + 2 * ridge * flat

    found = scipy.optimize.minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B")
    return found.x.reshape(shape)


def out_of_fold(design: Design, matrix: Array, links: Array, folds: Array) -> Array:
    """These held-out `links`, each with the lines that the other folds add."""
    joined = links.copy()
    for rows in folds == np.unique(folds)[:, None]:
        weights = design.response.row_weights * ~rows
        joined[rows] += matrix[rows] @ joint_lines(design, matrix, links, weights)
    return joined
