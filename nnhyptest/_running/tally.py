"""How far one test has come, and which replicates it needs next."""

from dataclasses import dataclass, field

import numpy as np

from .._base.arrays import Array
from .._hypotheses import Question, Resampler
from .._hypotheses.findings import Settings
from .._hypotheses.outcome import Computed, Outcome, Resampled, Scores, as_extreme
from .tasks import Stretch


@dataclass
class Tally:
    """Stretches may arrive in any order. Only an unbroken run from replicate 0 is counted."""

    question: Question
    settings: Settings
    width: int
    resampler: Resampler | None = None
    computed: Computed | None = None
    scores: Scores = Scores()  # noqa: RUF009 (a tuple)
    task_size: float = 0
    n_in_flight: int = 0
    n_asked: int = 0
    n_counted: int = 0
    n_extreme: int = 0
    _counted: list[Array] = field(default_factory=list)
    _early: dict[int, Array] = field(default_factory=dict)

    @property
    def limits(self) -> tuple[int, int | None]:
        return self.scores.curtailed(self.settings.n_resamples, self.settings.stop_after)

    @property
    def end(self) -> int:
        return -(-(self.limits[0] + 1) // self.width) * self.width

    @property
    def is_done(self) -> bool:
        stop_after = self.limits[1]
        has_stopped = bool(stop_after and self.n_extreme >= stop_after)
        return bool(self.computed) or self.n_counted >= self.end or has_stopped

    @property
    def values(self) -> Array:
        """What a checkpoint keeps: a statistic and its p-value, or the scores and statistics."""
        if self.computed:
            return self.computed.as_array()
        return np.concatenate([self.scores if self._counted else (), *self._counted])

    def resume(self, values: Array) -> None:
        head, statistics = values[:2].tolist(), values[2:]
        if len(statistics):
            self.scores = Scores(*head)
            self.add(0, statistics[: len(statistics) // self.width * self.width])
        elif head:
            self.computed = Computed(*head)

    def add(self, first: int, values: Array) -> None:
        self._early[first] = values
        while len(following := self._early.pop(self.n_counted, np.empty(0))):
            self._counted.append(following)
            resampled = following[0 if self.n_counted else 1 :]
            self.n_extreme += int(as_extreme(self._counted[0][0], resampled).sum())
            self.n_counted += len(following)
        if self.is_done:
            self.resampler = None

    def forget_tasks(self) -> None:
        self.n_in_flight, self.n_asked = 0, self.n_counted
        self._early.clear()

    def next_stretch(self, sharers: int) -> Stretch:
        """Before the null model is fitted, it is all that is left; the task then sets its size.

        The last ones are shorter, so that the workers who share this test finish together.
        """
        size = min(self.task_size, (self.end - self.n_asked) / sharers)
        end = (
            self.n_asked + max(1, int(size / self.width)) * self.width
            if self.resampler
            else self.end
        )
        stop_after = self.limits[1]
        stretch = Stretch(
            range(self.n_asked, end),
            self.width,
            self._counted[0][0] if self._counted else None,
            stop_after and stop_after - self.n_extreme,
        )
        self.n_in_flight, self.n_asked = self.n_in_flight + 1, end
        return stretch

    @property
    def expected_extreme(self) -> float:
        """Among all that have been asked for. The lower it is, the surer further work is needed."""
        return (self.n_extreme + 1) * self.n_asked / max(1, self.n_counted)

    def outcome(self) -> Outcome:
        if self.computed:
            return self.computed
        n_resamples, stop_after = self.limits
        values = np.concatenate(self._counted)[: n_resamples + 1]
        return Resampled.counted(float(values[0]), values[1:], stop_after, self.scores)
