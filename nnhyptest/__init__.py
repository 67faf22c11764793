"""P-values from neural networks: does a predictor matter, is it nonlinear, does it interact?"""

import concurrent.futures.thread  # noqa: F401  (it cannot load once the main thread has ended)
from importlib import import_module
from typing import TYPE_CHECKING

from ._base.errors import NNHypTestError, NNHypTestWarning
from ._version import __version__

if TYPE_CHECKING:
    from ._api.audit import Audit, audit
    from ._api.datasets import airquality
    from ._api.fit import Fit, fit, load
    from ._api.result import Result
    from ._api.screen import Screen, screen
    from ._api.simulation import simulate
    from ._engines.specification import MLP, NAM, TorchNetwork
    from ._views.summary import Summary

__all__ = [
    "MLP",
    "NAM",
    "Audit",
    "Fit",
    "NNHypTestError",
    "NNHypTestWarning",
    "Result",
    "Screen",
    "Summary",
    "TorchNetwork",
    "__version__",
    "airquality",
    "audit",
    "fit",
    "load",
    "screen",
    "simulate",
]

# These load on first use, so that the command line can print its help at once.
_HOMES = {
    "Audit": "._api.audit",
    "Fit": "._api.fit",
    "MLP": "._engines.specification",
    "NAM": "._engines.specification",
    "Result": "._api.result",
    "Screen": "._api.screen",
    "Summary": "._views.summary",
    "TorchNetwork": "._engines.specification",
    "airquality": "._api.datasets",
    "audit": "._api.audit",
    "fit": "._api.fit",
    "load": "._api.fit",
    "screen": "._api.screen",
    "simulate": "._api.simulation",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
