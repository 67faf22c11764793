"""The adjustment of p-values for their number."""

import math

import numpy as np

from .._base.arrays import Array
from .._base.errors import check_choice

ADJUSTMENTS = {"holm": "Holm", "bh": "Benjamini-Hochberg", "none": "none"}
ADJUSTMENT_ALIASES = {"fdr": "bh", "fdr_bh": "bh", "benjamini-hochberg": "bh"}


def adjusted(pvalues: Array, adjust: str) -> Array:
    """Written out, since statsmodels takes a second to load and collects garbage on each call."""
    if adjust == "none":
        return pvalues
    order, count, found = np.argsort(pvalues), len(pvalues), np.empty(len(pvalues))
    if adjust == "holm":
        found[order] = np.maximum.accumulate(pvalues[order] * np.arange(count, 0, -1))
    else:
        scaled = pvalues[order] / (np.arange(1, count + 1) / count)
        found[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(found, 1)


def checked_adjustment(adjust: str | None) -> str:
    adjust = ADJUSTMENT_ALIASES.get(name := str(adjust).lower(), name)
    check_choice("adjust", adjust, ADJUSTMENTS)
    return adjust


def resamples_needed(n_tests: int, adjust: str, alpha: float = 0.05) -> int:
    """The fewest resamples at which one real effect among `n_tests` can be significant."""
    return math.ceil((1 if adjust == "none" else n_tests) / alpha - 1e-9) - 1
