"""The command line, with its file readers and its report."""

from .commands import main

__all__ = ["main"]
