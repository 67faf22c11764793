"""The noise: which rows are independent, and the law that resamples are drawn from.

A new law is a file here, and its place in `LAWS`. A test takes the first that suits its residuals.
"""

from . import signs
from .law import Law, LawMaker, Residuals, choose_law
from .units import N_FOLDS, Units

LAWS: tuple[LawMaker, ...] = (signs.law,)

__all__ = ["LAWS", "N_FOLDS", "Law", "LawMaker", "Residuals", "Units", "choose_law"]
