"""A pair's joint effect, in colour and contours, and blank where there are no rows."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._base.seeds import Key
from ..._design import Response
from ..._estimates.surfaces import Surface
from .fonts import plain
from .layout import fitted_label, name_levels, on_link_scale, panels

MOST_POINTS = 2_000


def plot_surfaces(response: Response, surfaces: dict[str, list[Surface]], ax: Any) -> Figure:
    """`surfaces` are keyed by the outcome, if there are several."""
    shown = [(outcome, surface) for outcome, own in surfaces.items() for surface in own]
    figure, axes = panels(len(shown), ax, size=(4.6, 3.4))
    for (outcome, surface), panel in zip(shown, axes, strict=True):
        label = fitted_label(f"Effect on {on_link_scale(response, outcome)}")
        bar = figure.colorbar(_draw(panel, surface), ax=panel)
        bar.set_label(label, **plain(label))
        for axis, term in zip((panel.xaxis, panel.yaxis), surface.pair, strict=True):
            axis.set_label_text(fitted_label(term.name), **plain(term.name))
            name_levels(axis, term)
    return figure


def _draw(ax: Axes, surface: Surface) -> Any:
    heights = np.ma.masked_invalid(surface.heights)
    mesh = ax.pcolormesh(
        *surface.grids, heights, cmap="viridis", shading="nearest", rasterized=True
    )
    if all(term.can_curve for term in surface.pair) and np.ptp(heights):
        lines = ax.contour(*surface.grids, heights, 7, colors="white", linewidths=0.8)
        ax.clabel(lines, fontsize="x-small", fmt="%g")
    if any(term.can_curve for term in surface.pair):
        rng = Key(0).generator()
        shown = rng.permutation(len(surface.pair[0].values))[:MOST_POINTS]
        x, y = (
            term.values[shown]
            + (not term.can_curve) * np.diff(grid)[0] * rng.uniform(-0.2, 0.2, len(shown))
            for term, grid in zip(surface.pair, surface.grids, strict=True)
        )
        ax.scatter(x, y, 3, "black", alpha=0.5, linewidths=0, rasterized=True)
    return mesh
