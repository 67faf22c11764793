"""Each term's effect and derivative, as the fitted network has them."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import ndimage

from ..._base.arrays import Array
from ..._base.seeds import Key
from ..._base.text import shortened
from ..._design import Response, Term
from ..._estimates.term_curves import TermCurve
from .fonts import plain
from .layout import NETWORK, OTHER, add_legend, fitted_label, panels

MOST_POINTS = 4_000
MOST_TICKS = 12


def plot_terms(response: Response, curves: list[TermCurve], kind: str, ax: Any) -> Figure:
    figure, axes = panels(len(curves), ax)
    family, name = response.family, shortened(response.name, 24)
    name = name if family.is_least_squares else f"{family.link_name}({name})"
    for curve, panel in zip(curves, axes, strict=True):
        term = curve.term
        (_effect if kind == "effect" else _derivative)(panel, curve)
        what = (
            "Effect on" if kind == "effect" else "Derivative of" if term.can_curve else "Change in"
        )
        panel.set_ylabel(fitted_label(f"{what} {name}", 26), **plain(name))
        panel.set_xlabel(fitted_label(term.name), **plain(term.name))
        _name_levels(panel, term)
    add_legend(figure, axes, ax is None)
    return figure


def _density_scatter(ax: Axes, term: Term, y: Array, label: str) -> None:
    """Darker where the points lie thicker. Tied values are spread a little."""
    x, rng = term.values.astype(float), Key(0).generator()
    if term.n_distinct <= MOST_TICKS:
        x = x + rng.uniform(-0.15, 0.15, len(x)) * np.diff(np.unique(x)).min()
    counts, *edges = np.histogram2d(x, y, bins=40)
    cells = tuple(np.searchsorted(e[1:-1], v) for e, v in zip(edges, (x, y), strict=True))
    density = ndimage.gaussian_filter(counts, 2)[cells]
    shown = rng.permutation(len(x))[:MOST_POINTS]
    shown = shown[np.argsort(density[shown])]
    greys = np.repeat(0.82 - 0.42 * density[shown, None] / density.max(), 3, axis=1)
    size = np.clip(3000 / len(x), 3, 12)
    ax.scatter(x[shown], y[shown], s=size, c=greys, linewidths=0, rasterized=True, label=label)


def _curve(ax: Axes, term: Term, x: Array, y: Array, label: str) -> None:
    is_network = label != "GAM"
    style: dict[str, Any] = {"color": NETWORK if is_network else OTHER, "label": label}
    if term.can_curve:
        ax.plot(x, y, "-" if is_network else "--", linewidth=2.2 if is_network else 1.8, **style)
    else:
        shift = (-0.08 if is_network else 0.08) * np.diff(x).min()
        ax.plot(x + shift, y, "o" if is_network else "D", markersize=5, **style)


def _effect(ax: Axes, curve: TermCurve) -> None:
    _density_scatter(ax, curve.term, curve.points, "Partial residuals")
    _curve(ax, curve.term, curve.x, curve.y, "Network")
    if curve.gam is not None and curve.gam.size:
        _curve(ax, curve.term, curve.gam[0], curve.gam[1], "GAM")
    else:
        ax.plot([], [], " ", label="No GAM curve")


def _derivative(ax: Axes, curve: TermCurve) -> None:
    _density_scatter(ax, curve.term, curve.points, "Rows")
    ax.axhline(0, color="0.3", linewidth=0.8, linestyle=":")
    _curve(ax, curve.term, curve.x, curve.y, "Their mean")


def _name_levels(ax: Axes, term: Term) -> None:
    if term.levels:
        at = range(0, len(term.levels), -(-len(term.levels) // MOST_TICKS))
        names = [shortened(term.levels[level], 16) for level in at]
        is_crowded = max(map(len, names)) * len(at) > 26
        slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if is_crowded else {}
        ax.set_xticks(at, names, fontsize="small", **slanted, **plain(*names))
        ax.set_xlim(-0.5, len(term.levels) - 0.5)
    elif not term.can_curve:
        ax.set_xticks(np.unique(term.values))
    else:
        ax.locator_params(axis="x", nbins=5)
