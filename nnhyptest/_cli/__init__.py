"""The command line, with its file readers and its report."""

import gc

from .commands import main
from .loading import tune_process

__all__ = ["main", "program"]


def program() -> None:
    """`main`, as the whole of a process."""
    tune_process()
    try:
        main()
    finally:
        gc.freeze()  # so that Python does not search all its modules for garbage as it ends
