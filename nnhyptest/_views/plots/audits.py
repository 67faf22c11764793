"""An audit's reliances, and the model's own curves."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..._audit.findings import Audited
from ..._base.errors import ArgumentError
from ..._base.text import shortened
from ..._design.table.columns import as_dates
from .fonts import plain
from .layout import NETWORK, OTHER, STYLES, add_legend, name_ticks, panels


def plot_reliance(audited: Audited, terms: list[str], alpha: float, ax: Any) -> Figure:
    table = audited.table().assign(verdict=audited.verdicts(alpha))
    table = table[table["term"].isin(terms)].sort_values("reliance", kind="stable")
    figure, (panel,) = panels(1, ax, size=(7, min(1 + 0.28 * len(table), 200)))
    places, are_supported = np.arange(len(table)), table["pvalue_supported"] <= alpha
    colours = np.where(are_supported, NETWORK, "white")
    panel.barh(places, table["reliance"], 0.6, color=colours, edgecolor=NETWORK, linewidth=1)
    names = [shortened(name, 30) for name in table["term"]]
    panel.set_yticks(places, names, **plain(*names))
    beside = panel.secondary_yaxis("right")
    beside.set_yticks(places, table["verdict"])
    beside.spines["right"].set_visible(False)
    for text, pvalue in zip(beside.get_yticklabels(), table["pvalue_missed"], strict=True):
        text.set(
            color=OTHER if pvalue <= alpha else "black",
            weight="bold" if pvalue <= alpha else "normal",
        )
    for axis in (panel, beside):
        axis.tick_params("y", length=0, labelsize="small")
    label = f"Reliance: the typical change in {_what(audited)}"
    panel.set_xlabel(label, **plain(label))
    panel.set(xlim=(0, None), ylim=(-0.6, len(table) - 0.4))
    return figure


def plot_model_curves(audited: Audited, terms: list[str], alpha: float, ax: Any) -> Figure:
    """On one scale, so that a term that the model hardly uses looks flat."""
    if not (curves := [curve for curve in audited.curves if curve.term in terms]):
        raise ArgumentError("Groups and blocks have no curves. Audit single terms too.")
    figure, axes = panels(len(curves), ax)
    verdicts = dict(zip(audited.terms, audited.verdicts(alpha), strict=True))
    heights = np.hstack([curve.values[1:] for curve in curves])
    margin = 0.06 * (np.ptp(heights) or 1)
    for curve, panel in zip(curves, axes, strict=True):
        x, *lines = curve.values
        x = as_dates(x) if curve.is_date else x
        for at, (outcome, y) in enumerate(zip(audited.outcomes, lines, strict=True)):
            style, are_points = STYLES[at % len(STYLES)], bool(curve.levels) or len(x) == 2
            look: Any = {"linestyle": "" if are_points else style.dashes, "color": style.colour}
            name = outcome if audited.outcomes[1:] else None
            panel.plot(
                x, y, marker=style.marker, markersize=2.5 + 3 * are_points, label=name, **look
            )
        if curve.levels:
            name_ticks(panel.xaxis, curve.levels, list(x))
            panel.set_xlim(-0.5, len(x) - 0.5)
        panel.axhline(0, color="0.4", linestyle=":", linewidth=0.8)
        panel.set_ylim(heights.min() - margin, heights.max() + margin)
        panel.set_xlabel(shortened(curve.term, 30), **plain(curve.term))
        panel.set_ylabel("Change in the prediction")
        panel.set_title(verdicts[curve.term], fontsize="medium")
    if audited.outcomes[1:]:
        add_legend(figure, axes, ax is None, "Probability of")
    return figure


def _what(audited: Audited) -> str:
    return "the probabilities" if audited.outcomes[1:] else shortened(audited.outcomes[0], 45)
