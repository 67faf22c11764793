"""A term's effect and derivative in the fitted network, on the link scale, for plots."""

from dataclasses import replace

import numpy as np

from .._base.arrays import Array
from .._base.columns import Columns
from .._design import Term
from .._hypotheses.curves import Axis
from .._hypotheses.derivatives import at_level
from .analysis import Analysis


def network_curve(analysis: Analysis, term: Term) -> tuple[Array, Array]:
    """At each row: the derivative, or a level's contrast; and the accumulated local effect."""
    if term.can_curve:
        rows = analysis.design.rows()
        gradient = analysis.fitted_network.link(analysis.engines, rows, gradient=True)[1]
        d = (gradient[:, list(term.columns)] * term.tangent).sum(axis=1)
        effect = Axis(term.values, term.values, np.ones(len(d))).integral(d[None])[0]
    else:
        d, effect = _contrasts(analysis, term)
    return d, effect - effect.mean()


def _contrasts(analysis: Analysis, term: Term) -> tuple[Array, Array]:
    """Against the first level: each row's own contrast at its own level, and that level's mean."""
    design, rows = analysis.design, analysis.design.rows()
    own, mean, first = np.zeros(design.n_rows), np.zeros(design.n_rows), None
    for level in np.unique(term.values):
        moved = replace(rows, inputs=Columns.of(at_level(design, rows.inputs.dense, term, level)))
        eta, here = analysis.fitted_network.link(analysis.engines, moved)[0], term.values == level
        first = eta if first is None else first
        own[here], mean[here] = (eta - first)[here], (eta - first).mean()
    return own, mean
