"""The network behind `predict`, `derivatives` and the plots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ._additive.reml import fit_additive
from ._arrays import Array
from ._cross_fit import SHALLOW, best_weight, cross_fit, near
from ._derivatives import at_level
from ._design import Design
from ._design.design import Rows
from ._engines import Engines
from ._engines.network import Inputs
from ._errors import ArgumentError, StorageError
from ._learner import Learner, response_task
from ._null_model import MOST_BENDING
from ._study import N_FOLDS, Study, Taming, Target

CELLS_AT_ONCE = 200_000
FAINT = 0.02  # of the largest curve's variance


@dataclass(frozen=True)
class Predictor:
    """On the link scale: a line, plus `scale` times the mean output of some copies of a network."""

    network: Any  # `None` for a user's module in a saved result
    weights: Array  # (copies, weights)
    scale: float
    line: Array  # the intercept, then a slope for each input
    taming: Taming | None
    fitted: Array
    held_out: Array

    @classmethod
    def cross_fitted(cls, study: Study) -> "Predictor":
        """The null model's network, on all inputs.

        On few rows it overfits, and no GAM is blended in here, so it is shrunk toward its line.
        """
        design = study.design
        target = Target(design.y, design.family, design.offset)
        matrix = np.column_stack([np.ones(design.n_rows), design.inputs])
        free = np.zeros(matrix.shape[1])
        lines = fit_additive(matrix, free, free, design.y, design.family, design.offset)
        key = study.key.child("predictor")
        fits = (
            cross_fit(study, SHALLOW, study.tamed, mask, target, lines, key)
            for mask in _masks(study, target)
        )
        fit = min(fits, key=lambda fit: float(design.family.deviance(design.y, fit.held_out)))
        added = fit.held_out - fit.linear_held_out
        weight = best_weight(target, fit.linear_held_out, added)
        line = fit.linear.mean(axis=0)
        held_out = near(lines.out_of_fold(study.folds), lines) + weight * added
        predictor = cls(
            fit.network, fit.weights, weight * fit.scale, line, study.taming, np.empty(0), held_out
        )
        return replace(predictor, fitted=predictor.link(study.engines, design.rows())[0])

    @classmethod
    def trained(cls, study: Study, learner: Learner) -> "Predictor":
        """A user's network on all rows. Five more copies, one for each fold, judge its fit."""
        design, inputs = study.design, Inputs(study.design.inputs)
        target = Target(design.y, design.family, design.offset)
        task, scaling = response_task(inputs, np.tile(design.y, (N_FOLDS + 1, 1)), target)
        rows = np.vstack([study.training_weights, np.ones(design.n_rows)])
        weights = learner.train(study, replace(task, weights=rows))
        centre, scale = scaling.centre[0, 0], float(scaling.scale[0, 0])
        with np.errstate(all="ignore"):
            output = learner.evaluate(study, weights, inputs)[0].astype(float)
            eta = centre + scale * output + design.offset
        line = np.append(centre, np.zeros(design.inputs.shape[1]))
        held_out = eta[study.folds, np.arange(design.n_rows)]
        return cls(learner.network, weights[-1:], scale, line, None, eta[-1], held_out)

    def link(self, engines: Engines, rows: Rows, gradient: bool = False) -> tuple[Array, Array]:
        """The linear predictor, and if asked for, its ``(rows, inputs)`` derivatives."""
        if self.network is None:
            raise StorageError(
                "A torch module of your own is not saved with a result, so this one cannot predict "
                "or plot its effects. Fit again, with the same network and seed."
            )
        if not np.isfinite(self.fitted).all():
            raise ArgumentError("The network diverged. Give it a lower learning_rate.")
        engine, n_inputs = engines.of(self.network), rows.inputs.shape[1]
        columns = tuple(range(n_inputs * gradient))
        eta = self.line[0] + rows.inputs @ self.line[1:] + rows.offset
        derivatives = np.tile(self.line[1:][: len(columns)], (len(eta), 1))
        step = CELLS_AT_ONCE // n_inputs
        for part in (slice(at, at + step) for at in range(0, len(eta), step)):
            values = rows.inputs[part]
            seen = Inputs(self.taming(values) if self.taming else values)
            output, d = engine.evaluate(self.network, self.weights, seen, columns)
            eta[part] += self.scale * output.mean(axis=0, dtype=float)
            if gradient:
                chain = self.taming.slopes(values) if self.taming else 1
                derivatives[part] += self.scale * d.mean(axis=0, dtype=float) * chain
        return eta, derivatives

    def derivatives(self, design: Design, engines: Engines, rows: Rows, scale: str) -> pd.DataFrame:
        """In the data's units. A factor has each level's contrast with its first."""
        eta, gradient = self.link(engines, rows, gradient=True)
        mean = design.family.mean if scale == "response" else np.asarray
        slope = design.family.variance(mean(eta)) if scale == "response" else 1
        names, columns = [], []
        for term, tangent in zip(design.terms, rows.tangents, strict=True):
            if not term.levels:
                names.append(term.name)
                columns.append((gradient[:, list(term.columns)] * tangent).sum(axis=1) * slope)
                continue
            moved = (at_level(design, rows.inputs, term, k) for k in range(len(term.levels)))
            first, *rest = (mean(self.link(engines, replace(rows, inputs=x))[0]) for x in moved)
            columns += [values - first for values in rest]
            names += (
                [f"{term.name}[{level}]" for level in term.levels[1:]] if rest[1:] else [term.name]
            )
        return pd.DataFrame(np.column_stack(columns), columns=names)


def _masks(study: Study, target: Target) -> Iterator[Array | None]:
    """The units see all inputs; or, since many drown a curve, those that the GAM bends most."""
    yield None
    design, basis = study.design, study.basis
    if design.inputs.shape[1] > MOST_BENDING:
        columns = basis.columns(study.effects)
        curved = np.zeros(basis.matrix.shape[1])
        curved[columns] = study.fit_additive(columns, target).coefficients
        curved[basis.penalty == 0] = 0
        sizes = np.zeros(design.inputs.shape[1])
        for effect in study.effects:
            own = basis.columns([effect])
            size = (basis.matrix[:, own] @ curved[own]).var()
            sizes[[c for position in effect.terms for c in design.terms[position].columns]] += size
        seen = sizes > max(np.sort(sizes)[-MOST_BENDING - 1], FAINT * sizes.max())
        yield np.tile(seen, (SHALLOW.hidden[0], 1))
