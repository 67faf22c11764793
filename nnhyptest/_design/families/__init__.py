"""The kinds of response. A new one is a file here, and its place in `FAMILIES`."""

from .binomial import BINOMIAL, TRIALS
from .family import Family, Observed, Training
from .gamma import GAMMA
from .gaussian import GAUSSIAN
from .poisson import POISSON
from .profiled import COX, MULTINOMIAL, ORDINAL

FAMILIES = {
    family.name: family
    for family in (GAUSSIAN, BINOMIAL, POISSON, GAMMA, COX, ORDINAL, MULTINOMIAL)
}
# Our families allow for overdispersion as they are.
ALIASES = {"quasipoisson": "poisson", "quasibinomial": "binomial"}

__all__ = [
    "ALIASES",
    "BINOMIAL",
    "COX",
    "FAMILIES",
    "GAUSSIAN",
    "MULTINOMIAL",
    "ORDINAL",
    "TRIALS",
    "Family",
    "Observed",
    "Training",
]
