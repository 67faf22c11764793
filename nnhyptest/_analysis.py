"""One design with its settings, and all that follows from them, each worked out on first use."""

import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from . import _diagnostics
from ._additive import choose_backend
from ._additive.model import Backend
from ._arrays import Array
from ._comparison import Attempt, Comparison, compare, written_gam
from ._design import Design
from ._engines import Engines
from ._errors import StorageError
from ._gam_curves import gam_curves
from ._learner import PAPER_CANDIDATES, Learner, tuned
from ._networks import Specification, TorchNetwork
from ._predictor import Predictor
from ._slopes import slope
from ._study import Study, Target
from ._threads import available_cores, on_threads, single_threaded

_T = TypeVar("_T")
_IN_R = ("backend", "written_gam")  # and so of no use in another process


class _kept(Generic[_T]):
    """A property that is worked out once, on one thread so that its rounding never varies."""

    def __init__(self, function: Callable[["Analysis"], _T]) -> None:
        self.function = function

    def __get__(self, analysis: "Analysis", owner: type | None = None) -> _T:
        if analysis is None:
            return self
        name = self.function.__name__
        if name not in analysis.known:
            with single_threaded():
                analysis.known[name] = self.function(analysis)
        return analysis.known[name]


@dataclass(frozen=True, eq=False)
class Analysis:
    """`known` holds what has been worked out. A saved result arrives with it filled."""

    design: Design
    network: Specification | None
    gam: str
    gam_description: str
    engines: Engines
    seed: int
    known: dict[str, Any] = field(default_factory=dict, repr=False)

    @_kept
    def backend(self) -> Backend:
        return choose_backend(self.gam)

    @_kept
    def study(self) -> Study:
        return Study.of(self.design, self.backend, self.engines, self.seed)

    @_kept
    def chosen(self) -> Specification | None:
        """The user's network, tuned."""
        return self.network and tuned(self.study, self.network)

    @_kept
    def learner(self) -> Learner | None:
        if isinstance(self.chosen, TorchNetwork) and self.chosen.factory is None:
            raise StorageError(
                "A torch module of your own is not saved with a result, so this one cannot run "
                "further tests. Fit again, with the same network and seed."
            )
        return Learner.of(self.design, self.chosen, self.seed) if self.chosen else None

    @_kept
    def paper_network(self) -> Specification:
        return self.chosen or tuned(self.study, PAPER_CANDIDATES)

    @_kept
    def paper_learner(self) -> Learner:
        return self.learner or Learner.of(self.design, self.paper_network, self.seed)

    @_kept
    def predictor(self) -> Predictor:
        if self.learner:
            return Predictor.trained(self.study, self.learner)
        return Predictor.cross_fitted(self.study)

    @_kept
    def written_gam(self) -> Attempt:
        return written_gam(self.design, self.backend)

    @_kept
    def comparison(self) -> Comparison:
        return compare(self.design, self.backend, self.written_gam)

    @_kept
    def gam_curves(self) -> list[Array]:
        return gam_curves(self.design, self.written_gam)

    @_kept
    def baselines(self) -> _diagnostics.Baselines:
        return _diagnostics.baselines(self.study)

    @_kept
    def explained(self) -> dict[str, float]:
        """Out of fold, by "network", "lm" and "gam"."""
        target = Target(self.design.y, self.design.family, self.design.offset)
        network = _diagnostics.explained(target, self.predictor.held_out, self.study)
        return {"network": network, **self.baselines.explained}

    @_kept
    def ignored_by_comparison(self) -> list[str]:
        return _diagnostics.ignored_by_comparison(self.design, self.baselines.dispersion)

    def slopes(self, positions: Iterable[int], n_jobs: int | None = None) -> Array:
        """``(terms, 2)``: these terms' slopes and standard errors."""
        known, positions = self.known.setdefault("slopes", {}), list(positions)
        if new := [self.design.terms[p] for p in positions if p not in known]:
            found = self._on_threads([partial(slope, self.study, term) for term in new], n_jobs)
            known |= {term.position: value for term, value in zip(new, found, strict=True)}
        return np.array([known[position] for position in positions]).reshape(-1, 2)

    def doubts(
        self, groups: dict[str, tuple[int, ...]], method: str, n_jobs: int | None
    ) -> list[str]:
        """Warnings about testing these terms by this method."""
        terms = {name: tuple(self.design.terms[p] for p in group) for name, group in groups.items()}
        study = self.study
        jobs = [partial(_diagnostics.predictability, study, group) for group in terms.values()]
        explained, *shares = self._on_threads([lambda: self.explained, *jobs], n_jobs)
        predictable = dict(zip(groups, shares, strict=True))
        doubts = [*_diagnostics.about_determined(predictable), *self.baselines.warnings]
        with single_threaded():
            doubts += _diagnostics.about_order(study, terms, self.predictor.held_out)
            if method == "permutation":
                doubts += _diagnostics.about_permutation(study, predictable)
        doubts += _diagnostics.about_explained(explained)
        return doubts + _diagnostics.about_fit(explained, self.network is not None)

    def _on_threads(self, jobs: list[Callable[[], Any]], n_jobs: int | None) -> list[Any]:
        count = min(n_jobs or available_cores(), self.study.fits_at_once)
        return on_threads(operator.call, jobs, count)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "known": {k: v for k, v in self.known.items() if k not in _IN_R}}
