"""Grids of panels, and labels that stay text."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..._base.errors import ArgumentError
from ..._base.text import counted, display_width, shortened, wrapped

NETWORK, OTHER = "#003f7f", "#e07b00"  # far apart in lightness
PANEL = (3.2, 2.6)  # inches
MOST_PANELS = 120


def panels(
    count: int, ax: Any, *, across: int | None = None, size: tuple[float, float] = PANEL
) -> tuple[Figure, list[Axes]]:
    """The user's axes, or else a new grid."""
    if ax is not None:
        axes = list(np.ravel(np.array(ax, object)))
        if len(axes) < count or not all(isinstance(one, Axes) for one in axes):
            raise ArgumentError(
                f"This plot has {counted(count, 'panel')}, so ax must hold that many matplotlib "
                "axes. terms= chooses fewer."
            )
        return axes[0].figure.figure, axes[:count]
    if count > MOST_PANELS:
        raise ArgumentError(
            f"This plot has {count:,} panels, and the limit is {MOST_PANELS}. Choose with terms=."
        )
    from matplotlib import pyplot

    across = across or (count if count <= 3 else 2 if count == 4 else 3 if count <= 9 else 5)
    down = math.ceil(count / across)
    inches = (max(4.6, size[0] * across), size[1] * down + 0.4)
    figure = pyplot.figure(figsize=inches, layout="constrained")
    axes = [figure.add_subplot(down, across, k + 1) for k in range(count)]
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
    return figure, axes


def fitted_label(text: str, width: int = 34, lines: int = 2) -> str:
    letters = (width - 4) * lines * len(text) // max(1, display_width(text))
    return "\n".join(wrapped(shortened(text, letters), width))


def add_legend(figure: Figure, axes: list[Axes], is_own_figure: bool) -> None:
    """What is a line in one panel and markers in another shows as both."""
    entries: dict[str, dict[object, Any]] = {}
    for ax in axes:
        for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
            style = handle.get_linestyle() if isinstance(handle, Line2D) else None
            entries.setdefault(label, {})[style] = handle
    items: Any = [tuple(handles.values()) for handles in entries.values()], list(entries)
    if is_own_figure:
        figure.legend(*items, loc="outside upper center", ncols=4, frameon=False, fontsize="small")
    else:
        axes[0].legend(*items, fontsize="small")
