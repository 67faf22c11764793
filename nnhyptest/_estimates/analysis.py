"""All that a fit says beside its tests, each part worked out on first use."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.threads import available_cores, on_threads, single_threaded
from .._hypotheses import Method, Question
from .._hypotheses.setup import Setup, on_first_use
from . import diagnostics
from .comparison import Attempt, Comparison, compare, written_gam
from .fitted_network import FittedNetwork
from .gam_curves import gam_curves
from .slopes import slope


@dataclass(eq=False)
class Analysis(Setup):
    """A saved result assigns the parts that it was saved with."""

    known_slopes: dict[int, Array] = field(default_factory=dict, init=False, repr=False)

    @on_first_use
    def fitted_network(self) -> FittedNetwork:
        if self.learner:
            return FittedNetwork.trained(self.study, self.learner)
        return FittedNetwork.cross_fitted(self.study)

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
        return diagnostics.baselines(self.study)

    @on_first_use
    def explained(self) -> dict[str, float]:
        """Out of fold, by "network", "lm" and "gam"."""
        network = diagnostics.explained(self.study, self.fitted_network.held_out)
        return {"network": network, **self.baselines.explained}

    @on_first_use
    def residual_quartiles(self) -> Array:
        """The five of the network's deviance residuals."""
        with np.errstate(all="ignore"):  # a user's network may have diverged
            residuals = self.design.response.deviance_residuals(self.fitted_network.fitted)
            return np.quantile(residuals, np.linspace(0, 1, 5))

    @on_first_use
    def ignored_by_comparison(self) -> list[str]:
        return diagnostics.ignored_by_comparison(self.design, self.baselines.dispersion)

    def slopes(self, positions: Iterable[int], n_jobs: int | None = None) -> Array:
        """``(terms, 2)``: these terms' slopes and standard errors."""
        known, positions = self.known_slopes, list(positions)
        if new := [self.design.terms[p] for p in positions if p not in known]:
            found = self._on_threads([partial(slope, self.study, term) for term in new], n_jobs)
            known |= {term.position: value for term, value in zip(new, found, strict=True)}
        return np.array([known[position] for position in positions]).reshape(-1, 2)

    def warnings(self, method: Method, questions: list[Question], n_jobs: int | None) -> list[str]:
        """What the diagnostics say of answering these questions by this method."""
        study, terms = self.study, {q.label: q.terms(self.design) for q in questions}
        jobs = [partial(study.given_others, group) for group in terms.values()]
        explained, *fits = self._on_threads([lambda: self.explained, *jobs], n_jobs)
        explained = diagnostics.as_in_r(explained, self.design)
        self._on_threads(method.groundwork(study, questions), n_jobs)
        given_others = dict(zip(terms, fits, strict=True))
        with single_threaded():
            return [
                *diagnostics.about_determined(given_others),
                *self.baselines.warnings,
                *diagnostics.about_order(study, given_others, self.fitted_network.held_out),
                *method.warnings(study, questions),
                *diagnostics.about_explained(explained),
                *diagnostics.about_fit(explained, self.network is not None),
            ]

    def _on_threads(self, jobs: list[Callable[[], Any]], n_jobs: int | None) -> list[Any]:
        count = min(n_jobs or available_cores(), self.study.fits_at_once)
        return on_threads(operator.call, jobs, count)

    def __getstate__(self) -> dict[str, Any]:
        """Without what lives in R, and so is of no use in another process."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name != "written_gam"}
