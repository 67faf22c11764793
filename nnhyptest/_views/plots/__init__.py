"""Plots. They tell things apart by line and marker as well as by colour, so they print in grey."""

from .audits import plot_model_curves, plot_reliance
from .effects import plot_terms
from .forest import plot_forest
from .means import plot_series
from .screens import plot_manhattan, plot_qq
from .surface import plot_surfaces
from .tests import plot_nulls, plot_overview

__all__ = [
    "plot_forest",
    "plot_manhattan",
    "plot_model_curves",
    "plot_nulls",
    "plot_overview",
    "plot_qq",
    "plot_reliance",
    "plot_series",
    "plot_surfaces",
    "plot_terms",
]
