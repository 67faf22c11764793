"""All that a fit says beside its tests, each part worked out on first use."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.messages import Message
from .._base.progress import progress_bar
from .._base.threads import Threads, available_cores, single_threaded
from .._comparison.comparison import Attempt, Comparison, compare, written_gam
from .._comparison.gam_curves import gam_curves
from .._design import Term
from .._design.responses import Mixed
from .._diagnostics import diagnostics
from .._hypotheses.setup import Setup, on_first_use
from .._null.sample import Sample
from . import covariance
from .aliased import without_aliased_contrasts
from .bands import Curve
from .curves import curve
from .effects import Effect, effect_table, effects
from .fitted_network import FittedNetwork
from .importance import share
from .slopes import slope
from .surfaces import Surface, surface

TermBy = tuple[int, int | None]  # the positions of a term, and of the one within whose groups it is
_K = TypeVar("_K")
_T = TypeVar("_T")


@dataclass(eq=False)
class Analysis(Setup):
    """A saved result assigns the parts that it was saved with."""

    known_slopes: dict[int, Any] = field(default_factory=dict, init=False, repr=False)
    known_effects: dict[TermBy, list[Effect]] = field(default_factory=dict, init=False, repr=False)
    known_curves: dict[TermBy, Curve] = field(default_factory=dict, init=False, repr=False)
    known_shares: dict[tuple[int, ...], Array] = field(default_factory=dict, init=False, repr=False)
    known_warnings: dict[tuple[int, ...], tuple[Message, ...]] = field(
        default_factory=dict, init=False, repr=False
    )
    known_interactions: dict[tuple[int, ...], float] = field(
        default_factory=dict, init=False, repr=False
    )
    known_means: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def parts(self) -> "dict[str, Analysis]":
        """What has the estimates: itself, or else each outcome of a multinomial response."""
        return {"": self}

    @property
    def imputations(self) -> "list[Analysis]":
        """Those that it pools, if any."""
        return []

    def stacked(self, table: "Callable[[Analysis], pd.DataFrame]") -> pd.DataFrame:
        """Of the `parts`, with a column for the outcome if there are several."""
        if "" in self.parts:
            return table(self)
        each = [table(part).assign(outcome=name) for name, part in self.parts.items()]
        return pd.concat(each)

    def effect_table(
        self, positions: list[int], by: Term | None, level: float, exponentiate: bool
    ) -> pd.DataFrame:
        """With the column "by", even without one."""
        table = self.stacked(
            lambda part: effect_table(self.design, part.effects(positions, by), level, exponentiate)
        ).reset_index(drop=True)
        if by:  # only the faint penalty keeps these finite; effects of 0.1.0 have no p-value
            are_open = np.c_[
                table["lower"] == (0 if exponentiate else -np.inf), np.isinf(table["upper"])
            ]
            table.loc[are_open.any(axis=1) & table["pvalue"].notna(), ["estimate", "se"]] = np.nan
            table.loc[are_open.all(axis=1), "pvalue"] = np.nan
        table = without_aliased_contrasts(table, self.design)
        return table if self.imputations else table.drop(columns="fmi")

    @on_first_use
    def correlations(self) -> Array:
        """Of all effects, in the order of their table."""
        parts, terms = self.parts.values(), self.design.single_terms
        jobs = [partial(covariance.influences, part.sample, t) for part in parts for t in terms]
        return covariance.correlations(self.on_threads(jobs, None), self.sample.units)

    @on_first_use
    def fitted_network(self) -> FittedNetwork:
        return self.trained_network()

    def trained_network(self) -> FittedNetwork:
        sample, learner = self.sample, self.learner
        found = (
            FittedNetwork.trained(sample, learner)
            if learner
            else FittedNetwork.cross_fitted(sample)
        )
        return found.shifted(self.design.response.intercept(found.fitted))

    @on_first_use
    def written_gam(self) -> Attempt:
        return written_gam(self.design, self.backend)

    @on_first_use
    def comparison(self) -> Comparison:
        return compare(self.design, self.backend, self.written_gam)

    @on_first_use
    def gam_curves(self) -> list[Array]:
        return gam_curves(self.design, self.written_gam)

    @on_first_use
    def baselines(self) -> diagnostics.Baselines:
        return diagnostics.baselines(self.sample)

    @on_first_use
    def explained(self) -> dict[str, float]:
        """Out of fold, by "network", "lm" and "gam"."""
        network = diagnostics.explained(self.sample, self.fitted_network.held_out)
        return {"network": network, **self.baselines.explained}

    @on_first_use
    def residual_quartiles(self) -> Array:
        with np.errstate(all="ignore"):  # a user's network may have diverged
            return np.quantile(self.residuals(), np.linspace(0, 1, 5))

    def residuals(self) -> Array:
        """The network's deviance residuals, in the rows that have a weight."""
        response = self.design.response
        return response.deviance_residuals(self.fitted_network.fitted)[response.row_weights > 0]

    @on_first_use
    def ignored_by_comparison(self) -> list[str]:
        dispersion = 1.0 if self.comparison.is_quasi else self.baselines.dispersion
        return diagnostics.ignored_by_comparison(self.design, dispersion)

    @property
    def variance_components(self) -> pd.DataFrame | None:
        response = self.design.response
        return response.effects.components() if isinstance(response, Mixed) else None

    @property
    def has_link_slopes(self) -> bool:
        """A response without one mean has its slopes and derivatives on the link scale."""
        return not self.design.response.has_means

    def slopes(self, positions: Iterable[int], n_jobs: int | None = None) -> Array:
        """``(terms, 3)``: these terms' slopes, standard errors and degrees of freedom."""
        terms = self.design.terms
        found = self._known(self.known_slopes, positions, lambda s, p: slope(s, terms[p]), n_jobs)
        return np.array(found).reshape(-1, 3)

    def effects(self, positions: Iterable[int], by: Term | None = None) -> dict[int, list[Effect]]:
        return self._by(self.known_effects, effects, positions, by)

    def curves(self, positions: Iterable[int], by: Term | None = None) -> dict[int, Curve]:
        return self._by(self.known_curves, curve, positions, by)

    def shares(self, groups: Iterable[tuple[int, ...]]) -> list[Array]:
        def of_group(sample: Sample, positions: tuple[int, ...]) -> Array:
            return share(sample, tuple(self.design.terms[p] for p in positions))

        return self._known(self.known_shares, groups, of_group)

    def surfaces(self, pairs: Iterable[tuple[Term, ...]]) -> list[Surface]:
        return self.on_threads([partial(surface, self.sample, pair) for pair in pairs], None)

    def _by(
        self,
        known: dict[TermBy, _T],
        work: Callable[[Sample, Term, Term | None], _T],
        positions: Iterable[int],
        by: Term | None,
    ) -> dict[int, _T]:
        keys = [(position, by.position if by else None) for position in positions]
        found = self._known(known, keys, lambda s, key: work(s, self.design.terms[key[0]], by))
        return {position: value for (position, _), value in zip(keys, found, strict=True)}

    def _known(
        self,
        known: dict[_K, _T],
        keys: Iterable[_K],
        work: Callable[[Sample, _K], _T],
        n_jobs: int | None = None,
    ) -> list[_T]:
        keys = list(keys)
        if new := [key for key in dict.fromkeys(keys) if key not in known]:
            found = self.on_threads([partial(work, self.sample, key) for key in new], n_jobs)
            known |= dict(zip(new, found, strict=True))
        return [known[key] for key in keys]

    def prepare_summary(
        self, positions: list[int], n_jobs: int | None, progress: bool | None
    ) -> None:
        """These terms' effects on threads, while the calling thread, which has R, compares."""
        new = [
            (part, position)
            for part in self.parts.values()
            for position in positions
            if (position, None) not in part.known_effects
        ]
        jobs = [partial(effects, part.sample, self.design.terms[p], None) for part, p in new]
        if jobs:
            found = self.on_threads(jobs, n_jobs, progress, lambda: self.comparison)
            for (part, position), own in zip(new, found, strict=True):
                part.known_effects[position, None] = own

    def on_threads(
        self,
        jobs: Sequence[Callable[[], Any]],
        n_jobs: int | None,
        progress: bool | None = None,
        meanwhile: Callable[[], object] = lambda: None,
    ) -> list[Any]:
        count = min(n_jobs or available_cores(), self.sample.fits_at_once)
        with progress_bar(len(jobs), "fits", progress) as bar, single_threaded():
            self.sample.prepare()
            if count == 1:
                meanwhile()
            with Threads(count) as threads:
                futures = [threads.submit(job) for job in jobs]
                for future in futures:
                    future.add_done_callback(lambda _: bar.update())
                if count > 1:
                    meanwhile()
                return [future.result() for future in futures]

    def __getstate__(self) -> dict[str, Any]:
        """Without what lives in R, and so is of no use in another process."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "written_gam"}
