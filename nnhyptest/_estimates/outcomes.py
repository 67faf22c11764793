"""A multinomial response's estimates: those of each outcome against the first."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._design import Design
from .._design.responses import Categories
from .._engines.specification import Specification
from .._hypotheses.setup import on_first_use
from .._null.study import Study
from . import diagnostics
from .analysis import Analysis
from .comparison import Comparison, compare_outcomes


def analysis_of(design: Design, *settings: Any) -> Analysis:
    kind = Outcomes if isinstance(design.response, Categories) else Analysis
    return kind(design, *settings)


@dataclass(eq=False)
class OneOutcome(Analysis):
    whole: Analysis = field(kw_only=True)
    level: int = field(kw_only=True)

    @property
    def has_link_slopes(self) -> bool:
        return True

    @on_first_use
    def study(self) -> Study:
        return self.whole.study.between(0, self.level)

    @on_first_use
    def chosen(self) -> Specification | None:
        return self.whole.chosen


class Outcomes(Analysis):
    @on_first_use
    def outcomes(self) -> dict[str, Analysis]:
        response = self.design.response
        assert isinstance(response, Categories)
        settings = self.network, self.gam, self.gam_description, self.engines, self.seed
        return {
            name: OneOutcome(
                replace(self.design, response=response.between(0, level)),
                *settings,
                whole=self,
                level=level,
            )
            for level, name in enumerate(response.levels[1:], 1)
        }

    @property
    def parts(self) -> dict[str, Analysis]:
        return self.outcomes

    @on_first_use
    def comparison(self) -> Comparison:
        each = [(part.design, part.written_gam) for part in self.parts.values()]
        return compare_outcomes(self.design, self.backend, each)

    @on_first_use
    def baselines(self) -> diagnostics.Baselines:
        each = [part.baselines for part in self.parts.values()]
        warnings = tuple(dict.fromkeys(warning for own in each for warning in own.warnings))
        return diagnostics.Baselines(_means([own.explained for own in each]), 1.0, warnings)

    @on_first_use
    def explained(self) -> dict[str, float]:
        return _means([part.explained for part in self.parts.values()])

    def residuals(self) -> Array:
        return np.concatenate([part.residuals() for part in self.parts.values()])


def _means(shares: list[dict[str, float]]) -> dict[str, float]:
    return {model: float(np.mean([own[model] for own in shares])) for model in shares[0]}
