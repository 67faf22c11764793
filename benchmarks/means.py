"""How often the 95% intervals of adjusted means, survival curves and contrasts hold the truth.

The truth is the population's mean had everyone one value of x1, by simulation.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.special import expit

import nnhyptest as nh
from nnhyptest._additive.statsmodels_backend import statsmodels_family
from nnhyptest._design.families import FAMILIES

from . import harness

POPULATION, HORIZON, CLUSTER_SIZE = 2_000_000, 1.0, 10


def _straight(x, z):
    return 0.5 * x + 0.6 * z[0] - 0.4 * z[1] + 0.3 * z[2] - 0.5


def _curved(x, z):
    return 0.5 * x + 0.6 * z[0] ** 2 + 0.7 * np.sin(2 * z[1]) + 0.3 * z[2] - 1.1


def _product(x, z):
    return 0.5 * x + 0.6 * z[0] * z[1] + 0.3 * z[2] - 0.5


def _modified(x, z):
    return _curved(x, z) + x * (0.6 * z[0] + 0.4 * np.abs(z[1]))


def _chance(link):
    return lambda z, rng: 1.0 * (rng.random(z.shape[1]) < expit(link(z)))


RANDOMISED = _chance(lambda z: 0)
BY_A_SQUARE = _chance(lambda z: 1.2 * np.tanh(z[0] ** 2 - 1) + 0.5 * z[1])


@dataclass(frozen=True)
class Design:
    """`link` is of x1 and the four other inputs, and `assign` makes x1 of those."""

    link: Callable = _straight
    assign: Callable = RANDOMISED
    family: str = "gaussian"
    n: int = 400
    at: tuple[float, float] = (0, 1)
    is_clustered: bool = False
    shape: Callable = lambda x: 1.0  # of Weibull's hazard
    competing: Callable | None = None  # its link

    def inputs(self, n, rng):
        return 0.3**0.5 * rng.standard_normal(n) + 0.7**0.5 * rng.standard_normal((4, n))

    def events(self, x, z, rng):
        """The time of the first, and whether it is the cause's own."""
        own = (rng.exponential(size=z.shape[1]) / np.exp(self.link(x, z))) ** (1 / self.shape(x))
        other = rng.exponential(np.exp(-self.competing(x, z))) if self.competing else np.inf
        return np.minimum(own, other), own < other

    def fit(self, seed):
        rng, cluster = np.random.default_rng(seed), np.arange(self.n) // CLUSTER_SIZE
        z = self.inputs(self.n, rng)
        x, noise = self.assign(z, rng), rng.standard_normal(self.n)
        if self.is_clustered:
            x, noise = x[cluster], 0.8 * noise + 0.6 * rng.standard_normal(self.n)[cluster]
        data = pd.DataFrame({"x1": x, **{f"x{j + 2}": own for j, own in enumerate(z)}})
        if self.family == "cox":
            time, is_own = self.events(x, z, rng)
            censoring = rng.exponential(3 * np.exp(0.3 * z[2]))
            data = data.assign(t=np.minimum(time, censoring), e=(time < censoring) * (2 - is_own))
            return nh.fit("Surv(t, e) ~ .", data, cause=1, rng=seed)
        mean = FAMILIES[self.family].mean(self.link(x, z))
        data["y"] = {
            "gaussian": lambda: mean + noise,
            "binomial": lambda: 1 * (rng.random(self.n) < mean),
            "poisson": lambda: rng.poisson(mean * rng.gamma(2, 0.5, self.n)),
        }[self.family]()
        given = {"cluster": "cluster"} if self.is_clustered else {}
        data = data.assign(**dict.fromkeys(given, cluster))
        return nh.fit("y ~ .", data, family=self.family, rng=seed, **given)

    @cache  # noqa: B019
    def truth(self, measure=None):
        found = []
        for x in self.at:
            z = self.inputs(POPULATION, rng := np.random.default_rng(0))
            if measure is None:
                found.append(FAMILIES[self.family].mean(self.link(x, z)).mean())
                continue
            time, is_own = self.events(x, z, rng)
            each = {"survival": time > HORIZON, "rmst": np.minimum(time, HORIZON)}
            found.append(each.get(measure, is_own & (time <= HORIZON)).mean())
        return np.array(found)


_CONFOUNDED, _BINARY = Design(_curved, BY_A_SQUARE), {"family": "binomial"}
_DOSE = Design(
    lambda x, z: _curved(np.tanh(2 * x), z),
    lambda z, rng: 0.7 * np.tanh(z[0] ** 2 - 1) + 0.3 * z[1] + rng.standard_normal(z.shape[1]),
    at=(-0.7, 0.7),
)
MEANS = {
    "trial, glm is right": Design(),
    "trial, glm is right, 60 rows": Design(n=60),
    "trial, glm is right, binary": Design(**_BINARY),
    "trial, curved covariates": Design(_curved),
    "trial, curved covariates, binary": Design(_curved, **_BINARY),
    "trial, 40 clusters": Design(_curved, is_clustered=True),
    "confounded by a square": _CONFOUNDED,
    "confounded by a square, binary": replace(_CONFOUNDED, **_BINARY),
    "confounded by a square, counts": replace(
        _CONFOUNDED, link=lambda x, z: np.tanh(_curved(0, z)) + 0.4 * x, family="poisson"
    ),
    "confounded by a product": Design(_product, _chance(lambda z: np.tanh(z[0] * z[1]))),
    "confounded, and the effect varies": replace(_CONFOUNDED, link=_modified),
    "a confounded dose": _DOSE,
}
_COX = replace(_CONFOUNDED, family="cox")
SURVIVAL = {
    "trial, 150 rows": Design(family="cox", n=150),
    "trial, hazards that cross": Design(_curved, family="cox", shape=lambda x: 0.7 + x),
    "confounded by a square": _COX,
    "the same, with competing risks": replace(
        _COX, competing=lambda x, z: 0.5 * z[1] - 0.3 * x - 1
    ),
    "a confounded dose": replace(_DOSE, family="cox"),
}
MEASURES = {"survival": "survival", "rmst": "restricted mean", "incidence": "incidence"}


def _holds(table, truth):
    return (1.0 * ((table.lower <= truth) & (truth <= table.upper))).tolist()


def _ours(fit, design, measure=None):
    """Whether the two means, their difference and their ratio hold; and the third's width."""
    fit = harness.without_checks(fit)
    asked = {"at": design.at} | ({"times": HORIZON, "measure": measure} if measure else {})
    truth, difference = design.truth(measure), fit.contrasts("x1", **asked)
    found = _holds(fit.means("x1", **asked), truth) + _holds(difference, truth[1] - truth[0])
    if design.family == "gaussian":
        found.append(np.nan)
    else:
        found += _holds(fit.contrasts("x1", scale="ratio", **asked), truth[1] / truth[0])
    return [*found, (difference.upper - difference.lower).item()]


def _glm(fit, design):
    """The difference by standardising a glm of lines, with the delta method on its sandwich."""
    own = fit._analysis.design
    matrix, family = sm.add_constant(own.inputs.dense), own.family
    model = sm.GLM(own.response.y, matrix, statsmodels_family(family))
    groups = np.arange(own.n_rows) if own.groups is None else own.groups
    glm, means, gradients = model.fit(cov_type="cluster", cov_kwds={"groups": groups}), [], []
    for x in design.at:
        at = np.c_[
            matrix[:, 0], np.full(own.n_rows, (x - own.centre[0]) / own.scale[0]), matrix[:, 2:]
        ]
        means.append((mean := family.mean(at @ glm.params)).mean())
        gradients.append((family.mean_derivative(mean) + 0 * mean) @ at / own.n_rows)
    gradient, truth = gradients[1] - gradients[0], design.truth()
    margin = 1.96 * np.sqrt(gradient @ glm.cov_params() @ gradient)
    return [float(abs(means[1] - means[0] - truth[1] + truth[0]) <= margin), 2 * margin]


def means(name, seed):
    fit = MEANS[name].fit(seed)
    return _ours(fit, MEANS[name]) + _glm(fit, MEANS[name])


def _measures(design):
    return list(MEASURES)[: 3 if design.competing else 2]


def survival(name, seed):
    design, fit = SURVIVAL[name], SURVIVAL[name].fit(seed)
    return [_ours(fit, design, measure) for measure in _measures(design)]


def _cells(values):
    first, second, difference, ratio = values.T[:4]
    means = f"{(first.mean() + second.mean()) / 2:.3f}"
    return [means, harness.share(difference), "" if np.isnan(ratio).all() else harness.share(ratio)]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--data-sets", type=int, default=500)
    options = parser.parse_args()
    cells = {(name, "means"): (means, name, options.data_sets) for name in MEANS}
    cells |= {(name, "survival"): (survival, name, options.data_sets) for name in SURVIVAL}
    found = harness.run("means", cells, options)
    header = ["Design", "Means", "Difference", "Ratio"]
    if done := {name: own for name in MEANS if len(own := found[name, "means"])}:
        rows = [
            [
                name,
                *_cells(own),
                harness.share(own[:, 5]),
                f"{np.median(own[:, 4] / own[:, 6]):.2f}",
            ]
            for name, own in done.items()
        ]
        more, footer = ["glm's difference", "Width over glm's"], harness.sizes(done.values())
        harness.write_table(options.tables, "means", header + more, rows, footer)
    if done := {name: own for name in SURVIVAL if len(own := found[name, "survival"])}:
        rows = [
            [f"{name}: {MEASURES[measure]}", *_cells(own[:, at])]
            for name, own in done.items()
            for at, measure in enumerate(_measures(SURVIVAL[name]))
        ]
        harness.write_table(options.tables, "survival", header, rows, harness.sizes(done.values()))


if __name__ == "__main__":
    main()
