"""Panels, repeated measures, matched sets, surveys and incomplete tables. The term to test is x1.

Each is a function of a generator and of x1's coefficient, and gives the arguments of `nh.fit`.
"""

import numpy as np
import pandas as pd
from scipy.linalg import hadamard
from scipy.special import expit, ndtr

IMPUTATIONS = 5


def _serial(rng, shape, rho=0.6):
    values = rng.standard_normal(shape)
    for at in range(1, shape[1]):
        values[:, at] = rho * values[:, at - 1] + np.sqrt(1 - rho**2) * values[:, at]
    return values


def _long(**columns):
    """From arrays that broadcast to ``(id, time)``."""
    shape = np.broadcast_shapes(*map(np.shape, columns.values()))
    columns |= dict(zip(("id", "time"), np.indices(shape), strict=True))
    return pd.DataFrame({name: np.broadcast_to(x, shape).ravel() for name, x in columns.items()})


def _panel(rng, shared=lambda a, b: 0 * a, shape=(60, 6)):
    """x1, its covariates, and the linear predictor without it. The groups move all of them."""
    own, year = rng.standard_normal((shape[0], 1)), rng.standard_normal(shape[1])
    a, b = 0.6 * own + 0.8 * rng.standard_normal(shape), rng.standard_normal(shape)
    x1 = own + 0.5 * year + 0.4 * a + shared(a, b) + _serial(rng, shape)
    return x1, a, b, own + 0.5 * year + 0.5 * a + 0.5 * np.tanh(b) + shared(a, b)


def _gaussian_panel(shared=lambda a, b: 0 * a, shape=(60, 6)):
    def design(rng, effect):
        x1, a, b, rest = _panel(rng, shared, shape)
        noise = _serial(rng, shape) * np.exp(0.4 * rng.standard_normal((shape[0], 1)))
        data = _long(y=effect * x1 + rest + noise, x1=x1, a=a, b=b)
        return {"formula": "y ~ x1 + a + b | id + time", "data": data}

    return design


def staggered(rng, effect):
    """Units with higher levels are treated sooner, and a quarter never."""
    own, shape = rng.standard_normal((40, 1)), (40, 10)
    x1 = 1.0 * (np.arange(10) >= 7 - 2 * own + 3 * rng.standard_normal((40, 1)))
    a = rng.standard_normal(shape)
    y = effect * x1 + own + np.sqrt(np.arange(10)) + 0.5 * a + _serial(rng, shape, 0.8)
    return {"formula": "y ~ x1 + a | id + time", "data": _long(y=y, x1=x1, a=a)}


def counts(rng, effect):
    x1, a, b, rest = _panel(rng)
    y = rng.poisson(np.exp(effect * x1 + 0.5 * rest) * rng.gamma(3, 1 / 3, x1.shape))
    data = _long(y=y, x1=x1, a=a, b=b)
    return {"formula": "y ~ x1 + a + b | id + time", "data": data, "family": "poisson"}


def two_way(rng, effect):
    def parts():
        return sum(rng.standard_normal(shape) for shape in ((40, 1), (1, 25), (40, 25)))

    x1, a = parts(), parts()
    data = _long(y=effect * x1 + 0.5 * a + parts(), x1=x1, a=a)
    return {"formula": "y ~ x1 + a", "data": data, "cluster": ["id", "time"]}


def dropout(rng, effect):
    """x1 is the time on treatment. Those who do badly leave, but mostly if they are untreated."""
    shape, time = (100, 5), np.arange(5.0)
    treated, a = 1.0 * (rng.random((100, 1)) < 0.5), rng.standard_normal((100, 1))
    own = rng.standard_normal((100, 1)) + 0.5 * rng.standard_normal((100, 1)) * time
    y = effect * treated * time - 0.5 * time + 0.5 * a + own + rng.standard_normal(shape)
    leaves = rng.random(shape) < expit(-1.2 - 1.5 * treated - 0.9 * (y + 0.5 * time))
    y[:, 1:][leaves.cumsum(axis=1)[:, :-1] > 0] = np.nan
    data = _long(y=y, x1=treated * time, a=a).dropna()
    return {"formula": "y ~ x1 + time + a + (1 + time | id)", "data": data}


def _matched(n_sets, size):
    def design(rng, effect):
        own, a = rng.standard_normal((n_sets, 1)), rng.standard_normal((n_sets, size))
        x1 = own + 0.5 * a + rng.standard_normal((n_sets, size))
        utility = effect * x1 + 0.6 * a + 0.3 * a**2 + rng.gumbel(size=x1.shape)
        data = _long(y=1 * (utility == utility.max(axis=1, keepdims=True)), x1=x1, a=a)
        return {"formula": "y ~ x1 + a | id", "data": data, "family": "binomial"}

    return design


def binary_panel(rng, effect):
    x1, a, b, rest = _panel(rng, shape=(120, 4))
    data = _long(y=1 * (rng.random(x1.shape) < expit(effect * x1 + rest)), x1=x1, a=a, b=b)
    return {"formula": "y ~ x1 + a + b | id + time", "data": data, "family": "binomial"}


def _survey(rng, effect, family):
    """15 strata of two clusters, as NHANES has. The subpopulation misses a quarter of those."""
    shape = (30, 60)
    x1, a = (0.5 * rng.standard_normal((30, 1)) + rng.standard_normal(shape) for _ in range(2))
    y = effect * x1 + 0.5 * a
    if family == "binomial":  # by a normal copula, so that the population's logit is this one
        noise = 0.3 * rng.standard_normal((30, 1)) + 0.91**0.5 * rng.standard_normal(shape)
        y = 1 * (ndtr(noise) < expit(y - 1))
    else:
        y += 0.4 * rng.standard_normal((30, 1)) + rng.standard_normal(shape)
    inside = rng.random(shape) < rng.uniform(0.1, 0.5, (30, 1)) * (rng.random((30, 1)) < 0.75)
    data = _long(y=y, x1=x1, a=a, inside=inside, w=np.exp(0.5 * rng.standard_normal(shape)))
    given = {"formula": "y ~ x1 + a", "family": family, "weights": "w", "subset": "inside"}
    return given | {"data": data.assign(stratum=data["id"] // 2)}


def _subpopulation(family):
    return lambda rng, effect: _survey(rng, effect, family) | {"strata": "stratum", "cluster": "id"}


def replicated(rng, effect):
    """The same survey, with Fay's balanced replicates in place of its design."""
    given = _survey(rng, effect, "gaussian")
    data = given["data"]
    signs = hadamard(16)[:, 1:][:, data["stratum"]] * np.where(data["id"] % 2, 1, -1)
    data[[f"rep{at}" for at in range(16)]] = ((1 + 0.7 * signs) * data["w"].to_numpy()).T
    return given | {"replicates": {"columns": "rep*", "type": "Fay", "rho": 0.3}}


def imputed(data, name, rng, count=IMPUTATIONS):
    """By Bayesian linear regression on all other columns, as mice's method "norm" does."""
    matrix, are_known = np.c_[np.ones(len(data)), data.drop(columns=name)], data[name].notna()
    inverse = np.linalg.inv(matrix[are_known].T @ matrix[are_known])
    coefficients = inverse @ matrix[are_known].T @ data[name][are_known]
    squares = ((data[name] - matrix @ coefficients) ** 2).sum()
    tables = []
    for _ in range(count):
        sd = np.sqrt(squares / rng.chisquare(are_known.sum() - len(inverse)))
        drawn = matrix @ rng.multivariate_normal(coefficients, sd**2 * inverse)
        values = data[name].where(are_known, drawn + sd * rng.standard_normal(len(data)))
        tables.append(data.assign(**{name: values}))
    return tables


def _incomplete(name, by):
    """`name` is missing in 30% of the rows, more often where the column `by` is high."""

    def design(rng, effect, is_imputed=True):
        a, b = rng.standard_normal((2, 200))
        x1 = 0.4 * a + 0.3 * b + rng.standard_normal(200)
        y = effect * x1 + 0.4 * a + 0.4 * b + rng.standard_normal(200)
        data = pd.DataFrame({"y": y, "x1": x1, "a": a, "b": b})
        data.loc[rng.random(200) < expit(data[by] / data[by].std() - 1.02), name] = np.nan
        return {
            "formula": "y ~ x1 + a + b",
            "data": imputed(data, name, rng) if is_imputed else data,
        }

    return design


PANELS = {
    "Panel whose groups confound": _gaussian_panel(),
    "Staggered treatment": staggered,
    "Panel, shared curve": _gaussian_panel(lambda a, b: 0.7 * a**2 + np.sin(2 * b)),
    "Panel, shared product": _gaussian_panel(lambda a, b: 1.5 * np.tanh(a * b)),
    "Panel of two waves": _gaussian_panel(shape=(100, 2)),
}
INCOMPLETE = {
    "Covariate 30% missing": _incomplete("a", "b"),
    "Term 30% missing, by the response": _incomplete("x1", "y"),
}
# Coverage is that of a coefficient of 0 unless it may depend on the coefficient. Then it is this.
EFFECTS = {
    "Panel of counts": (counts, 0.3),
    "Binary panel of four waves": (binary_panel, 0.6),
    "Dropout at random": (dropout, 0.4),
    "Matched pairs": (_matched(120, 2), 0.6),
    "Matched sets of four": (_matched(80, 4), 0.6),
    "Subpopulation, binary": (_subpopulation("binomial"), 0.6),
    **{name: (design, 0.22) for name, design in INCOMPLETE.items()},
}
DESIGNS = {
    **PANELS,
    "Two-way clusters": two_way,
    "Subpopulation": _subpopulation("gaussian"),
    "Subpopulation, replicate weights": replicated,
    **{name: design for name, (design, _) in EFFECTS.items()},
}
# These get the full number of data sets.
MAIN = (
    *("Panel whose groups confound", "Staggered treatment", "Panel, shared curve"),
    *("Dropout at random", "Matched pairs", "Subpopulation", "Subpopulation, binary"),
    "Covariate 30% missing",
)
