"""The package's errors and warnings."""

import numbers
import sys
import warnings
from collections.abc import Collection
from pathlib import Path
from types import FrameType


class NNHypTestError(Exception):
    """The base of every error that nnhyptest raises. Its message gives the cause and a remedy."""


class NNHypTestWarning(UserWarning):
    """The base of every warning that nnhyptest gives."""


class FormulaError(NNHypTestError, ValueError):
    """The formula cannot be read, or asks for something that is not offered."""


class DataError(NNHypTestError, ValueError):
    """The data cannot be analysed as it stands."""


class ArgumentError(NNHypTestError, ValueError):
    """An argument has a value that it cannot take."""


class BackendError(NNHypTestError, RuntimeError):
    """R, mgcv, a GPU or a worker is missing, or has failed."""


class StorageError(NNHypTestError):
    """A saved result or a checkpoint cannot be written or read."""


def warn(message: str) -> None:
    """Give a warning that points at the user's own line."""
    package = str(Path(__file__).parents[1])
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, NNHypTestWarning, stacklevel=level)


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        offered = ", ".join(map(repr, choices))
        raise ArgumentError(f"{name} must be one of {offered}, not {value!r}.")


def check_count(name: str, value: object, most: int, least: int = 1) -> int:
    whole = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not whole or not least <= value <= most or value % 1:  # type: ignore[operator]
        raise ArgumentError(
            f"{name} must be a whole number from {least} to {most:,}, not {value!r}."
        )
    return int(value)  # type: ignore[call-overload]


def check_probability(name: str, value: object) -> None:
    if not isinstance(value, numbers.Real) or not 0 < float(value) < 1:
        raise ArgumentError(f"{name} must be a number between 0 and 1, not {value!r}.")
