"""Null screens: each design gives a formula, data, ``(rows, candidates)`` and further arguments."""

import numpy as np
from scipy import signal, special

from . import genomes

COUNT = 200
RIGHT = genomes.FORMULA


def _people(n_rows, rng):
    data = genomes.people(n_rows, rng)
    return data, genomes.risk(data)


def _markers(data, rng):
    return genomes.genotypes(data, COUNT, rng, structure=0.25).T


def _measurements(data, rng):
    """Half of each one's variance follows the ancestry."""
    shapes = genomes.ancestry(data)
    return shapes.T @ rng.normal(0, 0.4, (len(shapes), COUNT)) + rng.normal(size=(len(data), COUNT))


def few_rows(rng):
    data, eta = _people(150, rng)
    return f"y{RIGHT}", data.assign(y=eta + rng.normal(size=150)), _measurements(data, rng), {}


def few_cases(rng):
    data, eta = _people(400, rng)
    data["y"] = genomes.cases(eta, 0.15, rng)
    return f"y{RIGHT}", data, _markers(data, rng), {"family": "binomial"}


def skewed(rng):
    data, eta = _people(1_000, rng)
    data["y"] = np.exp(0.5 * eta + rng.normal(size=1_000))
    return f"y{RIGHT}", data, np.exp(0.7 * _measurements(data, rng)), {}


def counts(rng):
    data, eta = _people(1_000, rng)
    data["y"] = rng.poisson(np.exp(0.6 * eta) * rng.gamma(2, 0.5, 1_000))
    return f"y{RIGHT}", data, _markers(data, rng), {"family": "poisson"}


def censored(rng):
    data, eta = _people(600, rng)
    times, ends = rng.weibull(1.5, 600) * np.exp(-eta / 1.5), rng.exponential(1.0, 600)
    data = data.assign(t=np.minimum(times, ends), event=1 * (times < ends))
    return f"Surv(t, event){RIGHT}", data, _markers(data, rng), {}


def ordered(rng):
    data, eta = _people(600, rng)
    data["y"] = np.digitize(eta + rng.logistic(size=600), [-0.5, 1, 3])
    return f"y{RIGHT}", data, _markers(data, rng), {"family": "ordinal"}


def unordered(rng):
    data, eta = _people(600, rng)
    data["y"] = (np.outer(eta, [0, 1, -0.5]) + rng.gumbel(size=(600, 3))).argmax(axis=1)
    return f"y{RIGHT}", data, _markers(data, rng), {"family": "multinomial"}


def _siblings(rng):
    """Families of four. Each child takes one allele of each parent, and they share noise."""
    data, eta = _people(1_000, rng)
    family = np.arange(1_000) // 4
    alleles = rng.random((250, 4, COUNT)) < np.exp(rng.uniform(np.log(0.01), np.log(0.5), COUNT))
    taken = (rng.integers(first, first + 2, (1_000, COUNT)) for first in (0, 2))
    markers = sum(1 * alleles[family[:, None], own, np.arange(COUNT)] for own in taken)
    return data.assign(family=family), eta + rng.normal(size=250)[family], markers


def siblings(rng):
    data, eta, markers = _siblings(rng)
    return f"y{RIGHT}", data.assign(y=eta + rng.normal(size=1_000)), markers, {"cluster": "family"}


def sibling_cases(rng):
    data, eta, markers = _siblings(rng)
    data["y"] = genomes.cases(eta, 0.08, rng)
    return f"y{RIGHT}", data, markers, {"cluster": "family", "family": "binomial"}


def survey(rng):
    data, eta = _people(1_000, rng)
    unit = np.arange(1_000) // 20
    y = eta + 0.5 * rng.normal(size=50)[unit] + rng.normal(size=1_000)
    data = data.assign(y=y, unit=unit, stratum=unit // 2, w=rng.lognormal(0, 0.6, 1_000))
    candidates = _measurements(data, rng) + 0.5 * rng.normal(size=(50, COUNT))[unit]
    return f"y{RIGHT}", data, candidates, {"weights": "w", "cluster": "unit", "strata": "stratum"}


def series(rng):
    data, eta = _people(500, rng)
    noise = signal.lfilter([1], [1, -0.6], rng.normal(size=(500, COUNT + 1)), axis=0)
    return f"y{RIGHT}", data.assign(y=eta + noise[:, 0], t=range(500)), noise[:, 1:], {"time": "t"}


def missing_controls(rng):
    """Each marker lacks half the controls, and more of them at one end of the ancestry."""
    data, eta = _people(1_500, rng)
    data["y"] = genomes.cases(eta, 0.1, rng)
    chances = (special.expit(data["pc1"]) * (1 - data["y"])).to_numpy()[:, None]
    markers = np.where(rng.random((1_500, COUNT)) < chances, np.nan, _markers(data, rng))
    return f"y{RIGHT}", data, markers, {"family": "binomial"}


def _linear(family, size, frequency, share=0.2):
    def design(rng):
        data = genomes.people(2_000, rng)
        data, markers = genomes.with_effect(
            data, family, lambda copies: size * copies, frequency, COUNT, rng, share=share
        )
        return f"y{RIGHT}", data, markers.T, {"family": family}

    return design


NULLS = {
    "150 rows; measurements": few_rows,
    "400 rows, 15% cases": few_cases,
    "Lognormal response and measurements": skewed,
    "Overdispersed counts": counts,
    "Censored times": censored,
    "Ordinal": ordered,
    "Multinomial": unordered,
    "Siblings, with `cluster=`": siblings,
    "Siblings, 8% cases": sibling_cases,
    "A survey with two clusters a stratum": survey,
    "A series, autocorrelated at 0.6": series,
    "Half the controls missing": missing_controls,
}
LINEAR = {
    "An allele adds 1 deviation; frequency 0.3": _linear("gaussian", 1, 0.3),
    "An allele's odds ratio is 4.5; frequency 0.3": _linear("binomial", 1.5, 0.3),
    "The same, of frequency 0.05, with 5% cases": _linear("binomial", 1.5, 0.05, 0.05),
}
