"""Each term's coefficients on the link scale: per unit, or each level against the first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.bases import centred, products
from .._design import Design, Term
from .._null.study import Study
from .groups import Groups
from .inversion import SCORES, Contrast, interval, limits_at
from .partial import expected_values, fit_partial, own_basis

NOTHING_LEFT = 1e-7  # of a column's variance
# The other terms predict all but the first share of a term, and the projection leaves the second
# times as much: what it leaves is then its own misfit, and no variation of the term.
DETERMINED, MISFIT = 0.005, 5


@dataclass(frozen=True)
class Effect:
    """One row of the table. It is NaN where a group lacks a level, or the others leave nothing."""

    contrast: str
    group: str
    estimate: float
    se: float
    limits: Array  # as `inversion.interval` gives them
    left: float  # the share of the contrast's variance that the other terms leave

    @classmethod
    def unknown(cls, contrast: str, group: str, left: float) -> "Effect":
        return cls(contrast, group, np.nan, np.nan, np.full((2, len(SCORES)), np.nan), left)


def effects(study: Study, term: Term, by: Term | None) -> list[Effect]:
    design, groups = study.design, Groups.of(study.design, by)
    lines, within = _lines(term), groups.indicators
    groups.check_size(design, term, len(lines), len(lines))
    columns = products(within, lines)
    if by and by.can_curve:
        columns = np.vstack([columns, within[1:]])  # a number's curve has no step between thirds
    expected = groups.apart(expected_values(study, (term,))) if by else np.empty((0, design.n_rows))
    key = study.key.child("effect", term.position, by.position + 1 if by else 0)
    partial = fit_partial(study, (term,), own_basis(columns.T), expected, key)
    fit = partial.basis.fit(partial.response)
    moments, influence = partial.moments(fit), fit.inverse @ fit.matrix.T

    unexplained = 1 - study.given_others((term,)).explained
    unit, found = study.design.response.sign / (1 if term.levels else term.scale), []
    for at, (contrast, group, rows) in enumerate(_contrasts(term, groups), 1):
        raw = columns[at - 1, rows]
        if not (counted := study.response.row_weights[rows] > 0).any() or not np.ptp(raw[counted]):
            found.append(Effect.unknown(contrast, group, np.nan))
            continue
        weights = fit.weights[rows]
        whole = weights @ (raw - np.average(raw, weights=weights)) ** 2
        left = min(1.0, 1 / (fit.inverse[at, at] * whole))
        if left < NOTHING_LEFT or (unexplained < DETERMINED and left > MISFIT * unexplained):
            found.append(Effect.unknown(contrast, group, left))
            continue
        direction = influence[at] / fit.inverse[at, at]
        reach = 2 * direction[rows].std() if term.can_curve else np.ptp(raw)
        se, changes = interval(
            Contrast(fit.eta, direction, rows, reach, fit.coefficients[at], moments)
        )
        estimate, limits = unit * fit.coefficients[at], unit * (fit.coefficients[at] + changes)
        found.append(Effect(contrast, group, estimate, abs(unit) * se, np.sort(limits, 0), left))
    return sorted(found, key=lambda effect: _names(term).index(effect.contrast))


def _lines(term: Term) -> Array:
    if term.levels:
        return 1.0 * (term.values == np.arange(1, len(term.levels))[:, None])
    return centred(term.standardised[None])


def _names(term: Term) -> list[str]:
    return [f"{level} - {term.levels[0]}" for level in term.levels[1:]] or ["per unit"]


def _contrasts(term: Term, groups: Groups) -> Iterator[tuple[str, str, Array]]:
    """In the order of the columns, with the rows that each compares."""
    for number, group in enumerate(groups.labels):
        for level, name in enumerate(_names(term), 1):
            rows = groups.of_rows == number
            yield name, group, rows & np.isin(term.values, [0, level]) if term.levels else rows


def effect_table(
    design: Design, found: dict[int, list[Effect]], level: float, exponentiate: bool
) -> pd.DataFrame:
    """`found` is keyed by the terms' positions."""
    rows = [
        (design.terms[at].name, e.contrast, e.estimate, e.se, *limits_at(e.limits, level), e.group)
        for at, own in found.items()
        for e in own
    ]
    table = pd.DataFrame(
        rows, columns=["term", "contrast", "estimate", "se", "lower", "upper", "by"]
    )
    if exponentiate:
        with np.errstate(over="ignore"):
            table[["estimate", "lower", "upper"]] = np.exp(table[["estimate", "lower", "upper"]])
    return table
