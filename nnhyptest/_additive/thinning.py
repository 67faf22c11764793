"""A large table's additive model keeps only the curves that the response shows some sign of.

REML would smooth most of the others away, but it takes time as the cube of the columns to do so.
"""

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._design import Response
from .basis import Basis

# A curve is kept if its smoothest column, or all of them, have a score test below these.
SMOOTHEST, ALL = 0.1, 0.02
MOST_ROUNDS = 3  # strong curves hide weak ones, until they are fitted


def worthwhile(basis: Basis, columns: Array, are_wanted: Array, response: Response) -> Array:
    """Of these `columns` of the basis: the lines, those that `are_wanted`, and such curves."""
    are_kept = are_wanted | (basis.penalty[columns] == 0)
    block = np.unique(basis.block[columns], return_inverse=True)[1]
    smoothest = np.lexsort([basis.penalty[columns], block])[np.unique(np.sort(block), True)[1]]
    strictness = 1.0
    for _ in range(MOST_ROUNDS):
        if are_kept.all():
            break
        fit = basis.part(columns[are_kept]).fit_as_penalised(response)
        scores = fit.weights * fit.residuals
        chi_squares = (scores @ basis.matrix)[columns] ** 2 / basis.mean_squares[columns]
        chi_squares /= max(scores @ scores, np.finfo(float).tiny)
        whole = special.chdtrc(np.bincount(block), np.bincount(block, chi_squares))
        pvalues = np.minimum(special.chdtrc(1, chi_squares[smoothest]) / SMOOTHEST, whole / ALL)
        are_new = (pvalues < strictness)[block] & ~are_kept
        are_kept, strictness = are_kept | are_new, strictness / 2
        if np.bincount(block, chi_squares)[block][are_new].max(initial=0) < 0.05 * len(scores):
            break  # none was strong enough to hide another
    return columns[are_kept]
