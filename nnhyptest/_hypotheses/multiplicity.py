"""The adjustment of p-values for their number."""

import math

from .._base.arrays import Array
from .._base.errors import check_choice

ADJUSTMENTS = {"holm": "Holm", "bh": "Benjamini-Hochberg", "none": "none"}
ADJUSTMENT_ALIASES = {"fdr": "bh", "fdr_bh": "bh", "benjamini-hochberg": "bh"}


def adjusted(pvalues: Array, adjust: str) -> Array:
    from statsmodels.stats.multitest import multipletests

    if adjust == "none":
        return pvalues
    return multipletests(pvalues, method={"holm": "holm", "bh": "fdr_bh"}[adjust])[1]


def checked_adjustment(adjust: str | None) -> str:
    adjust = ADJUSTMENT_ALIASES.get(name := str(adjust).lower(), name)
    check_choice("adjust", adjust, ADJUSTMENTS)
    return adjust


def resamples_needed(n_tests: int, adjust: str, alpha: float = 0.05) -> int:
    """The fewest resamples at which one real effect among `n_tests` can be significant."""
    return math.ceil((1 if adjust == "none" else n_tests) / alpha - 1e-9) - 1
