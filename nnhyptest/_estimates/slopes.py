"""Each term's slope, ``E[Cov(x, y | others)] / E[Var(x | others)]``, on the response scale.

It is a weighted average derivative, and `lm`'s coefficient where `lm` is right. The estimate
regresses y's out-of-fold residuals, given the other terms, on those of x.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from .._additive.basis import Basis
from .._base.arrays import Array
from .._design import Design, Response, Term
from .._null.noise import Units
from .._null.noise.carried import Carriers
from .._null.noise.carrying import effective_count
from .._null.study import GivenOthers, Study

MOST_LEVERAGE = 0.9


class Residuals(NamedTuple):
    held_out: Array
    in_sample: Array


def slope(study: Study, term: Term) -> tuple[float, float]:
    """The estimate and its standard error. A factor of three or more levels has none."""
    if len(term.levels) > 2:
        return np.nan, np.nan
    design, x = study.design, term.standardised
    null, key = study.null((term,), "not at all"), study.key.child("slope", term.position)
    response = design.response
    basis = study.problem(null, study.comparisons[0].response, key).basis
    of_x = _unexplained(study.given_others((term,)), x, basis, study.units)
    prior, root = response.prior, np.sqrt(response.row_weights)
    u, first = of_x.held_out, 0.0
    weighted = u * response.row_weights
    if response.family.has_least_squares_slopes(response.offset):
        # A first estimate is taken out. Else y's fit would have to repeat x's, and its error would
        # bias the slope in proportion to the slope itself.
        y = response.y - response.offset
        left = y - study.units.held_out(basis.fit(Response.gaussian(y, prior)))
        first = weighted @ left / (weighted @ u)
        response = Response.gaussian(y - first * x, prior)
    fit = study.fit_null(null, response, key)
    held_out, in_sample = (response.y - response.family.mean(e) for e in (fit.held_out, fit.fitted))
    change = weighted @ held_out / (weighted @ u)
    of_y = Residuals(held_out - change * u, in_sample - change * of_x.in_sample)
    of_x, of_y = (Residuals(*(root * each for each in own)) for own in (of_x, of_y))
    error = _error(study.units, of_x, of_y) * _by_design(study, of_x.held_out, of_y.held_out)
    return (first + change) / term.scale, error / term.scale


def _by_design(study: Study, u: Array, residuals: Array) -> float:
    """What strata, or dependence between blocks of time, do to a sandwich."""
    units = study.units
    carriers = Carriers.of(Response.gaussian(residuals), units, residuals, residuals)
    totals = units.within_strata(units.totals(carriers.back(u[None]) * carriers.noise(residuals)))
    plain = np.linalg.norm(units.totals(u * residuals))
    return float(np.linalg.norm(totals) / plain) if plain else 1.0


def n_carrying(study: Study, term: Term) -> float:
    given = study.given_others((term,))
    return effective_count(study.units.totals((given.inputs - given.held_out)[0] ** 2))


def _unexplained(given: GivenOthers, x: Array, basis: Basis, units: Units) -> Residuals:
    """The tests' fit is of x with its far values drawn in. A GAM fits what that leaves of x."""
    (clipped,), (fitted,), (held_out,) = given.inputs, given.fitted, given.held_out
    share = x @ clipped / (clipped @ clipped)
    gam = basis.fit(Response.gaussian(x - share * clipped))
    far = units.held_out(gam)
    return Residuals(x - share * held_out - far, x - share * fitted - gam.eta)


def _error(units: Units, of_x: Residuals, of_y: Residuals) -> float:
    """A sandwich that is HC3, the jackknife, where the fits are linear models.

    A unit has leverage on the slope, and also on the fits of x and y, through which it enters the
    other units' residuals. Of the latter only what the two fits share counts, so the lesser is
    taken. An in-sample residual is 1 - leverage times the held-out one, which measures it.
    """
    information = units.totals(of_x.held_out**2)
    scores = units.totals(of_x.held_out * of_y.held_out)
    if not scores.any():
        return 0.0
    leverage = np.minimum(information / information.sum(), MOST_LEVERAGE)
    halves = (of_x.in_sample * of_y.held_out, of_x.held_out * of_y.in_sample)
    left = max(units.totals(half) @ scores for half in halves) / (scores @ scores)
    changes = scores / (1 - leverage) / np.clip(left, 1 - MOST_LEVERAGE, 1)
    return np.sqrt(changes @ changes) / information.sum()


def slope_table(design: Design, seed: int, slopes: Array, level: float) -> pd.DataFrame:
    """With intervals from Student's t, whose degrees of freedom count clusters if there are any."""
    df = Units.of(design, seed).degrees_of_freedom(design.inputs.shape[1] + 1)
    estimate, error = slopes.T
    margin = special.stdtrit(df, (1 + level) / 2) * error
    columns = {
        "slope": estimate,
        "se": error,
        "lower": estimate - margin,
        "upper": estimate + margin,
    }
    return pd.DataFrame({"term": [term.name for term in design.terms], **columns})
