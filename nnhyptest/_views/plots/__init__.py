"""Plots. They tell things apart by line and marker as well as by colour, so they print in grey."""

from .effects import plot_terms
from .tests import plot_nulls, plot_overview

__all__ = ["plot_nulls", "plot_overview", "plot_terms"]
