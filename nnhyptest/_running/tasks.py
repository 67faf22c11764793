"""The two pieces of work that a thread or a worker is given.

Replicates train in whole blocks of one width, so a replicate's statistic is the same in any task.
"""

import time
from dataclasses import dataclass, replace

import numpy as np

from .._base.arrays import Array
from .._hypotheses.method import Plan, Resampler
from .._hypotheses.outcome import Computed, as_extreme
from .._null.sample import Sample


@dataclass(frozen=True)
class Stretch:
    """Whole blocks of replicates. They end early once `wanted` are as extreme as `observed`."""

    replicates: range
    width: int
    observed: float | None  # `None` if the stretch begins with it
    wanted: int | None


def resample(
    sample: Sample, resampler: Resampler, stretch: Stretch, seconds: float = np.inf
) -> Array:
    """The statistics of the stretch, or of as many blocks as are begun within `seconds`."""
    statistics, deadline = resampler.sampler(sample), time.monotonic() + seconds
    observed, n_extreme, blocks = stretch.observed, 0, []
    for first in stretch.replicates[:: stretch.width]:
        values = statistics(range(first, first + stretch.width))
        blocks.append(values := np.where(np.isfinite(values), values, np.nan))
        if observed is None:
            observed, values = values[0], values[1:]
        n_extreme += int(as_extreme(observed, values).sum())
        if time.monotonic() >= deadline or (stretch.wanted and n_extreme >= stretch.wanted):
            break
    return np.concatenate(blocks)


def begin(
    sample: Sample, plan: Plan, stretch: Stretch, seconds: float
) -> Computed | tuple[Resampler, Array, float]:
    """Fit the null model, and resample for about `seconds` if the method needs that.

    A resampler comes with its first statistics, and with the replicates that it does a second.
    """
    resampler, start = plan(sample), time.perf_counter()
    if isinstance(resampler, Computed):
        return resampler
    if stretch.observed is None:
        count, wanted = resampler.scores.curtailed(len(stretch.replicates) - 1, stretch.wanted)
        stretch = replace(stretch, replicates=range(count + 1), wanted=wanted)
    values = resample(sample, resampler, stretch, seconds)
    return resampler, values, len(values) / (time.perf_counter() - start)
