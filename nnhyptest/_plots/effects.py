"""Each term's effect and derivative, as the fitted network has them."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import ndimage

from .._analysis import Analysis
from .._arrays import Array
from .._derivatives import at_level
from .._design import Term
from .._seeds import Key
from .._statistics import Axis
from .._text import shortened
from .fonts import plain
from .layout import NETWORK, OTHER, add_legend, fitted_label, panels

MOST_POINTS = 4_000
MOST_TICKS = 12


def plot_terms(analysis: Analysis, terms: list[Term], kind: str, ax: Any) -> Figure:
    design, family = analysis.design, analysis.design.family
    eta, gradient = analysis.predictor.link(analysis.engines, design.rows(), gradient=True)
    mean = family.mean(eta)
    residuals = (design.y - mean) / np.sqrt(np.maximum(family.variance(mean), 1e-3))
    if family.is_count:
        residuals /= np.sqrt(np.maximum(mean, 1))  # working residuals, where the counts allow
    figure, axes = panels(len(terms), ax)
    response = shortened(design.response, 24)
    response = response if family.is_gaussian else f"{family.link_name}({response})"
    for term, panel in zip(terms, axes, strict=True):
        if term.can_bend:
            d = (gradient[:, list(term.columns)] * term.tangent).sum(axis=1)
            effect = Axis(term.values, term.values, np.ones(len(d))).integral(d[None])[0]
        else:
            d, effect = _contrasts(analysis, term)
        if kind == "effect":
            _effect(panel, analysis, term, effect - effect.mean(), residuals)
        else:
            _derivative(panel, term, d)
        what = (
            "Effect on" if kind == "effect" else "Derivative of" if term.can_bend else "Change in"
        )
        panel.set_ylabel(fitted_label(f"{what} {response}", 26), **plain(response))
        panel.set_xlabel(fitted_label(term.name), **plain(term.name))
        _name_levels(panel, term)
    add_legend(figure, axes, ax is None)
    return figure


def _contrasts(analysis: Analysis, term: Term) -> tuple[Array, Array]:
    """Against the first level: each row's own contrast at its own level, and that level's mean."""
    design, rows = analysis.design, analysis.design.rows()
    own, mean, first = np.zeros(design.n_rows), np.zeros(design.n_rows), None
    for level in np.unique(term.values):
        moved = replace(rows, inputs=at_level(design, rows.inputs, term, level))
        eta, here = analysis.predictor.link(analysis.engines, moved)[0], term.values == level
        first = eta if first is None else first
        own[here], mean[here] = (eta - first)[here], (eta - first).mean()
    return own, mean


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
    if term.can_bend:
        ax.plot(x, y, "-" if is_network else "--", linewidth=2.2 if is_network else 1.8, **style)
    else:
        shift = (-0.08 if is_network else 0.08) * np.diff(x).min()
        ax.plot(x + shift, y, "o" if is_network else "D", markersize=5, **style)


def _effect(ax: Axes, analysis: Analysis, term: Term, effect: Array, residuals: Array) -> None:
    _density_scatter(ax, term, effect + residuals, "Partial residuals")
    x, first = np.unique(term.values, return_index=True)
    _curve(ax, term, x, effect[first], "Network")
    x, gam = analysis.gam_curves[term.position]
    if len(x):
        _curve(ax, term, x, gam - np.interp(term.values, x, gam).mean(), "GAM")
    else:
        ax.plot([], [], " ", label="No GAM curve")


def _derivative(ax: Axes, term: Term, d: Array) -> None:
    _density_scatter(ax, term, d, "Rows")
    x, first, places = np.unique(term.values, return_index=True, return_inverse=True)
    smooth = np.bincount(places, d) / np.bincount(places)
    if term.n_distinct > MOST_TICKS:
        axis = Axis(term.values, term.values, np.ones(len(d)))
        smooth = (d - axis.about_smooth(d[None])[0])[first]
    ax.axhline(0, color="0.3", linewidth=0.8, linestyle=":")
    _curve(ax, term, x, smooth, "Their mean")


def _name_levels(ax: Axes, term: Term) -> None:
    if term.levels:
        at = range(0, len(term.levels), -(-len(term.levels) // MOST_TICKS))
        names = [shortened(term.levels[level], 16) for level in at]
        is_crowded = max(map(len, names)) * len(at) > 26
        slanted: dict[str, Any] = {"rotation": 40, "ha": "right"} if is_crowded else {}
        ax.set_xticks(at, names, fontsize="small", **slanted, **plain(*names))
        ax.set_xlim(-0.5, len(term.levels) - 0.5)
    elif not term.can_bend:
        ax.set_xticks(np.unique(term.values))
    else:
        ax.locator_params(axis="x", nbins=5)
