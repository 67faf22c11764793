"""The default test, step by step. The numbers are those of docs/method.md."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._base.seeds import Key
from ..._null.resampling import draw
from ..._null.residual_null import ResidualNull
from ..._null.sample import Sample
from ..asymptotic import algorithm as asymptotic
from ..curves import Statistics, mean_square
from ..learner import Learner
from ..nulls import fit_alone, fit_null
from ..outcome import Computed, Scores
from ..question import Question
from .combination import NETWORKS_SHARES, PILOT, USERS_SHARES, Combination
from .learners import Learners


@dataclass(frozen=True)
class Bootstrap:
    """Of what the learners find in one null's residuals."""

    null: ResidualNull
    learners: Learners
    key: Key
    combination: Combination | None = None
    made: list[Callable[[range], Statistics]] = field(default_factory=list)  # in this process

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "made": []}

    def statistics(self, sample: Sample, replicates: range) -> Statistics:
        if not self.made:
            self.made.append(self._learning(sample))
        return self.made[0](replicates)

    def _learning(self, sample: Sample) -> Callable[[range], Statistics]:
        null, learn = self.null, self.learners.learning(sample, self.key)
        projection, matrix = null.projection.on_own_columns(sample.basis.matrix)

        def statistics(replicates: range) -> Statistics:
            residuals = draw(self.key, replicates, null.reference.draw, null.observed)  # 5. Draw.
            if sample.steps.projects:
                residuals = projection(matrix, residuals)
            size = np.sqrt(
                mean_square(null.observed[None] if sample.knows_variances else residuals)
            )
            return learn(residuals / np.where(size > 0, size, 1)[:, None])  # 6. Learn.

        return statistics


@dataclass(frozen=True)
class WildResampler:
    """A multinomial response has a bootstrap for each pair of levels, and the harmonic mean of
    their rough p-values. Drawing each by itself is cautious, by Šidák's inequality."""

    bootstraps: list[Bootstrap]
    scores: Scores

    def sampler(self, sample: Sample) -> Callable[[range], Array]:
        def statistics(replicates: range) -> Array:
            each = zip(self.bootstraps, sample.comparisons, strict=True)
            found = [b.combination(b.statistics(s, replicates)) for b, s in each if b.combination]
            with np.errstate(invalid="ignore"):  # a network may have diverged
                return np.logaddexp.reduce(found) - np.log(len(found))

        return statistics


def prepare(
    question: Question, learner: Learner | None, sample: Sample
) -> WildResampler | Computed:
    """Steps 1 to 4 are the score tests. The last, counting and joining, is `Resampled`'s."""
    if question.is_unreplicated(sample.design):
        return Computed.of(1.0)
    if learner:
        shares, scores = USERS_SHARES[question.kind], Scores()
    else:
        computed, shares = asymptotic.outcome(question, sample), networks_shares(sample, question)
        if not shares:
            return computed
        scores = Scores(computed.pvalue, 1 - sum(shares.values()))
    each = [_piloted(own, question, learner, shares) for own in sample.comparisons]
    return WildResampler(each, scores)


def networks_shares(sample: Sample, question: Question) -> dict[str, float]:
    """Of the statistics that this test has."""
    design, terms = sample.design, question.terms(sample.design)
    if not sample.trains_on_residuals or question.is_of_lines(design):
        return {}
    can_curve = any(term.can_curve for term in terms)
    can_interact = question.is_pair or bool(design.other_columns(terms))
    is_of_block = question.kind == "association" and any(term.block for term in terms)
    return {
        name: share
        for name, share in NETWORKS_SHARES["block" if is_of_block else question.kind].items()
        if (can_curve if name == "other_curves" else can_interact)
        and name not in sample.steps.statistics_left_out
    }


def _piloted(
    sample: Sample, question: Question, learner: Learner | None, shares: dict[str, float]
) -> Bootstrap:
    if learner and question.hypothesis == "association":  # it must find the line too
        null = fit_alone(sample, question, "not at all")
    else:
        null = fit_null(sample, question)
    learners = Learners(question, null, learner, tuple(shares))
    bootstrap = Bootstrap(null, learners, question.key(sample.key))
    width = sample.engines.of(learner and learner.network).width
    blocks = (range(first, first + width) for first in range(-PILOT // width * width, 0, width))
    pilot = (bootstrap.statistics(sample, block) for block in blocks)
    return replace(bootstrap, combination=Combination.of(pilot, shares))
