"""A multinomial response's estimates: those of each outcome against the first."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.messages import merged
from .._comparison.comparison import Comparison, compare_outcomes
from .._design import Design
from .._design.responses import Categories
from .._diagnostics import diagnostics
from .._engines.specification import Specification
from .._hypotheses.setup import on_first_use
from .._null.sample import Sample
from .analysis import Analysis
from .fitted_network import FittedNetwork
from .joint_lines import deviance, joint_lines, out_of_fold


def analysis_of(design: Design, *settings: Any) -> Analysis:
    kind = Outcomes if isinstance(design.response, Categories) else Analysis
    return kind(design, *settings)


@dataclass(eq=False)
class OneOutcome(Analysis):
    multinomial: "Outcomes" = field(kw_only=True)
    level: int = field(kw_only=True)

    @property
    def has_link_slopes(self) -> bool:
        return True

    @on_first_use
    def sample(self) -> Sample:
        return self.multinomial.sample.between(0, self.level)

    @on_first_use
    def chosen(self) -> Specification | None:
        return self.multinomial.chosen

    @on_first_use
    def fitted_network(self) -> FittedNetwork:
        return self.multinomial.networks[self.level - 1]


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
                multinomial=self,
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

    @property
    def _lines(self) -> Array:
        return np.c_[np.ones(self.design.n_rows), self.design.inputs.dense]

    @on_first_use
    def networks(self) -> list[FittedNetwork]:
        design, matrix = self.design, self._lines
        own = [part.trained_network() for part in self.parts.values()]
        fitted, held_out = np.transpose([(each.fitted, each.held_out) for each in own], (1, 2, 0))
        if not np.isfinite([fitted, held_out]).all():  # a user's network has diverged
            return own
        lines = joint_lines(design, matrix, fitted, design.response.row_weights)
        held_out = out_of_fold(design, matrix, held_out, self.sample.units.folds)
        return [
            replace(
                each,
                line=each.line + np.pad(line, (0, len(each.line) - len(line))),
                fitted=each.fitted + matrix @ line,
                held_out=held,
            )
            for each, line, held in zip(own, lines.T, held_out.T, strict=True)
        ]

    def _explained(self, links: Array) -> float:
        design, weights = self.design, self.design.response.row_weights
        totals = np.bincount(design.response.y.astype(int), weights)
        flat = np.tile(np.log(totals[1:] / totals[0]), (design.n_rows, 1))
        with np.errstate(all="ignore"):
            return 1 - deviance(design, links, weights)[0] / deviance(design, flat, weights)[0]

    @on_first_use
    def baselines(self) -> diagnostics.Baselines:
        sample, folds, parts = self.sample, self.sample.units.folds, self.parts.values()
        basis = sample.basis.of(sample.components)
        gams = np.column_stack([basis.fit(p.design.response).out_of_fold(folds) for p in parts])
        shares = {
            name: self._explained(
                out_of_fold(self.design, basis.unpenalised().matrix.dense, links, folds)
            )
            for name, links in (("lm", 0 * gams), ("gam", gams))
        }
        warnings = merged(warning for part in parts for warning in part.baselines.warnings)
        return diagnostics.Baselines(shares, 1.0, warnings)

    @on_first_use
    def explained(self) -> dict[str, float]:
        held_out = np.column_stack([part.fitted_network.held_out for part in self.parts.values()])
        return {"network": self._explained(held_out), **self.baselines.explained}

    def residuals(self) -> Array:
        return np.concatenate([part.residuals() for part in self.parts.values()])
