"""A response of two values, and the logit link."""

from collections.abc import Iterable

import numpy as np
from scipy.special import expit, logit, xlogy

from ..._base.arrays import Array
from ..._base.errors import DataError
from ..._base.losses import LINK_BOUND
from ..._base.messages import Message, Note
from ..._base.text import listed
from ..._base.wording import Private, Text
from ..formula import label
from ..terms import Term
from .family import (
    COMPLETELY,
    CanonicalFamily,
    Observed,
    Reading,
    Training,
    about_many_levels,
    as_events,
    separation,
)

# A level of each set of m rows inflates a log odds ratio by about m / (m - 1).
MANY_SETS, SMALL_SET = 10, 8


class Binomial(CanonicalFamily):
    name = r_name = "binomial"
    link_name, statsmodels_name = "logit", "Binomial"
    mean_name, ratio_name = "probability", "odds ratio"
    has_dispersion, fixes_dispersion, knows_variances = False, True, True

    def link(self, mean: Array) -> Array:
        return logit(mean)

    def mean(self, eta: Array) -> Array:
        return expit(np.clip(eta, -LINK_BOUND, LINK_BOUND))

    def variance(self, mean: Array) -> Array:
        return mean * (1 - mean)

    def third_cumulants(self, mean: Array) -> Array:
        return 1 - 2 * mean

    def unit_deviance(self, y: Array, mean: Array) -> Array:
        return -2 * (xlogy(y, mean) + xlogy(1 - y, 1 - mean))

    def start(self, y: Array) -> Array:
        return (y + 0.5) / 2

    def training(self, y: Array, base: Array) -> Training:
        return Training("logistic", np.broadcast_to(y, base.shape), base, 1)

    def training_from_flat(self, y: Array, offset: Array) -> tuple[Training, Array]:
        share = (y.sum(axis=1, keepdims=True) + 0.5) / (y.shape[1] + 1)
        intercepts = self.link(share) - offset.mean()
        return self.training(y, intercepts + offset), intercepts

    def simulated(self, y: Array, mean: Array, rng: np.random.Generator, count: int) -> Array:
        return rng.binomial(1, mean, (count, len(y))).astype(float)

    def read(self, observed: Observed) -> Reading:
        name, labels = observed.name, observed.labels
        if len(labels) > 2:
            if observed.is_factor:
                raise DataError(
                    f"The response {name!r} must hold two values, but holds {listed(labels)}.",
                    about_many_levels(observed),
                )
            raise DataError(
                Text("{family='binomial'} needs a response of two values,"),
                f"but {name!r} holds {listed(labels)}.",
                _remedy(observed),
            )
        return as_events(observed)

    def about_levels(self, term: Term, y: Array) -> list[Message]:
        if len(term.levels) >= MANY_SETS and len(y) <= SMALL_SET * len(term.levels):
            return [
                Message(
                    "small_sets",
                    "{terms} {has|have} few rows for each level.",
                    "That inflates the other terms' log odds ratios, twofold in pairs.",
                    "For cases in matched sets, write y ~ x | {name}.",
                    terms=[term.name],
                    name=term.name,
                )
            ]
        return _about_pure_levels(term, y)

    def parted_rows(self, y: Array) -> Iterable[tuple[Array, Array]]:
        return [(y < 1, y > 0)]

    def is_turned(self, y: Array) -> bool:
        return (y.mean(), y[0]) > (0.5, 0)

    def oriented(self, y: Array, offset: Array) -> tuple[Array, Array]:
        """With the rarer value as the event."""
        return (1 - y, -offset) if self.is_turned(y) else (y, offset)

    def has_least_squares_slopes(self, offset: Array) -> bool:
        """A logistic fit that nearly separates the rows leaves residuals that are far too small."""
        return not offset.any()


class Trials(Binomial):
    """Each row is the share of events in several trials, which may be overdispersed."""

    has_dispersion, knows_variances = True, False

    def unit_deviance(self, y: Array, mean: Array) -> Array:
        return super().unit_deviance(y, mean) + 2 * (xlogy(y, y) + xlogy(1 - y, 1 - y))

    def about_levels(self, term: Term, y: Array) -> list[Message]:
        return _about_pure_levels(term, y)


def _about_pure_levels(term: Term, y: Array) -> list[Message]:
    shares = np.bincount(term.values, y) / np.bincount(term.values)
    pure = [name for name, p in zip(term.levels, shares, strict=True) if p in (0, 1)]
    how = COMPLETELY if len(pure) == len(term.levels) else Private.of("level", pure)
    return [separation(term.name, how)] if pure else []


def _remedy(observed: Observed) -> Note:
    name, values = observed.name, observed.values
    if not (values % 1).any():
        return (
            "If some of those stand for a missing value, make them missing. If not, say which are "
            f"the event, as with I({name} >= {label(values.max())}), or use another family."
        )
    if values.min() < 0 or values.max() > 100:
        return Text("For a measurement, use {family='gaussian'}.")
    return Text(
        "If these are {shares}, write cbind(events, failures), or give a proportion with its "
        "trials "
        "as {weights=}. Without trials, {family='gaussian'} tests their mean and allows unequal "
        "variances.",
        shares="proportions" if values.max() <= 1 else "percentages",
    )


BINOMIAL, TRIALS = Binomial(), Trials()
