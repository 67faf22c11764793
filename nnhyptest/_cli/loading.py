"""R and Python's libraries each take seconds to load, so they load side by side."""

import threading
from contextlib import suppress
from importlib import import_module
from typing import Any

from .._additive import load_r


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
