"""All that a term's panel shows, ready to be drawn."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.bases import ranks
from .._design import Term
from .aliased import without_aliased_heights
from .analysis import Analysis
from .axes import Axis
from .bands import Curve, View, curve_table
from .groups import Groups
from .network_curves import network_curve

LEVEL = 0.95
WIDEST = 4  # times a band's median width; among the outermost rows it is drawn no further
MOST_BINS, ROWS_IN_A_BIN = 20, 25


@dataclass(frozen=True)
class Points:
    label: str
    x: Array
    y: Array
    groups: Array
    are_rows: bool = True


@dataclass(frozen=True)
class TermPanel:
    term: Term
    groups: Groups
    table: pd.DataFrame  # as `Fit.curve` has it, but on the link scale, with levels as positions
    points: Points | None
    lines: dict[str, Array]  # of other models, each (2, points); with none, it was not fitted
    view: View
    by: str = ""
    outcome: str = ""
    axis: Axis | None = None
    title: str = ""


def effect_panel(
    analysis: Analysis, term: Term, by: Term | None, residuals: bool | None, view: View, gam: bool
) -> TermPanel:
    groups, is_linear = Groups.of(analysis.design, by), analysis.design.family.is_least_squares
    curve = analysis.curves([term.position], by)[term.position]
    points, lines = None, {}
    if residuals or (residuals is None and is_linear and not by):
        points = _partial_residuals(curve, term, groups, is_linear)
    if gam and not by:
        lines["GAM"] = own = analysis.gam_curves[term.position].copy()
        own[1] -= np.interp(term.values, *own).mean() if own.size else 0
    if _has_own_network(analysis) and not by:
        x, first = np.unique(term.values, return_index=True)
        lines["Your network"] = np.array([x, network_curve(analysis, term)[1][first]])
    table = curve_table(curve, term, groups, None, replace(view, exponentiate=False), LEVEL, True)
    table = _trimmed(without_aliased_heights(table, analysis.design, term), term)
    if analysis.design.aliased_levels(term) or table["estimate"].isna().all():
        points, lines = None, {}
    if view.reference is not None:
        for own in (own for own in lines.values() if own.size):
            own[1] -= np.interp(view.reference, *own)
        origins = curve.points([np.array([view.reference])] * len(groups.labels), View())[0]
        points = points and replace(points, y=points.y - origins[points.groups.astype(int)])
    return TermPanel(term, groups, table, points, lines, view, by.name if by else "")


def _trimmed(table: pd.DataFrame, term: Term) -> pd.DataFrame:
    """The axis holds the whole band, so a few far rows would flatten the rest of it."""
    widths = table["upper"] - table["lower"]
    are_outer = ~table["value"].between(*np.quantile(term.values, [0.02, 0.98]))
    return table[~(term.can_curve & are_outer & (widths > WIDEST * widths.median()))]


def derivative_panel(
    analysis: Analysis, term: Term, by: Term | None, residuals: bool | None
) -> TermPanel:
    """A term with nothing between its values has their contrasts with the first."""
    groups, points = Groups.of(analysis.design, by), None
    if term.can_curve:
        curve = analysis.curves([term.position], by)[term.position]
        table = curve_table(curve, term, groups, None, View(derivative=True), LEVEL, True)
    else:
        table = analysis.effect_table([term.position], by, LEVEL, False)
        values = np.unique(term.values)
        table[["estimate", "lower", "upper"]] *= values[1] - values[0]
        table = table.assign(value=np.repeat(values[1:], len(groups.labels)))
        table = table.dropna(subset="estimate")
    if residuals or (residuals is None and _has_own_network(analysis)):
        d = network_curve(analysis, term)[0]
        points = Points("The network's, by row", term.values, d, groups.of_rows)
    name = by.name if by else ""
    return TermPanel(term, groups, _trimmed(table, term), points, {}, View(derivative=True), name)


def _has_own_network(analysis: Analysis) -> bool:
    """A user's torch module is not saved."""
    return analysis.network is not None and analysis.fitted_network.network is not None


def _partial_residuals(curve: Curve, term: Term, groups: Groups, is_linear: bool) -> Points:
    """Of events or counts, single ones lie far off the curve, so they are averaged in bins."""
    own = curve.coefficients.reshape(len(groups.labels), -1)[groups.of_rows]
    residuals, weights = curve.working
    y = (curve.basis(term.values) * own).sum(axis=1) + residuals
    if is_linear:
        return Points("Partial residuals", term.values, y, groups.of_rows)
    count = int(np.clip(len(y) // (ROWS_IN_A_BIN * len(groups.labels)), 3, MOST_BINS))
    bins = np.unique(term.values, return_inverse=True)[1]
    if term.can_curve and term.n_distinct > count:
        bins = (count * (ranks(term.values) - 0.5) / len(y)).astype(int)
    cells = np.unique(bins * len(groups.labels) + groups.of_rows, return_inverse=True)[1]
    x, y, group = (
        np.bincount(cells, weights * values) / np.bincount(cells, weights)
        for values in (term.values, y, groups.of_rows)
    )
    return Points("Partial residuals, in bins", x, y, group.round(), are_rows=False)
