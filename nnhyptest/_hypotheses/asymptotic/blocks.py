"""The further scores of a block's association: sums of squares over many directions at once."""

import numpy as np
from scipy import special

from ..._base.arrays import Array
from ..._base.bases import centred
from ..._design import Block
from ..._null.reference.distribution import SMALLEST
from ..._null.residual_null import ResidualNull
from ..._null.sample import Sample
from ..._null.soft_clip import soft_clipped
from ..simes import simes
from .directions import projected

# Of the level. The first two are nearly one test where the columns are uncorrelated.
SHARES = {
    "all_lines": 0.42,  # as the F test weighs them
    "variance_component": 0.42,
    "squares": 0.06,
    "columns": 0.04,
    # As for any term, of the leading components.
    **{"effect": 0.015, "line": 0.005, "products": 0.025, "two_way": 0.01, "three_way": 0.005},
    **{"hyperbola": 0.02, "other_curves": 0.005},  # of a group's other terms
}
MOST_SQUARED = 32  # components
NEGLIGIBLE = 0.01  # of the largest variance that the null model leaves


def block_pvalues(sample: Sample, null: ResidualNull, block: Block) -> dict[str, float]:
    """`null` is without the block."""
    left, are_left = projected(sample, null, block.scores.T)
    left *= are_left[:, None]
    few = soft_clipped(block.scores[:, :MOST_SQUARED]).T * block.deviations[:MOST_SQUARED, None]
    first, second = np.triu_indices(len(few))
    squares = centred(few[first] * few[second]) * np.where(first == second, 1, 2**0.5)[:, None]
    columns = block.loadings[block.loadings.any(axis=1)] @ left
    return {
        "all_lines": sum_of_squares(null, _sphered(null, left[: max(1, sample.units.count // 2)])),
        "variance_component": sum_of_squares(null, left * block.deviations[:, None]),
        "squares": sum_of_squares(null, projected(sample, null, squares)[0]),
        "columns": float(simes(null.reference.pvalues(columns, columns @ null.observed))),
    }


def _sphered(null: ResidualNull, directions: Array) -> Array:
    """A covariate that follows the block shrinks one direction, which must count as the rest do."""
    whitened = null.projection.whitened(directions)
    variances, axes = np.linalg.eigh((whitened * null.weights) @ whitened.T)
    kept = variances > NEGLIGIBLE * variances[-1]
    return (axes[:, kept] / np.sqrt(variances[kept])).T @ directions


def sum_of_squares(null: ResidualNull, directions: Array) -> float:
    """The p-value of the sum of the scores' squares, by a chi-square with the three cumulants that
    a wild bootstrap would give it. Each unit's own square is known, so unequal variances are
    harmless, and it needs no inverse: there may be more directions than rows."""
    whitening, residuals = null.reference.whitening, null.reference.residuals
    parts = whitening.back(directions) * whitening.innovations(residuals.adjusted)
    parts = residuals.units.contributions(parts)
    own = np.einsum("ij,ij->j", parts, parts)
    if len(parts) > parts.shape[1]:
        parts = np.linalg.qr(parts, mode="r")
    gram = parts @ parts.T
    second = (gram**2).sum() - own @ own
    shared = np.einsum("ij,ij->j", parts, gram @ parts)
    third = np.vdot(gram @ gram, gram) - 3 * own @ shared + 2 * (own**3).sum()
    if not second > 1e-10 * own.sum() ** 2 / len(own):
        return 1.0
    z = (((directions @ null.observed) ** 2).sum() - own.sum()) / np.sqrt(2 * second)
    df = np.clip(second**3 / max(third, 1e-6 * second**1.5) ** 2, 1, len(parts))
    return max(float(special.chdtrc(df, max(df + z * np.sqrt(2 * df), 0))), SMALLEST)
