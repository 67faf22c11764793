"""Each term's coefficients on the link scale: per unit, or each level against the first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.bases import products
from .._design import Design, Term
from .._null.contrast import Contrast
from .._null.lines import columns_of, lines
from .._null.partial import Partial, fit_beside, own_basis
from .._null.sample import Sample
from .groups import Groups
from .inversion import SCORES, distances, interval


@dataclass(frozen=True)
class Effect:
    """One row of the table. It is NaN where a group lacks a level, or the others leave nothing."""

    contrast: str
    group: str
    estimate: float
    se: float
    pvalue: float
    limits: Array  # (2, SCORES): the lower and the upper
    left: float  # the share of the contrast's variance that the other terms leave
    doubt: float  # the degree to which rough functions of them were allowed for
    fmi: float = np.nan  # the fraction of missing information, if it pools imputations

    def interval(self, level: float) -> tuple[float, float]:
        return interval(self.estimate, self.pvalue, self.limits, level)


def effects(sample: Sample, term: Term, by: Term | None) -> list[Effect]:
    groups, count = Groups.of(sample.design, by), len(_names(term))
    groups.check_size(sample.design, term, count, count)
    if by:
        columns = products(groups.indicators, columns_of(term))
        partial, doubt = _within(sample, term, by, groups, columns)
    else:
        partial, doubt = (fit := lines(sample, (term,))).partial, fit.beyond.doubt

    gap = 1.0 if term.levels else np.ptp(term.standardised)
    unexplained = 1 - sample.given_others((term,)).explained
    unit, found = sample.design.response.sign / (1 if term.levels else term.scale), []
    for at, (name, group, raw, rows) in enumerate(_contrasts(term, groups), 1):
        contrast = Contrast(partial, at, raw, rows, unexplained)
        estimate, se, pvalue, limits = np.nan, np.nan, np.nan, np.full((2, len(SCORES)), np.nan)
        if contrast.is_estimable and sample.design.is_unreplicated(term):
            estimate, pvalue = unit * contrast.estimate, 1.0
            limits = np.outer([-np.inf, np.inf], np.ones(len(SCORES)))
        elif contrast.is_estimable:
            reach = 2 * contrast.direction[rows].std() if term.can_curve else gap
            changes = np.array([side * distances(contrast, side, reach) for side in (-1, 1)])
            estimate, se = unit * contrast.estimate, abs(unit) * contrast.se
            pvalue, limits = contrast.pvalue, np.sort(estimate + unit * changes, axis=0)
        found.append(Effect(name, group, estimate, se, pvalue, limits, contrast.left, doubt))
    return [effect for first in range(count) for effect in found[first::count]]


def _within(
    sample: Sample, term: Term, by: Term, groups: Groups, columns: Array
) -> tuple[Partial, float]:
    if by.can_curve:  # a number's curve has no step between thirds
        columns = np.vstack([columns, groups.indicators[1:]])
    key = sample.key.child("effect", term.position, by.position)
    nuisance = fit_beside(sample, (term,), own_basis(columns.T), key, lambda x: groups.apart(x[0]))
    partial = nuisance.partial(sample.response, nuisance.projection(sample.response))
    return partial, float(np.max(nuisance.rough.strength))


def _names(term: Term) -> list[str]:
    return [f"{level} - {term.levels[0]}" for level in term.levels[1:]] or ["per unit"]


def _contrasts(term: Term, groups: Groups) -> Iterator[tuple[str, str, Array, Array]]:
    """In the order of the columns, each with its own and the rows that it compares."""
    for number, group in enumerate(groups.labels):
        for level, name in enumerate(_names(term), 1):
            rows = groups.of_rows == number
            if term.levels:
                are_at = rows & (term.values == level)
                yield name, group, 1.0 * are_at, are_at | (rows & (term.values == 0))
            else:
                yield name, group, rows * columns_of(term)[0], rows


def effect_table(
    design: Design, found: dict[int, list[Effect]], level: float, exponentiate: bool
) -> pd.DataFrame:
    """`found` is keyed by the terms' positions."""
    rows = [
        (name, e.contrast, e.estimate, e.se, *e.interval(level), e.group, e.pvalue, e.fmi)
        for name, own in ((design.terms[at].name, own) for at, own in found.items())
        for e in own
    ]
    columns = ["term", "contrast", "estimate", "se", "lower", "upper", "by", "pvalue", "fmi"]
    table = pd.DataFrame(rows, columns=columns)
    if exponentiate:
        with np.errstate(over="ignore"):
            table[["estimate", "lower", "upper"]] = np.exp(table[["estimate", "lower", "upper"]])
    return table
