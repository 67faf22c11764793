"""The effects with their intervals, one under another."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from ..._base.text import shortened
from ..._design import Design, Term
from ..._estimates.groups import Groups
from ..summary import numbers
from ..summary.effects import contrast_in_words
from .fonts import plain
from .layout import add_legend, group_styles, panels

FARTHEST = 100  # from 1, of a ratio's limit; past it there is an arrow


def plot_forest(design: Design, table: pd.DataFrame, by: Term | None, ax: Any) -> Figure:
    """`table` has the column "by", and holds ratios if the family has them."""
    groups, ratio = Groups.of(design, by).labels, design.family.ratio_name
    table = table.assign(outcome=table.get("outcome", ""))
    styles, keys = group_styles(groups, by), ["outcome", "term", "contrast"]
    subjects = table.groupby(keys, sort=False)
    figure, (panel,) = panels(1, ax, size=(7.5, min(0.7 + 0.3 * len(table), 200)))
    y = subjects.ngroup() + 0.8 * ((table["by"].map(groups.index) + 0.5) / len(groups) - 0.5)

    # The axis is linear in these. An estimate with an open interval is itself far out.
    with np.errstate(divide="ignore"):
        link = table[["estimate", "lower", "upper"]].transform(np.log if ratio else np.positive)
    is_closed = np.isfinite(link).all(axis=1)
    held = np.concatenate([link["estimate"][is_closed], link["lower"], link["upper"], [0]])
    if ratio:
        nearest = link["lower"].clip(lower=0).fillna(0) + link["upper"].clip(upper=0).fillna(
            0
        )  # to no effect
        reach = max([np.log(FARTHEST), *abs(link["estimate"][is_closed]), *abs(nearest)])
        held = held[np.isfinite(held)].clip(-reach, reach)
    low, high = np.quantile(held[np.isfinite(held)], [0, 1])
    ends = np.array([low, high]) + np.array([-0.06, 0.06]) * ((high - low) or 1.0)
    to_axis: Any = (lambda values: np.exp(np.clip(values, -300, 300))) if ratio else np.positive
    is_cut = (link < ends[0]) | (link > ends[1])
    shown, ends = to_axis(link.clip(*ends)), to_axis(ends)
    for label, style in zip(groups, styles, strict=True):
        own, look = table["by"] == label, dict[str, Any](color=style.colour, markersize=5)
        panel.hlines(y[own], shown["lower"][own], shown["upper"][own], style.colour, linewidth=1.5)
        panel.plot(to_axis(link["estimate"][own]), y[own], style.marker, label=label, **look)
        for limit, arrow in (("lower", "<"), ("upper", ">")):
            is_open = own & is_cut[limit]
            panel.plot(shown[limit][is_open], y[is_open], arrow, clip_on=False, **look)
    panel.axvline(1 if ratio else 0, color="0.2", linestyle="--", linewidth=0.8)
    if ratio:
        _as_ratios(panel, ends)
    panel.set_xlim(*ends)
    what = ratio.capitalize() or f"Difference in {shortened(design.response.name, 30)}"
    panel.set_xlabel(f"{what}, with its 95% interval", **plain(what))

    names = [_name(design, *row) for row in table[keys].drop_duplicates().to_numpy()]
    panel.set_yticks(range(len(names)), names, **plain(*names))
    panel.set_ylim(len(names) - 0.5, -0.5)
    for row in range(0, len(names), 2):
        panel.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    cells = (numbers.interval(a, b, c, bool(ratio)) for a, b, c in table[link.columns].to_numpy())
    beside = panel.secondary_yaxis("right")
    beside.set_yticks(y, ["{} ({} to {})".format(*c) if c[0] != "NA" else "NA" for c in cells])
    beside.spines["right"].set_visible(False)
    for axis in (panel, beside):
        axis.tick_params("y", length=0, labelsize="small")
    if by:
        add_legend(figure, [panel], ax is None, by.name)
    return figure


def _name(design: Design, outcome: str, term: str, contrast: str) -> str:
    contrast, of = contrast_in_words(design, term, contrast), f" ({shortened(outcome, 20)})"
    mark = "," if contrast.startswith("per ") else ":"
    return f"{shortened(term, 30)}{mark} {shortened(contrast, 40)}{of * bool(outcome)}"


def _as_ratios(panel: Any, ends: Any) -> None:
    panel.set_xscale("log")
    decades = np.ptp(np.log10(ends))
    locator: Any = ticker.LogLocator(subs=(1, 2, 5) if decades < 2.5 else (1,), numticks=8)
    panel.xaxis.set_major_locator(ticker.MaxNLocator(6) if decades < 0.8 else locator)
    panel.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    panel.xaxis.set_minor_locator(ticker.NullLocator())
