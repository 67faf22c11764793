"""Each term's slope, ``E[Cov(x, y | others)] / E[Var(x | others)]``, on the response scale.

It is a weighted average derivative, and `lm`'s coefficient where `lm` is right. The estimate
regresses y's out-of-fold residuals, given the other terms, on those of x.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from ._arrays import Array
from ._design import Design, Term
from ._null_model import Null, fit_null, given_others
from ._study import Study, Target

MOST_LEVERAGE = 0.9


class Residuals(NamedTuple):
    held_out: Array
    in_sample: Array


def slope(study: Study, term: Term) -> tuple[float, float]:
    """The estimate and its standard error. A factor of three or more levels has none."""
    if len(term.levels) > 2:
        return np.nan, np.nan
    design, x = study.design, term.standardised
    null, key = Null.of(study, (term,), "not at all"), study.key.child("slope", term.position)
    columns = study.basis.columns(null.effects)
    of_x = _unexplained(study, term, columns)
    u = of_x.held_out

    # A logistic fit that nearly separates the rows has held-out residuals that are far too small.
    if design.family.is_gaussian or (design.family.name == "binomial" and not design.offset.any()):
        # A first estimate is taken out. Else y's fit would have to repeat x's, and its error would
        # bias the slope in proportion to the slope itself.
        y = design.y - design.offset
        rough = study.fit_additive(columns, Target.gaussian(y)).held_out(design.dataset.clusters)
        first = u @ (y - rough) / (u @ u)
        target = Target.gaussian(y - first * x)
    else:
        first, target = 0.0, Target(design.y, design.family, design.offset)
    blend = fit_null(study, null, target, key)
    held_out, in_sample = (target.y - target.family.mean(e) for e in (blend.held_out, blend.fitted))
    change = u @ held_out / (u @ u)
    of_y = Residuals(held_out - change * u, in_sample - change * of_x.in_sample)
    return (first + change) / term.scale, _error(study.units, of_x, of_y) / term.scale


def _unexplained(study: Study, term: Term, columns: Array) -> Residuals:
    """The tests' fit is of x with its far values drawn in. A GAM fits what that leaves of x."""
    (tamed,), (fitted,), (held_out,), _ = given_others(study, (term,))
    x = term.standardised
    share = x @ tamed / (tamed @ tamed)
    gam = study.fit_additive(columns, Target.gaussian(x - share * tamed))
    far = gam.held_out(study.design.dataset.clusters)
    return Residuals(x - share * held_out - far, x - share * fitted - gam.eta)


def _error(units: Array, of_x: Residuals, of_y: Residuals) -> float:
    """A sandwich that is HC3, the jackknife, where the fits are linear models.

    A unit has leverage on the slope, and also on the fits of x and y, through which it enters the
    other units' residuals. Of the latter only what the two fits share counts, so the lesser is
    taken. An in-sample residual is 1 - leverage times the held-out one, which measures it.
    """
    information = np.bincount(units, of_x.held_out**2)
    scores = np.bincount(units, of_x.held_out * of_y.held_out)
    if not scores.any():
        return 0.0
    leverage = np.minimum(information / information.sum(), MOST_LEVERAGE)
    halves = (of_x.in_sample * of_y.held_out, of_x.held_out * of_y.in_sample)
    left = max(np.bincount(units, half) @ scores for half in halves) / (scores @ scores)
    changes = scores / (1 - leverage) / np.clip(left, 1 - MOST_LEVERAGE, 1)
    return np.sqrt(changes @ changes) / information.sum()


def slope_table(design: Design, slopes: Array, level: float) -> pd.DataFrame:
    """With intervals from Student's t, whose degrees of freedom count clusters if there are any."""
    clusters = design.dataset.clusters
    df = max(1, design.n_rows - design.inputs.shape[1] - 1 if clusters is None else clusters.max())
    estimate, error = slopes.T
    margin = special.stdtrit(df, (1 + level) / 2) * error
    columns = {
        "slope": estimate,
        "se": error,
        "lower": estimate - margin,
        "upper": estimate + margin,
    }
    return pd.DataFrame({"term": [term.name for term in design.terms], **columns})
