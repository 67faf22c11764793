"""The default test, step by step. The numbers are those of docs/method.md."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._base.seeds import Key
from ..._null.resampling import draw
from ..._null.study import Study
from ..curves import Statistics, mean_square
from ..learner import Learner
from ..method import Trial
from ..nulls import FittedNull, fit_null
from ..question import Question
from .combination import PILOT, SHARES, Combination
from .panel import Panel


def prepare(question: Question, learner: Learner | None, study: Study) -> Trial:
    nulls = ((each, fit_null(each, question)) for each in study.comparisons)  # 1. Fit the null.
    return joined([piloted(each, question, learner, null) for each, null in nulls])


def joined(trials: "list[WildTrial]") -> Trial:
    return JointTrial(trials) if trials[1:] else trials[0]


def piloted(
    study: Study, question: Question, learner: Learner | None, null: FittedNull
) -> "WildTrial":
    shares = SHARES[question.kind]
    wanted = tuple(name for name in shares if name not in study.steps.statistics_left_out)
    panel = Panel(question.positions, null, learner, wanted)
    trial = WildTrial(null, panel, question.key(study.key))
    width = study.engines.of(learner and learner.network).width
    blocks = (range(first, first + width) for first in range(-PILOT // width * width, 0, width))
    pilot = map(trial.learning(study), blocks)
    return replace(trial, combination=Combination.of(pilot, {n: shares[n] for n in wanted}))


@dataclass(frozen=True)
class WildTrial:
    null: FittedNull
    panel: Panel
    key: Key
    combination: Combination | None = None
    made: list[Callable[[range], Statistics]] = field(default_factory=list)  # in this process

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "made": []}

    def learning(self, study: Study) -> Callable[[range], Statistics]:
        if not self.made:
            self.made.append(self._learning(study))
        return self.made[0]

    def _learning(self, study: Study) -> Callable[[range], Statistics]:
        null, key, learn = self.null, self.key, self.panel.learning(study, self.key)
        is_studentised = _is_studentised(study, null)
        projection, matrix = null.projection.on_own_columns(study.basis.matrix)

        def statistics(replicates: range) -> Statistics:
            residuals = draw(key, replicates, null.law.draw, null.observed)  # 2. Draw.
            if study.steps.projects:
                residuals = projection(matrix, residuals)  # 3. Project.
            size = np.sqrt(mean_square(residuals if is_studentised else null.observed[None]))
            return learn(residuals / np.where(size > 0, size, 1)[:, None])  # 4. Learn.

        return statistics

    def sampler(self, study: Study) -> Callable[[range], Array]:
        """5. Take the statistic. The last step, counting, is `Resampled`'s."""
        statistics, combination = self.learning(study), self.combination
        assert combination
        return lambda replicates: combination(statistics(replicates))


@dataclass(frozen=True)
class JointTrial:
    """Of a multinomial response's pairs of levels: the harmonic mean of their rough p-values.

    Each pair is drawn by itself. For two-sided scores that is cautious, by Šidák's inequality.
    """

    trials: list[WildTrial]

    def sampler(self, study: Study) -> Callable[[range], Array]:
        each = [t.sampler(s) for t, s in zip(self.trials, study.comparisons, strict=True)]

        def statistics(replicates: range) -> Array:
            found = [sampler(replicates) for sampler in each]
            with np.errstate(invalid="ignore"):  # a network may have diverged
                return np.logaddexp.reduce(found) - np.log(len(found))

        return statistics


def _is_studentised(study: Study, null: FittedNull) -> bool:
    """Whether each replicate is divided by its own size, or all by the data's.

    A binary response's law knows its scale. Elsewhere the law's includes the null model's misfit.
    That is a margin worth keeping where the model is in doubt, or where weights put the test on a
    part of a rough surface.
    """
    keeps_margin = null.remarks.is_in_doubt or (null.remarks.is_weighted and not null.is_additive)
    keeps_margin |= study.design.is_survey  # whose law is widened, or has a random scale
    return study.response.family.has_dispersion and not keeps_margin
