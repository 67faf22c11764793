"""Which rows are independent, and what follows from that: folds, held-out fits and the sandwich."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._additive.reml import AdditiveFit
from .._base.arrays import Array, indicators, sums
from .._base.seeds import Key
from .._design import Design
from .sandwiches import Crossed, Replicated, Stratified, survey_of

N_FOLDS = 5


class Timeline(NamedTuple):
    order: Array  # of the rows: by series, and in each by time
    series: Array  # of each row


@dataclass(frozen=True)
class Units:
    """The independent units are the clusters, or blocks of time, or else the rows."""

    of_rows: Array  # the number of each row's unit
    are_clusters: bool
    key: Key  # of the folds
    survey: Stratified | Replicated | None = None
    timeline: Timeline | None = None  # if they are blocks of time
    copies: Array | None = None  # numbers that a frequency's copies share, to be held out together
    crossed: Crossed | None = None
    # A survey's weights. Unlike a precision, one multiplies its row's variance twice.
    weights: Array | float = 1.0

    @classmethod
    def of(cls, design: Design, seed: int) -> "Units":
        groups, sampling, timeline = design.groups, design.dataset.sampling, None
        numbers, copies = np.arange(design.n_rows) if groups is None else groups, None
        if design.has_blocks and sampling.times is not None:
            series = design.dataset.clusters
            series = np.zeros(design.n_rows, int) if series is None else series
            timeline = Timeline(np.lexsort([sampling.times, series]), series)
        if "frequency" in sampling.names and groups is None:
            copies = _copies(design)
        crossed = sampling.crossed and Crossed.of(numbers, sampling.crossed.codes)
        key, survey = Key(seed).child("folds"), survey_of(sampling, numbers)
        weights = sampling.prior if survey and not design.weights_are_trials else None
        parts = survey, timeline, copies, crossed, 1.0 if weights is None else weights
        return cls(numbers, groups is not None, key, *parts)

    @property
    def name(self) -> str:
        return "blocks of time" if self.timeline else "clusters" if self.are_clusters else "rows"

    @cached_property
    def count(self) -> int:
        return int(self.of_rows.max()) + 1

    @property
    def df(self) -> int:
        """Of the design."""
        if self.survey:
            return self.survey.df
        return (self.crossed.count if self.crossed else self.count) - 1

    @property
    def are_plain_rows(self) -> bool:
        return not self.are_clusters and not self.survey

    @property
    def can_resample(self) -> bool:
        """Whether a wild bootstrap of them has the scores' variance."""
        return not self.crossed and not isinstance(self.survey, Replicated)

    @cached_property
    def scales(self) -> Array | None:
        """Of each row's part in a score, if the design makes any other than 1."""
        if not self.survey or np.allclose(self.survey.factors, 1):
            return None
        return np.sqrt(self.survey.factors)[self.of_rows]

    @property
    def replication(self) -> float:
        return 1.0 if self.copies is None else len(self.copies) / float(self.copies.max() + 1)

    @property
    def groups(self) -> Array | None:
        return self.of_rows if self.are_clusters else None

    @cached_property
    def folds(self) -> Array:
        return self.split(0)

    def split(self, number: int) -> Array:
        """Each row's fold, in one of any number of random splits."""
        together = self.of_rows if self.copies is None else self.copies
        key = self.key.child(number) if number else self.key
        return key.generator().permutation(together.max() + 1)[together] % N_FOLDS

    def training_weights(self, split: int = 0) -> Array:
        """``(folds, rows)``: 0 in the fold, and a mean of 1."""
        training = (self.split(split) != np.arange(N_FOLDS)[:, None]).astype(np.float32)
        return training / training.mean(axis=1, keepdims=True)

    def held_out(self, fit: AdditiveFit) -> Array:
        """The fit at each row had its unit been left out."""
        return fit.held_out(self.groups if self.copies is None else self.copies)

    def totals(self, values: Array) -> Array:
        """Of each unit, along the last axis."""
        return sums(self._members, values) if self.are_clusters else values

    def contributions(self, parts: Array) -> Array:
        """From the rows' ``(..., scores, rows)`` parts, times any `scales`, to ``(..., scores, any
        number)``, whose products add up to the scores' sandwich."""
        totals = self.totals(parts)
        if self.crossed:
            return np.concatenate([totals, self.crossed.excess(parts)], axis=-1)
        return self.survey.deviations(totals) if self.survey else totals

    def influences(self, parts: Array) -> Array:
        """The `contributions` of parts that lack their scales."""
        return self.contributions(parts if self.scales is None else parts * self.scales)

    def concentration(self, shares: Array) -> Array:
        """One over Satterthwaite's degrees of freedom, of a sandwich in whose mean the units have
        these ``(..., units)`` shares."""
        return self.survey.concentration(shares) if self.survey else (shares**2).sum(axis=-1)

    def most_df(self, information: Array, residual_df: int) -> Array | int:
        """Of scores in which the rows have this ``(..., rows)`` information."""
        return self.crossed.df(information) if self.crossed else residual_df

    @cached_property
    def _members(self) -> Any:
        return indicators(self.of_rows)


def _copies(design: Design) -> Array:
    """Rows with the same inputs that all have one response. A model could learn them by heart,
    which it cannot where their responses differ, as in most cells of a contingency table."""
    inputs = pd.DataFrame(design.inputs.dense)
    patterns = pd.factorize(pd.util.hash_pandas_object(inputs, index=False))[0]
    are_alike = pd.Series(design.response.y).groupby(patterns).transform("nunique") == 1
    return pd.factorize(np.where(are_alike, patterns, -1 - np.arange(len(patterns))))[0]


def effective_count(parts: Array) -> float:
    """Kish's: the number of equal parts that would be as concentrated."""
    return float(1 / ((parts / parts.sum()) ** 2).sum()) if parts.any() else np.inf
