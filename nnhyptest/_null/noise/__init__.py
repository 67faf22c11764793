"""The noise: which rows are independent, and the law that both methods refer the residuals to.

A new law is a file here, and its place in `LAWS`. A test takes the first that suits its residuals.
"""

from . import known, signs, skewed, sparse_clusters, stratified
from .law import Cumulants, Law, LawMaker, Residuals, Tails, choose_law
from .units import N_FOLDS, Units

LAWS: tuple[LawMaker, ...] = (known.law, stratified.law, skewed.law, sparse_clusters.law, signs.law)

__all__ = [
    "LAWS",
    "N_FOLDS",
    "Cumulants",
    "Law",
    "LawMaker",
    "Residuals",
    "Tails",
    "Units",
    "choose_law",
]
