"""Means and their contrasts as tables, with the warnings that they call for."""

import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from .._base.arrays import Array
from .._base.errors import ArgumentError
from .._base.messages import Message
from .._base.wording import Private, Text
from .._design import Design, Term
from .._design.table.columns import as_dates, label
from .._estimates.analysis import Analysis
from .._estimates.groups import Groups
from .._estimates.imputed import Imputed
from .._hypotheses.multiplicity import adjusted
from .estimand import Estimand, Means
from .intervals import Mean, Pair
from .standardisation import adjusted_means
from .survival import survival_means

POOR_OVERLAP = 0.15  # of the rows, that hardly ever have a value


class Contrasts(NamedTuple):
    reference: int | None  # its position among the values; without one, all pairs
    is_ratio: bool
    adjust: str


def means_of(analysis: Analysis, estimand: Estimand) -> Means:
    if estimand not in analysis.known_means and isinstance(analysis, Imputed):
        by = None if estimand.by is None else analysis.design.terms[estimand.by]
        each = [means_of(own, estimand) for own, _ in analysis.with_own(by)]
        analysis.known_means[estimand] = Means.pooled(each)
    if estimand not in analysis.known_means:
        work = survival_means if estimand.measure else adjusted_means
        (found,) = analysis.on_threads([lambda: work(analysis.sample, estimand)], 1)
        analysis.known_means[estimand] = found
    return analysis.known_means[estimand]


def shown_values(term: Term, values: Array) -> Array:
    if term.levels:
        return np.array(term.levels, object)[values.astype(int)]
    return np.asarray(as_dates(values)) if term.kind == "date" else values


def value_labels(term: Term, values: Array) -> list[str]:
    if term.kind == "date":
        return list(as_dates(values).astype(str))
    short = [float(f"{value:.4g}") if value % 1 else value for value in values]
    are_apart = len(set(short)) == len(set(values))
    return list(map(label, shown_values(term, np.array(short if are_apart else values))))


def means_table(
    design: Design, estimand: Estimand, means: Means, names: Array, level: float
) -> pd.DataFrame:
    at = np.arange(len(estimand.values))
    mean = Mean.of(means, at)
    with np.errstate(all="ignore"):
        down, up = mean.margins(special.stdtrit(means.df[:, at, at], (1 + level) / 2))
    numbers = {"estimate": mean.estimate, "se": np.sqrt(mean.variance)}
    numbers |= {"lower": mean.estimate - down, "upper": mean.estimate + up}
    numbers |= {} if means.fmi is None else {"fmi": means.fmi[:, at, at]}
    return _table(design, estimand, "value", names, numbers)


def contrasts_table(
    design: Design,
    estimand: Estimand,
    means: Means,
    names: list[str],
    asked: Contrasts,
    level: float,
) -> pd.DataFrame:
    count, (reference, is_ratio, adjust) = len(names), asked
    pairs = [(b, a) for a, b in itertools.combinations(range(count), 2)]
    if reference is not None:
        pairs = [(at, reference) for at in range(count) if at != reference]
    pair = Pair.of(means, *np.array(pairs).T)
    a, b, t = pair.first.estimate, pair.second.estimate, special.stdtrit(pair.df, (1 + level) / 2)
    is_logged = bool(design.ratio_name) and design.family.is_least_squares
    with np.errstate(all="ignore"):
        if is_ratio and not is_logged:
            _check_positive(design, means)
            estimate, limits = a / b, pair.ratio_limits(t)
            se = np.where(a * b > 0, np.sqrt(pair.variance(estimate)) / a, np.nan)
        else:
            estimate, se, limits = a - b, np.sqrt(pair.variance(1)), pair.limits(t)
        if is_ratio and is_logged:
            estimate, limits = np.exp(estimate), (np.exp(limits[0]), np.exp(limits[1]))
        pvalues = np.where(np.isnan(a - b), np.nan, pair.pvalue)
    if design.is_unreplicated(design.terms[estimand.term]):
        pvalues = pvalues * 0 + 1
    all_adjusted = np.full(pvalues.shape, np.nan)
    for own, found in zip(pvalues, all_adjusted, strict=True):
        found[~np.isnan(own)] = adjusted(own[~np.isnan(own)], adjust)
    numbers = {"estimate": estimate, "se": se, "lower": limits[0], "upper": limits[1]}
    numbers |= {"pvalue": pvalues, "pvalue_adjusted": all_adjusted}
    numbers |= {} if means.fmi is None else {"fmi": means.fmi[:, *np.array(pairs).T]}
    labels = [f"{names[i]} {'/' if is_ratio else '-'} {names[j]}" for i, j in pairs]
    return _table(design, estimand, "contrast", np.array(labels, object), numbers)


def _check_positive(design: Design, means: Means) -> None:
    if design.family.is_least_squares and (means.estimates <= 0).any():
        raise ArgumentError(
            f"A ratio needs means above 0, and those of {design.response.name!r} are not.",
            Text("Use {scale='difference'}."),
        )


def _table(
    design: Design, estimand: Estimand, heading: str, names: Array, numbers: dict[str, Array]
) -> pd.DataFrame:
    """`numbers` are ``(cells, names)``. The rows of one curve stand together."""
    by = None if estimand.by is None else design.terms[estimand.by]
    axes = {
        "outcome": getattr(design.response, "levels", ()),
        "by": Groups.of(design, by).labels if by else (),
        heading: names,
        "time": estimand.times,
    }
    axes = {name: own for name, own in axes.items() if len(own)}
    table = pd.MultiIndex.from_product(list(axes.values()), names=list(axes)).to_frame(index=False)
    shape = -1, max(1, len(estimand.times)), len(names)
    for name, own in numbers.items():
        table[name] = own.reshape(shape).swapaxes(1, 2).ravel()
    table.loc[table["estimate"].isna(), list(numbers)] = np.nan
    if design.is_unreplicated(design.terms[estimand.term]):
        table[["se", "lower", "upper"]] = np.nan
    return table[[heading, *numbers, *(name for name in ("by", "time", "outcome") if name in axes)]]


def about_overlap(term: Term, values: Array, means: Means) -> list[Message]:
    shares = means.unsupported.max(axis=0)
    if not (are_poor := shares > POOR_OVERLAP).any():
        return []
    return [
        Message(
            "overlap",
            "Given the other terms, {terms} at {where} is very unlikely in up to {share:.0%} of "
            "rows.",
            "So those means rest on extrapolation.",
            "Keep the rows in which the groups overlap.",
            terms=[term.name],
            share=shares.max(),
            where=Private.of("value", value_labels(term, values[are_poor]), not term.levels),
        )
    ]
