"""The groups of rows that are taken to be independent: clusters, or blocks of time."""

import numpy as np

from .._base.arrays import Array
from .._base.errors import DataError
from .._base.messages import Message
from .._base.text import counted
from .._base.wording import Text
from .dataset import Dataset
from .terms import Term

FEWEST_CLUSTERS = 5  # one for each fold
FEW_CLUSTERS = 30
FEW_DF = 8  # of a survey, whose strata make up for its few clusters; national ones have 15 or more
FEWEST_SERIES = 10  # that are units by themselves
BLOCKS = 1.4  # times the root of the number of times
FEWEST_TIMES, FEW_TIMES = 20, 100
ROUGH = "With fewer than {fewest} the p-values are approximate."
TRUST = "Trust only those far from your threshold."


def independent_groups(
    dataset: Dataset, terms: list[Term]
) -> tuple[Array | None, bool, list[Message]]:
    """Each row's group, if there are any; whether those are blocks of time; and warnings.

    Whole series are the safer units. Few are cut into blocks if they must be, or if the formula
    gives each its own level, which a block could not allow for.
    """
    clusters, times, name = dataset.clusters, dataset.sampling.times, dataset.cluster
    if times is None:
        return clusters, False, _about_clusters(dataset)
    n_series, n_times = 1 if clusters is None else clusters.max() + 1, times.max() + 1
    has_levels = clusters is None or bool(dataset.formula.absorbed)
    has_levels |= any(tells_apart(term, clusters) for term in terms)
    is_short = n_times < FEWEST_TIMES or (n_series >= FEWEST_SERIES and n_times < FEW_TIMES)
    if n_series >= (FEWEST_CLUSTERS if is_short else FEW_CLUSTERS if has_levels else FEWEST_SERIES):
        return clusters, False, _about_clusters(dataset)
    if n_times < FEWEST_TIMES:
        raise DataError(
            Text("{time=name}", name=dataset.sampling.names["time"]),
            f"has {counted(n_times, 'value')}, and at least {FEWEST_TIMES} are needed to tell how "
            f"neighbours depend on each other, or else {FEWEST_CLUSTERS} series.",
        )
    warnings = []
    if n_times < FEW_TIMES:
        warnings.append(
            Message(
                "few_times",
                "The series has only {count} times.",
                ROUGH,
                TRUST,
                count=n_times,
                fewest=FEW_TIMES,
            )
        )
    if not has_levels and n_series > 1:
        warnings.append(
            Message(
                "few_series",
                "The {count} series of {terms} are too few to be compared as wholes.",
                "They are taken to differ only by the terms.",
                "If each has a level of its own, add C({name}).",
                terms=[str(name)],
                count=n_series,
                name=name,
            )
        )
    return times * round(BLOCKS * n_times**0.5) // n_times, True, warnings


def tells_apart(term: Term, groups: Array | None) -> bool:
    """Whether no two groups share a level."""
    if groups is None or not term.levels:
        return False
    return len(np.unique(groups * len(term.levels) + term.values)) == len(term.levels)


def _about_clusters(dataset: Dataset) -> list[Message]:
    if dataset.clusters is None:
        return []
    crossed = [dataset.sampling.crossed] if dataset.sampling.crossed else []
    each = [(str(dataset.cluster), dataset.clusters), *crossed]
    return [warning for own in each for warning in _about_count(dataset, *own)]


def _about_count(dataset: Dataset, name: str, clusters: Array) -> list[Message]:
    sampling = dataset.sampling
    sizes = np.bincount(clusters, sampling.prior)
    if len(sizes) < FEWEST_CLUSTERS:
        is_stated = bool(sampling.stated.get("cluster"))
        raise DataError(
            Text("{cluster=name}", name=name) if is_stated else repr(name),
            f"has {counted(len(sizes), 'value' if is_stated else 'group')}, and at least "
            f"{FEWEST_CLUSTERS} are needed. "
            f"C({name}) in the formula compares the rows within each instead, and its "
            "results hold for these groups alone.",
        )
    effective = sizes.sum() ** 2 / (sizes**2).sum()
    df = (sampling.whole.sizes - 1).sum() if sampling.whole else len(sizes) - 1
    if effective >= FEW_CLUSTERS - 0.5 or (sampling.is_survey and df >= FEW_DF):
        return []
    uneven = f", so uneven that they count as {effective:.0f}" * bool(effective < len(sizes) - 0.5)
    return [
        Message(
            "few_clusters",
            "{terms} has {count} clusters{uneven}.",
            ROUGH,
            TRUST,
            terms=[name],
            count=len(sizes) if uneven else f"only {len(sizes)}",
            uneven=uneven,
            fewest=FEW_CLUSTERS,
        )
    ]
