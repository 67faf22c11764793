"""Who is at risk at each event, with Efron's treatment of ties. A sum is one pass of the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..._base.arrays import Array


@dataclass(frozen=True)
class RiskSets:
    """The distinct times of events are numbered by stratum, and in order within each.

    A row is at risk at those from `first` up to, but not at, `last`.
    """

    start: Array | None
    stop: Array
    strata: Array
    first: Array
    last: Array
    events: Array  # their rows, in the order of their times

    @classmethod
    def of(cls, start: Array | None, stop: Array, is_event: Array, strata: Array) -> "RiskSets":
        times = _without_rounding(stop if start is None else np.concatenate([stop, start]))
        places = np.tile(strata, len(times) // len(stop)) * (times.max() + 2) + times + 1
        ends, begins = places[: len(stop)], places[len(stop) :]
        if start is None:
            begins = strata * (times.max() + 2)
        moments, events = np.unique(ends[is_event]), np.flatnonzero(is_event)
        first, last = (np.searchsorted(moments, own, "right") for own in (begins, ends))
        return cls(
            start, stop, strata, first, last, events[np.argsort(last[events], kind="stable")]
        )

    @property
    def is_one_cohort(self) -> bool:
        return self.start is None and not self.strata.any()

    @cached_property
    def moments(self) -> Array:
        """The number of each event's time."""
        return self.last[self.events] - 1

    @cached_property
    def _n_tied(self) -> Array:
        return np.bincount(self.moments)

    @cached_property
    def _gone(self) -> Array:
        """The share of the rows tied with each event that Efron takes to have left before it."""
        before = np.arange(len(self.events)) - np.searchsorted(self.moments, self.moments)
        return before / self._n_tied[self.moments]

    def _adding(self, places: Array, signs: Array | float = 1.0) -> Any:
        items = np.arange(len(places))
        shape = (len(self._n_tied) + 1, len(places))
        return sparse.csr_array((signs * np.ones(len(places)), (places, items)), shape)

    @cached_property
    def _changes(self) -> Any:
        return self._adding(self.last) - self._adding(self.first)

    @cached_property
    def _ties(self) -> Any:
        return self._adding(self.moments)

    def tied_means(self, values: Array) -> Array:
        """Of one value for each event."""
        return (np.bincount(self.moments, values) / self._n_tied)[self.moments]

    def sums(self, values: Array) -> Array:
        """From ``(rows, columns)`` to ``(events, columns)``: over the rows at risk."""
        at_risk = np.cumsum((self._changes @ values)[::-1], axis=0)[::-1][self.moments + 1]
        return at_risk - self._gone[:, None] * (self._ties @ values[self.events])[self.moments]

    def largest(self, values: Array) -> Array:
        """At each distinct time of an event, among the rows at risk.

        A row's span is covered by two of one length, a power of 2, and these are halved in turn.
        """
        lengths, found = self.last - self.first, np.full(len(self._n_tied), -np.inf)
        for power in reversed(range(int(lengths.max()).bit_length())):
            size = 2**power
            found[size:] = np.maximum(found[size:], found[:-size])
            own = lengths >> power == 1
            for starts in (self.first[own], self.last[own] - size):
                np.maximum.at(found, starts, values[own])
        return found

    def accumulated(self, values: Array) -> Array:
        """The transpose of `sums`: for each row, over the events at which it is at risk."""
        totals = np.zeros((len(self._n_tied) + 1, values.shape[1]))
        np.cumsum((self._ties @ values)[:-1], axis=0, out=totals[1:])
        found = totals[self.last] - totals[self.first]
        found[self.events] -= (self._ties @ (self._gone[:, None] * values))[self.moments]
        return found


def _without_rounding(times: Array) -> Array:
    """Their ranks. As in `coxph`, times that differ only by rounding are tied."""
    distinct, places = np.unique(times, return_inverse=True)
    is_new = np.diff(distinct) > 1e-10 * abs(distinct[1:])
    return np.append(0, is_new.cumsum())[places]
