"""Censored times, levels, trials, surveys and series. x1 is tested, and its effect is known."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy import signal
from scipy.special import expit, ndtr, softmax

import nnhyptest as nh


def normal_inputs(count, n, rng):
    x = 0.6**0.5 * rng.standard_normal(n) + 0.4**0.5 * rng.standard_normal((count, n))
    return pd.DataFrame(x.T, columns=[f"x{j + 1}" for j in range(count)])


def _curved(d):
    return 0.3 * d.x2**2 + 0.6 * d.x3 + 0.4 * np.sin(2 * d.x4) - 0.5


def straight(d):
    return 0.3 * d.x2 + 0.6 * d.x3 - 0.4 * d.x4 - 0.5


@dataclass(frozen=True)
class Design:
    """`respond` adds the response to the inputs, given its link: ``slope * x1 + rest + extra``."""

    respond: Callable
    formula: str = "y ~ ."
    options: dict = field(default_factory=dict)
    inputs: Callable = lambda rng: normal_inputs(4, 400, rng)
    slope: float = 0.0
    rest: Callable = _curved
    extra: Callable = lambda d: 0
    hypothesis: str = "association"
    terms: str = "x1"

    def fit(self, seed):
        rng = np.random.default_rng(seed)
        data = self.inputs(rng)
        eta = (self.slope * data.x1 + self.rest(data) + self.extra(data)).to_numpy()
        return nh.fit(self.formula, self.respond(data, eta, rng), **self.options, rng=seed)

    def with_first(self, first, **changes):
        def inputs(rng):
            data = self.inputs(rng)
            return data.assign(x1=first(data, rng.standard_normal(len(data))))

        return replace(self, inputs=inputs, **changes)

    def nonlinearity(self):
        return replace(self, slope=0.6, hypothesis="nonlinearity")

    def interaction(self):
        return replace(self, extra=lambda d: 0.5 * np.sin(d.x1), hypothesis="interaction")

    def pair(self):
        """x1 interacts with a third."""
        third = {"extra": lambda d: 0.15 * d.x1 * d.x2, "terms": "x1:x3"}
        return replace(self, hypothesis="interaction", **third)


def _times(shape=lambda d: 1.5, censoring=lambda d: 1.2, step=None):
    def respond(data, eta, rng):
        time = (rng.exponential(size=len(eta)) / np.exp(eta)) ** (1 / shape(data))
        end = rng.exponential(size=len(eta)) * censoring(data)
        seen = np.minimum(time, end)
        return data.assign(time=np.ceil(seen / step) if step else seen, event=time <= end)

    return respond


def _entering(data, eta, rng):
    """Entry depends on x1 and on the stratum, whose hazards differ. Many never enter."""
    group = 1 * (data.x1 + rng.standard_normal(len(eta)) > 0)
    data = _times(lambda d: 1 + group, lambda d: 2.0)(data, eta + group / 2, rng)
    data = data.assign(start=rng.uniform(0, 0.6, len(eta)) * expit(2 * data.x1), g=group)
    return data[data.start < data.time]


def _ordered(*thresholds, spread=lambda d: 1):
    def respond(data, eta, rng):
        return data.assign(
            y=np.digitize(eta + spread(data) * rng.logistic(size=len(eta)), thresholds)
        )

    return respond


def _categories(data, eta, rng):
    chances = softmax(np.c_[0 * eta, eta / 2 - 0.5 * data.x2, eta], axis=1)
    return data.assign(y=(rng.random((len(eta), 1)) > chances.cumsum(axis=1)).sum(axis=1))


def _trials(correlation):
    def respond(data, eta, rng):
        trials, mean, size = rng.integers(2, 30, len(eta)), expit(eta - 0.5), 1 / correlation - 1
        events = rng.binomial(trials, rng.beta(mean * size, (1 - mean) * size))
        return data.assign(events=events, failures=trials - events)

    return respond


def _by_response(data, eta, rng):
    """Cases are kept more often than controls, and the more so the higher x1 is."""
    y = rng.binomial(1, expit(eta - 2))
    chance = np.where(y, 0.3 + 0.5 * expit(2 * data.x1), 0.1)
    return data.assign(y=y, w=1 / chance)[rng.random(len(y)) < chance]


def _by_size(data, eta, rng):
    noise = rng.standard_normal(len(eta))
    chance = 0.03 + 0.27 * expit(noise + noise * data.x1)
    return data.assign(y=eta + noise, w=1 / chance)[rng.random(len(eta)) < chance]


def _in_strata(rng):
    """15 strata of two clusters of 15 rows. x1 varies between clusters too."""
    data, unit = normal_inputs(4, 450, rng), np.arange(450) // 15
    x1 = 0.8 * data.x1 + 0.6 * rng.standard_normal(30)[unit]
    return data.assign(x1=x1, s=unit // 2, c=unit % 2, w=rng.lognormal(0, 0.5, 450))


def _surveyed(is_binary):
    def respond(data, eta, rng):
        noise = 0.5 * rng.standard_normal(30)[2 * data.s + data.c]
        noise += 0.75**0.5 * rng.standard_normal(len(eta))
        return data.assign(y=1 * (ndtr(noise) < expit(eta)) if is_binary else eta + noise)

    return respond


def _wandering(rho, shape, rng):
    noise = rng.standard_normal((*shape[:-1], shape[-1] + 100))
    return signal.lfilter([(1 - rho**2) ** 0.5], [1, -rho], noise)[..., 100:]


def _series(rho, length=400, count=1, counts=False):
    """All inputs wander, as the noise does."""

    def inputs(rng):
        x = _wandering(rho, (5, count, length), rng).reshape(5, -1)
        data = pd.DataFrame(
            (0.6**0.5 * x[0] + 0.4**0.5 * x[1:]).T, columns=["x1", "x2", "x3", "x4"]
        )
        return data.assign(
            t=data.index % length, **{"c": data.index // length} if count > 1 else {}
        )

    def respond(data, eta, rng):
        noise = _wandering(rho, (count, length), rng).ravel()
        return data.assign(
            y=rng.poisson(np.exp(1 + eta / 2 + noise / 2)) if counts else eta + noise
        )

    options = {"time": "t", "family": "poisson" if counts else "gaussian"}
    return Design(respond, options=options | ({"cluster": "c"} if count > 1 else {}), inputs=inputs)


def _rare(data, z):
    return 1.0 * (z > 1.555)  # 6%


COX = Design(_times(), "Surv(time, event) ~ .", inputs=lambda rng: normal_inputs(5, 400, rng))
_RARE_COX = COX.with_first(_rare, respond=_times(censoring=lambda d: 0.25))
_SMALL_COX = replace(COX, inputs=Design.inputs)
_ENTRY = replace(
    COX,
    respond=_entering,
    formula="Surv(start, time, event) ~ . + strata(g)",
    inputs=lambda rng: normal_inputs(4, 550, rng),
)
ORDINAL = Design(_ordered(-1.5, 0, 1.5), options={"family": "ordinal"})
MULTINOMIAL = Design(_categories, options={"family": "multinomial"})
TRIALS = Design(
    _trials(0.15), "cbind(events, failures) ~ .", inputs=lambda r: normal_inputs(4, 200, r)
)
GAMMA = Design(
    lambda data, eta, rng: data.assign(y=np.exp(eta) * rng.gamma(2, 0.5, len(eta))),
    options={"family": "gamma"},
)
_CASES = Design(
    _by_response,
    options={"family": "binomial", "weights": "w"},
    inputs=lambda r: normal_inputs(4, 2500, r),
)
_SIZES = replace(_CASES, respond=_by_size, options={"weights": "w"})
SURVEY = Design(
    _surveyed(False), options={"weights": "w", "strata": "s", "cluster": "c"}, inputs=_in_strata
)
_BINARY_SURVEY = replace(
    SURVEY, respond=_surveyed(True), options=SURVEY.options | {"family": "binomial"}
)

NULLS = {
    "Cox": COX,
    "Cox, x1 follows a square": COX.with_first(lambda d, z: d.x2**2 + 0.7 * z),
    "Cox, censoring follows x1": replace(
        COX, respond=_times(censoring=lambda d: 1.2 * np.exp(-0.8 * d.x1))
    ),
    "Cox, hazards not proportional in x4": replace(COX, respond=_times(lambda d: np.exp(d.x4 / 2))),
    "Cox, a rare exposure": _RARE_COX,
    "Cox, nonlinearity": COX.nonlinearity(),
    "Cox, heavy ties": replace(_SMALL_COX, respond=_times(step=0.4)),
    "Cox, delayed entry and strata": _ENTRY,
    "Cox, 5% events": replace(_SMALL_COX, respond=_times(censoring=lambda d: 0.09)),
    "Cox, interaction": _SMALL_COX.interaction(),
    "Cox, a pair": _SMALL_COX.pair(),
    "ordinal, a rare top level and exposure": ORDINAL.with_first(_rare, respond=_ordered(1.8, 4.2)),
    "ordinal, x1 and y share their spread": ORDINAL.with_first(
        lambda d, z: d.x2**2 / 2 + z * np.exp(d.x4 / 2),
        respond=_ordered(-1.5, 0, 1.5, spread=lambda d: np.exp(d.x4 / 2)),
    ),
    "ordinal, nonlinearity": ORDINAL.nonlinearity(),
    "ordinal, a pair": ORDINAL.pair(),
    "multinomial, x1 follows a square": MULTINOMIAL.with_first(lambda d, z: d.x2**2 + 0.7 * z),
    "multinomial, a pair": MULTINOMIAL.pair(),
    "overdispersed trials": TRIALS,
    "overdispersed trials, interaction": TRIALS.interaction(),
    "gamma, nonlinearity": GAMMA.nonlinearity(),
    "sampling by a binary response": _CASES,
    "sampling by a response's size": _SIZES,
    "two clusters a stratum": SURVEY,
    "two clusters a stratum, binary": _BINARY_SURVEY,
    "a series, autocorrelation 0.8": _series(0.8),
    "a series, autocorrelation 0.9": _series(0.9),
    "a series of 150 counts, 0.8": _series(0.8, 150, counts=True),
    "a series, 0.8, nonlinearity": _series(0.8).nonlinearity(),
    "four series of 100, 0.8": _series(0.8, 100, 4),
}
# The classical model is right in the first six.
ALTERNATIVES = {
    "Cox, a line": replace(_SMALL_COX, slope=0.27, rest=straight),
    "Cox, a rare exposure's effect": replace(_RARE_COX, slope=1.1, rest=straight),
    "ordinal, a line": replace(ORDINAL, slope=0.33, rest=straight),
    "multinomial, a line": replace(MULTINOMIAL, slope=0.5, rest=straight),
    "trials, a line": replace(TRIALS, respond=_trials(1e-6), slope=0.15, rest=straight),
    "two clusters a stratum, a line": replace(SURVEY, slope=0.25, rest=straight),
    "Cox, a square": replace(_SMALL_COX, extra=lambda d: 0.16 * d.x1**2, rest=straight),
}
EFFECTS = {
    name: replace(design, slope=0.6)
    for name, design in {
        "Cox": _SMALL_COX,
        "Cox, delayed entry and strata": _ENTRY,
        "ordinal": ORDINAL,
        "multinomial, the last outcome": MULTINOMIAL,
        "overdispersed trials": TRIALS,
        "gamma": GAMMA,
        "sampling by a binary response": _CASES,
        "two clusters a stratum": SURVEY,
        "a series, autocorrelation 0.8": _series(0.8),
    }.items()
}
