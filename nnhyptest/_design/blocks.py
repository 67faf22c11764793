"""The groups of rows that are taken to be independent: clusters, or blocks of time."""

import numpy as np

from .._base.arrays import Array
from .._base.errors import DataError
from .._base.text import counted
from .dataset import Dataset
from .terms import Term

FEWEST_CLUSTERS = 5  # one for each fold
FEW_CLUSTERS = 30
FEWEST_SERIES = 10  # that are units by themselves
BLOCKS = 1.4  # times the root of the number of times
FEWEST_TIMES, FEW_TIMES = 20, 100


def independent_groups(dataset: Dataset, terms: list[Term]) -> tuple[Array | None, bool, list[str]]:
    """Each row's group, if there are any; whether those are blocks of time; and warnings.

    Whole series are the safer units. Few are cut into blocks if they must be, or if the formula
    gives each its own level, which a block could not allow for.
    """
    clusters, times, name = dataset.clusters, dataset.sampling.times, dataset.cluster
    if times is None:
        return clusters, False, _about_clusters(dataset)
    n_series, n_times = 1 if clusters is None else clusters.max() + 1, times.max() + 1
    has_levels = clusters is None or any(_tells_apart(term, clusters) for term in terms)
    is_short = n_times < FEWEST_TIMES or (n_series >= FEWEST_SERIES and n_times < FEW_TIMES)
    if n_series >= (FEWEST_CLUSTERS if is_short else FEW_CLUSTERS if has_levels else FEWEST_SERIES):
        return clusters, False, _about_clusters(dataset)
    time = dataset.sampling.names["time"]
    if n_times < FEWEST_TIMES:
        raise DataError(
            f"time={time!r} has {counted(n_times, 'value')}, and at least {FEWEST_TIMES} are "
            f"needed to tell how neighbours depend on each other, or else {FEWEST_CLUSTERS} series."
        )
    warnings = []
    if n_times < FEW_TIMES:
        warnings.append(
            f"time={time!r} has only {n_times} values. With fewer than {FEW_TIMES} the p-values "
            "are rough; trust only those far from your threshold."
        )
    if not has_levels and n_series > 1:
        warnings.append(
            f"The {n_series} series of {name!r} are too few to be compared as wholes, so they are "
            f"taken to differ only by the terms. If each has a level of its own, add C({name})."
        )
    return times * round(BLOCKS * n_times**0.5) // n_times, True, warnings


def _tells_apart(term: Term, clusters: Array) -> bool:
    """Whether no two clusters share a level."""
    n_cells = len(np.unique(clusters * len(term.levels) + term.values))
    return bool(term.levels) and n_cells == len(term.levels)


def _about_clusters(dataset: Dataset) -> list[str]:
    if dataset.clusters is None:
        return []
    sizes = np.bincount(dataset.clusters, dataset.sampling.prior)
    if len(sizes) < FEWEST_CLUSTERS:
        raise DataError(
            f"cluster={dataset.cluster!r} has {counted(len(sizes), 'value')}, and at least "
            f"{FEWEST_CLUSTERS} are needed. Put it in the formula as C({dataset.cluster}) instead."
        )
    effective = sizes.sum() ** 2 / (sizes**2).sum()
    if effective >= FEW_CLUSTERS - 0.5:
        return []
    uneven = f", so uneven that they count as {effective:.0f}" * bool(effective < len(sizes) - 0.5)
    return [
        f"{dataset.cluster!r} has only {len(sizes)} clusters{uneven}. With fewer than "
        f"{FEW_CLUSTERS} the p-values are rough; trust only those far from your threshold."
    ]
