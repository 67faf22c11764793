"""R and Python's libraries each take seconds to load, so they load side by side."""

import gc
import os
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from .._additive import load_r

# Each copy of BLAS would start threads that we never use. R would collect its garbage many times
# on the way to mgcv's size, and compile functions that it calls once. rpy2 starts it three times.
DEFAULTS = {
    "OPENBLAS_NUM_THREADS": "1",
    "R_NSIZE": "2000k",
    "R_VSIZE": "64M",
    "R_ENABLE_JIT": "0",
    "R_DEFAULT_PACKAGES": "utils,stats",
}


def tune_process() -> None:
    """For a process that runs one command, and nothing else."""
    for name, value in DEFAULTS.items():
        os.environ.setdefault(name, value)
    gc.set_threshold(100_000)  # imports make many objects, and little garbage


def analyses(gam: str) -> Any:
    """The module that does the commands' work."""
    if gam != "statsmodels":
        (thread := threading.Thread(target=_load_python, daemon=True)).start()
        load_r()  # on this thread, to which R then belongs
        thread.join()
    return import_module(".analyses", __package__)


def _load_python() -> None:
    with suppress(Exception):  # the main thread will meet it again, and tell of it
        import_module(".analyses", __package__)
        from numba.core.registry import cpu_target

        cpu_target.target_context.refresh()
