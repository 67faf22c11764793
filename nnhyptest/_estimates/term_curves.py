"""Each term's effect and derivative in the fitted network, on the link scale, ready to be drawn."""

from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .._design import Term
from .._hypotheses.curves import Axis
from .._hypotheses.derivatives import at_level
from .analysis import Analysis

FEW_VALUES = 12  # up to here, a derivative is averaged at each value and not smoothed


@dataclass(frozen=True)
class TermCurve:
    term: Term
    points: Array  # for each row: its partial residual, or its derivative
    x: Array  # the term's distinct values
    y: Array
    gam: Array | None = None  # (2, points): the GAM's x and y, with no points if it was not fitted


def term_curves(analysis: Analysis, terms: list[Term], kind: str) -> list[TermCurve]:
    design, family = analysis.design, analysis.design.family
    eta, gradient = analysis.fitted_network.link(analysis.engines, design.rows(), gradient=True)
    residuals, curves = family.plotted_residuals(design.response.y, family.mean(eta)), []
    for term in terms:
        if term.can_curve:
            d = (gradient[:, list(term.columns)] * term.tangent).sum(axis=1)
            effect = _axis(term).integral(d[None])[0]
        else:
            d, effect = _contrasts(analysis, term)
        if kind == "effect":
            curves.append(_effect(term, effect, residuals, analysis.gam_curves[term.position]))
        else:
            curves.append(_derivative(term, d))
    return curves


def _axis(term: Term) -> Axis:
    return Axis(term.values, term.values, np.ones(len(term.values)))


def _contrasts(analysis: Analysis, term: Term) -> tuple[Array, Array]:
    """Against the first level: each row's own contrast at its own level, and that level's mean."""
    design, rows = analysis.design, analysis.design.rows()
    own, mean, first = np.zeros(design.n_rows), np.zeros(design.n_rows), None
    for level in np.unique(term.values):
        moved = replace(rows, inputs=at_level(design, rows.inputs, term, level))
        eta, here = analysis.fitted_network.link(analysis.engines, moved)[0], term.values == level
        first = eta if first is None else first
        own[here], mean[here] = (eta - first)[here], (eta - first).mean()
    return own, mean


def _effect(term: Term, effect: Array, residuals: Array, gam: Array) -> TermCurve:
    effect, (x, first) = effect - effect.mean(), np.unique(term.values, return_index=True)
    if gam.size:
        gam = np.array([gam[0], gam[1] - np.interp(term.values, *gam).mean()])
    return TermCurve(term, effect + residuals, x, effect[first], gam)


def _derivative(term: Term, d: Array) -> TermCurve:
    x, first, places = np.unique(term.values, return_index=True, return_inverse=True)
    if term.n_distinct > FEW_VALUES:
        return TermCurve(term, d, x, (d - _axis(term).about_smooth(d[None])[0])[first])
    return TermCurve(term, d, x, np.bincount(places, d) / np.bincount(places))
