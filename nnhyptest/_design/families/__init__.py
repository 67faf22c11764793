"""The kinds of response. A new one is a file here, and its place in `FAMILIES`."""

from .binomial import BINOMIAL
from .family import Family, Observed, Training
from .gamma import GAMMA
from .gaussian import GAUSSIAN
from .poisson import POISSON

FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON, GAMMA)}

__all__ = ["FAMILIES", "GAUSSIAN", "Family", "Observed", "Training"]
