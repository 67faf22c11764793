"""Which candidates are too rare, too common or too often missing to be tested."""

import numbers
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .._base.errors import ArgumentError
from .._base.wording import Argument
from .reasons import Reason
from .sources import Block

SLACK = 1e-7  # frequencies are worked out in single precision


@dataclass(frozen=True)
class Filters:
    min_maf: float = 0.0
    max_maf: float = 0.5
    max_missing: float = 1.0

    @classmethod
    def checked(cls, **given: object) -> "Filters":
        found = {}
        for name, value in given.items():
            most = 1 if name == "max_missing" else 0.5
            if not isinstance(value, numbers.Real) or not 0 <= float(value) <= most:
                raise ArgumentError(
                    Argument(name), f"must be a share from 0 to {most}, not {value!r}."
                )
            found[name] = float(value)
        if found["min_maf"] > found["max_maf"]:
            raise ArgumentError(Argument("min_maf"), "is above the largest frequency that is kept.")
        return cls(**found)

    @property
    def needs_frequencies(self) -> bool:
        return self.min_maf > 0 or self.max_maf < 0.5

    def reasons(self, frequencies: Array, missing: Array) -> Array:
        """A candidate without a frequency passes those filters."""
        minor = np.minimum(frequencies, 1 - frequencies)
        faults = {
            Reason.INCOMPLETE: missing > self.max_missing + SLACK,
            Reason.RARE: minor < self.min_maf - SLACK,
            Reason.COMMON: minor > self.max_maf + SLACK,
        }
        return np.select(list(faults.values()), list(faults))


def frequencies_of(block: Block) -> Array:
    """In a table, values from 0 to 2 are taken as an allele's counts or dosages."""
    if block.frequencies is not None:
        return block.frequencies
    values = block.values
    low, high = (f.reduce(values, axis=1) for f in (np.fmin, np.fmax))
    counts = np.maximum((~np.isnan(values)).sum(axis=1), 1)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.where((low >= 0) & (high <= 2), np.nansum(values, axis=1) / counts / 2, np.nan)
