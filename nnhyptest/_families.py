"""Response families, each with its canonical link."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit, xlogy

from ._arrays import Array

# A separated fit has infinite log-odds. Clipping them keeps weights and deviances finite.
LINK_BOUND = 30.0


@dataclass(frozen=True)
class Family:
    """`variance` is also the derivative of `mean`, as a function of the mean.

    A family that `is_count` fixes a variance that real data often exceed.
    """

    name: str
    link_name: str
    link: Callable[[Array], Array]
    mean: Callable[[Array], Array]
    variance: Callable[[Array], Array]
    unit_deviance: Callable[[Array, Array], Array]
    is_count: bool = False

    @property
    def is_gaussian(self) -> bool:
        return self.name == "gaussian"

    def deviance(self, y: Array, eta: Array) -> Array:
        """Summed over the last axis of `eta`, which is on the link scale."""
        return self.unit_deviance(y, self.mean(eta)).sum(axis=-1)

    def __reduce__(self) -> tuple[Callable[[str], "Family"], tuple[str]]:
        return _named, (self.name,)


GAUSSIAN = Family(
    "gaussian", "identity", np.asarray, np.asarray, np.ones_like, lambda y, mu: (y - mu) ** 2
)
BINOMIAL = Family(
    "binomial",
    "logit",
    logit,
    lambda eta: expit(np.clip(eta, -LINK_BOUND, LINK_BOUND)),
    lambda mu: mu * (1 - mu),
    lambda y, mu: -2 * (xlogy(y, mu) + xlogy(1 - y, 1 - mu)),
)
POISSON = Family(
    "poisson",
    "log",
    np.log,
    lambda eta: np.exp(np.clip(eta, -LINK_BOUND, LINK_BOUND)),
    np.asarray,
    lambda y, mu: 2 * (xlogy(y, y / mu) - y + mu),
    is_count=True,
)
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON)}


def _named(name: str) -> Family:
    return FAMILIES[name]
