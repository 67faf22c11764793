"""P-values from neural networks: does a predictor matter, is it nonlinear, does it interact?"""

from ._api.datasets import airquality
from ._api.fit import Fit, fit, load
from ._api.result import Result
from ._api.screen import Screen, screen
from ._api.simulation import simulate
from ._base.errors import NNHypTestError, NNHypTestWarning
from ._engines.specification import MLP, NAM, TorchNetwork
from ._version import __version__
from ._views.summary import Summary

__all__ = [
    "MLP",
    "NAM",
    "Fit",
    "NNHypTestError",
    "NNHypTestWarning",
    "Result",
    "Screen",
    "Summary",
    "TorchNetwork",
    "__version__",
    "airquality",
    "fit",
    "load",
    "screen",
    "simulate",
]
