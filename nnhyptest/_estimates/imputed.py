"""The estimates of several imputations of one table, pooled by Rubin's rules.

The checks, the residuals and the models' fit are those of the first.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from .._base.arrays import Array
from .._base.errors import ArgumentError, DataError
from .._base.wording import Text
from .._comparison.comparison import Comparison
from .._comparison.imputed import pooled_comparison
from .._design import Design, Term
from .._diagnostics.diagnostics import Baselines
from .._hypotheses.setup import on_first_use
from .._null import rubin
from .._null.sample import Sample
from .analysis import Analysis
from .bands import Curve
from .curves import basis_of, curve
from .effects import Effect
from .fitted_network import FittedNetwork
from .groups import Groups
from .inversion import SCORES
from .outcomes import analysis_of
from .surfaces import Surface


@dataclass(eq=False)
class Imputed(Analysis):
    others: tuple[Design, ...] = field(kw_only=True)

    @on_first_use
    def each(self) -> list[Analysis]:
        settings = self.network, self.gam, self.gam_description, self.engines, self.seed, self.steps
        first = analysis_of(self.design, *settings, self.splines)
        return [first, *(analysis_of(design, *settings) for design in self.others)]

    @property
    def imputations(self) -> list[Analysis]:
        return self.each

    @on_first_use
    def outcomes(self) -> dict[str, Analysis]:
        found: dict[str, Analysis] = {}
        for name, first in self.each[0].parts.items():
            found[name] = part = replace(self, design=first.design) if name else self
            part.each = [own.parts[name] for own in self.each]
        return found

    @property
    def parts(self) -> dict[str, Analysis]:
        return self.outcomes

    @property
    def has_link_slopes(self) -> bool:
        return self.each[0].has_link_slopes

    @on_first_use
    def sample(self) -> Sample:
        first, *others = (own.sample for own in self.each)
        return replace(first, imputations=tuple(others))

    @on_first_use
    def fitted_network(self) -> FittedNetwork:
        return self.each[0].fitted_network

    @on_first_use
    def baselines(self) -> Baselines:
        return self.each[0].baselines

    @on_first_use
    def explained(self) -> dict[str, float]:
        return self.each[0].explained

    def residuals(self) -> Array:
        if "" in self.parts:
            return super().residuals()
        return np.concatenate([part.residuals() for part in self.parts.values()])

    @on_first_use
    def comparison(self) -> Comparison:
        return pooled_comparison(self.design, [own.comparison for own in self.each])

    @on_first_use
    def correlations(self) -> Array:
        positions = list(range(len(self.design.single_terms)))
        tables = [own.effect_table(positions, None, 0.95, False) for own in self.each]
        estimates, errors = np.nan_to_num([table[["estimate", "se"]] for table in tables]).T
        each = zip(self.each, errors.T, strict=True)
        total = np.mean([own.correlations * np.outer(se, se) for own, se in each], axis=0)
        total += (1 + 1 / len(tables)) * np.cov(estimates)
        sizes = np.sqrt(np.maximum(total.diagonal(), rubin.TINY))
        return np.where(np.eye(len(total)), 1, total / np.outer(sizes, sizes))

    @property
    def variance_components(self) -> pd.DataFrame | None:
        each = [own.variance_components for own in self.each]
        if each[0] is None:
            return None
        return (found := mean_of(each)).assign(sd=np.sqrt(found["variance"]))

    def slopes(self, positions: Iterable[int], n_jobs: int | None = None) -> Array:
        positions = list(positions)
        if new := [at for at in positions if at not in self.known_slopes]:
            estimates, errors, df = np.moveaxis(
                np.array([own.slopes(new, n_jobs) for own in self.each]), 2, 0
            )
            found = rubin.pooled(estimates, (errors**2).mean(axis=0), df.mean(axis=0))
            rows = np.c_[found.estimate, np.sqrt(found.variance), found.df]
            self.known_slopes |= dict(zip(new, rows, strict=True))
        return super().slopes(positions)

    def effects(self, positions: Iterable[int], by: Term | None = None) -> dict[int, list[Effect]]:
        positions, key = list(positions), by.position if by else None
        if new := [at for at in positions if (at, key) not in self.known_effects]:
            each = [own.effects(new, term) for own, term in self.with_own(by)]
            for at in new:
                rows = zip(*(own[at] for own in each), strict=True)
                self.known_effects[at, key] = list(map(_pooled_effect, rows))
        return super().effects(positions, by)

    def curves(self, positions: Iterable[int], by: Term | None = None) -> dict[int, Curve]:
        positions, key = list(positions), by.position if by else None
        for at in (at for at in positions if (at, key) not in self.known_curves):
            basis = basis_of(self.sample, self.design.terms[at], by)
            jobs = [
                partial(curve, own.sample, own.design.terms[at], term, basis)
                for own, term in self.with_own(by)
            ]
            self.known_curves[at, key] = _pooled_curve(self.on_threads(jobs, None))
        return super().curves(positions, by)

    def shares(self, groups: Iterable[tuple[int, ...]]) -> list[Array]:
        groups = list(groups)
        for group in (group for group in groups if group not in self.known_shares):
            logs, corrected, se, df, size = np.array(
                [own.shares([group])[0] for own in self.each]
            ).T
            found = rubin.pooled(logs, (se**2).mean(), df.mean())
            numbers = found.estimate, corrected.mean(), found.variance**0.5, found.df, size.mean()
            self.known_shares[group] = np.array(numbers)
        return super().shares(groups)

    def surfaces(self, pairs: Iterable[tuple[Term, ...]]) -> list[Surface]:
        raise ArgumentError(Text("Surfaces are not pooled over imputations. See {curve(by=...)}."))

    def prepare_summary(
        self, positions: list[int], n_jobs: int | None, progress: bool | None
    ) -> None:
        parts = self.parts.values()
        if any((at, None) not in part.known_effects for part in parts for at in positions):
            for own in self.each:
                own.prepare_summary(positions, n_jobs, progress and None)

    def with_own(self, by: Term | None) -> list[tuple[Analysis, Term | None]]:
        """Each imputation, with that term as it has it."""
        found = [(own, by and own.design.terms[by.position]) for own in self.each]
        if by and len({len(Groups.of(own.design, term).labels) for own, term in found}) > 1:
            raise DataError(f"The imputations give {by.name!r} different groups. Use cut().")
        return found


def analysis_of_all(designs: Sequence[Design], *settings: Any) -> Analysis:
    """Of one table, or of its imputations."""
    first, *others = designs
    return (
        Imputed(first, *settings, others=tuple(others)) if others else analysis_of(first, *settings)
    )


def mean_of(tables: list[Any]) -> Any:
    """Of Series or DataFrames that differ only in their numbers."""
    first = tables[0]
    if first.ndim == 1:
        return pd.Series(np.mean(tables, axis=0), first.index, name=first.name)
    numbers, found = first.select_dtypes("number").columns, first.copy()
    found[numbers] = np.mean([table[numbers] for table in tables], axis=0)
    return found


def _pooled_effect(each: tuple[Effect, ...]) -> Effect:
    """Each limit's distance stands for the variance on its side, so that the score intervals keep
    their skew and degrees of freedom."""
    estimates, errors, pvalues, left, doubt = np.transpose(
        [(own.estimate, own.se, own.pvalue, own.left, own.doubt) for own in each]
    )
    distances = np.array([own.limits - own.estimate for own in each])[:, :, 1:]
    with np.errstate(invalid="ignore"):
        sides = rubin.pooled(estimates, (distances**2).mean(axis=0) / SCORES[1:] ** 2)
        margins = -special.stdtrit(sides.df, special.ndtr(-SCORES[1:])) * np.sqrt(sides.variance)
        whole, pvalue = (
            rubin.pooled(estimates, (errors**2).mean()),
            rubin.pooled_pvalues(estimates, pvalues),
        )
    margins = np.maximum.accumulate(np.c_[[0, 0], margins], axis=1)
    limits = whole.estimate + margins * [[-1], [1]]
    numbers = float(whole.estimate), float(whole.variance**0.5), float(pvalue)
    return Effect(
        each[0].contrast,
        each[0].group,
        *numbers,
        limits,
        left.min(),
        doubt.mean(),
        float(whole.fmi),
    )


def _pooled_curve(each: list[Curve]) -> Curve:
    names = "coefficients", "sandwich", "pooled", "smoothing", "df"
    means: Any = {name: np.mean([getattr(own, name) for own in each], axis=0) for name in names}
    return replace(each[0], **means, imputed=np.array([own.coefficients for own in each]))
