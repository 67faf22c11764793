"""A screen's Manhattan and QQ plots. Of points that would hide each other, only one is drawn."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from ..._base.arrays import Array
from ..._base.text import shortened
from ..._screening.findings import Screened
from .fonts import plain
from .layout import NETWORK, OTHER, panels

CELLS = (1_200, 300)  # across and up; finer than a marker
MANY = 2_000  # points, which are then small, and pixels in a PDF
LIGHT = "#7fa6cf"
MOST_NAMES, MOST_TRIED, ONE_PEAK = 8, 40, 0.01  # of the axis
ROOM = (1.2, 1.4)  # about a name, since the layout is not yet final
Y_LABEL = r"$-\log_{10}\,p$"


def plot_manhattan(screened: Screened, alpha: float, ax: Any) -> Figure:
    figure, axes = panels(len(screened.hypotheses), ax, across=1, size=(9.5, 2.9))
    x, groups, ticks = _places(screened.labels)
    for hypothesis, panel in zip(screened.hypotheses, axes, strict=True):
        y = -np.log10(screened.pvalues(hypothesis))
        tested = np.flatnonzero(~np.isnan(y))
        shown, bound = tested[_apart(x[tested], y[tested])], -np.log10(alpha / max(len(tested), 1))
        for parity, colour in enumerate((NETWORK, LIGHT)):
            own = shown[groups[shown] % 2 == parity]
            _dots(panel, x[own], y[own], colour, len(tested))
        if len(tested) > MANY:
            panel.plot(*np.c_[x, y][shown[y[shown] > bound]].T, ".", color=NETWORK, markersize=7)
        label = f"Bonferroni at {alpha:g}"
        panel.axhline(bound, color=OTHER, linestyle="--", linewidth=1, label=label)
        panel.margins(x=0.01)
        panel.set_ylim(0, 1.15 * np.max(y[tested], initial=bound))
        panel.autoscale_view()
        _name_peaks(panel, screened.labels, x, y, bound)
        panel.set(ylabel=Y_LABEL, xlabel="Chromosome" if ticks else "Candidate")
        panel.set_title(hypothesis.capitalize(), fontsize="medium", loc="left")
        panel.legend(loc="lower right", bbox_to_anchor=(1, 0.97), frameon=False, fontsize="small")
        if ticks:
            panel.set_xticks(list(ticks.values()), list(ticks), fontsize="small", **plain(*ticks))
    return figure


def plot_qq(screened: Screened, alpha: float, ax: Any) -> Figure:
    figure, axes = panels(len(screened.hypotheses), ax, size=(3.7, 3.5))
    for hypothesis, panel in zip(screened.hypotheses, axes, strict=True):
        pvalues = screened.pvalues(hypothesis)
        y = -np.log10(np.sort(pvalues[~np.isnan(pvalues)]))
        title, count = hypothesis.capitalize(), len(y)
        if count:
            x = -np.log10((np.arange(count) + 0.5) / count)
            ranks = np.unique(np.geomspace(1, count, 200).round())
            limits = special.betaincinv(ranks, count + 1 - ranks, [[alpha / 2], [1 - alpha / 2]])
            places, (high, low) = -np.log10((ranks - 0.5) / count), -np.log10(limits)
            label = f"{100 * (1 - alpha):g}% band, if independent"
            panel.fill_between(places, low, high, color="0.87", linewidth=0, label=label)
            panel.plot([0, x[0]], [0, x[0]], color=OTHER, linewidth=1)
            shown = _apart(x, y)
            _dots(panel, x[shown], y[shown], NETWORK, count)
            panel.legend(loc="upper left", frameon=False, fontsize="small")
            title += f", inflation {screened.inflation[hypothesis]:.2f}"
        panel.set(xlabel=f"Expected {Y_LABEL}", ylabel=f"Observed {Y_LABEL}")
        panel.set_title(title, fontsize="medium")
    return figure


def _dots(panel: Axes, x: Array, y: Array, colour: str, count: int) -> None:
    size = 2.5 if count > MANY else 4
    panel.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0, rasterized=count > MANY)


def _apart(x: Array, y: Array) -> Array:
    """The positions of one point in each cell of a grid."""
    if not len(x):
        return np.empty(0, int)
    pairs = zip((x, y), CELLS, strict=True)
    across, up = (((v - v.min()) * count / (np.ptp(v) or 1)).astype(int) for v, count in pairs)
    return np.flatnonzero(~pd.Index(across * (CELLS[1] + 1) + up).duplicated())


def _places(labels: pd.DataFrame) -> tuple[Array, Array, dict[str, float]]:
    """Each candidate's place and group, and the middles of the chromosomes that have room."""
    order = np.arange(len(labels), dtype=float)
    if "chromosome" not in labels:
        return order + 1, np.zeros(len(labels), int), {}
    groups, names = pd.factorize(labels["chromosome"])
    positions = labels["position"] if labels["position"].any() else pd.Series(order)  # 0 is unknown
    by_group = positions.groupby(groups)
    first, lengths = by_group.min().to_numpy(), (by_group.max() - by_group.min()).to_numpy()
    widths = lengths + 0.004 * lengths.sum() + 1
    starts = np.cumsum(widths) - widths
    ticks, last = {}, -np.inf
    for name, middle in zip(names, starts + lengths / 2, strict=True):
        if middle - last > 0.011 * max(2, len(name)) * widths.sum():
            ticks[shortened(name, 12)], last = middle, middle
    return positions.to_numpy() + (starts - first)[groups], groups, ticks


def _name_peaks(panel: Axes, labels: pd.DataFrame, x: Array, y: Array, bound: float) -> None:
    """Along chromosomes, neighbours are one finding. No two names touch."""
    y, shares, taken = np.nan_to_num(y), x / max(x.max(), 1), list[Any]()
    for _ in range(MOST_TRIED):
        if y[at := int(y.argmax())] < bound or len(taken) == MOST_NAMES:
            break
        name = shortened(labels["term"].iloc[at], 16)
        side = "left" if shares[at] < 0.05 else "right" if shares[at] > 0.95 else "center"
        style: Any = {"ha": side, "fontsize": "x-small", **plain(name)}
        text = panel.annotate(name, (x[at], y[at]), (0, 5), textcoords="offset points", **style)
        box = text.get_window_extent().expanded(*ROOM)
        if box.count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)
        y = np.where((abs(shares - shares[at]) < ONE_PEAK) & ("chromosome" in labels), 0, y)
        y[at] = 0
