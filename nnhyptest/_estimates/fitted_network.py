"""The network behind `predict`, `derivatives` and the plots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .._additive.reml import fit_additive
from .._base.arrays import Array
from .._base.columns import Columns
from .._base.errors import ArgumentError, StorageError
from .._design import Design, Response
from .._design.design import Rows
from .._engines import Engines
from .._engines.network import Inputs
from .._hypotheses.derivatives import at_level
from .._hypotheses.learner import Learner, response_task
from .._null.cross_fit import best_weight, cross_fit, near
from .._null.sample import Sample
from .._null.soft_clip import SoftClip
from .._null.stages.deep_network import MOST_CURVING
from .._null.stages.shallow_network import SHALLOW
from .._null.units import N_FOLDS

CELLS_AT_ONCE = 200_000
FAINT = 0.02  # of the largest curve's variance


@dataclass(frozen=True)
class FittedNetwork:
    """On the link scale: a line, plus `scale` times the mean output of some copies of a network."""

    network: Any  # `None` for a user's module in a saved result
    weights: Array  # (copies, weights)
    scale: float
    line: Array  # the intercept, then a slope for each input, and for each minor component
    soft_clip: SoftClip | None
    fitted: Array
    held_out: Array

    @classmethod
    def cross_fitted(cls, sample: Sample) -> "FittedNetwork":
        """The null model's network, on all inputs.

        On few rows it overfits, and no GAM is blended in here, so it is shrunk toward its line.
        """
        design = sample.design
        response = design.response
        matrix = Columns.of(np.ones((design.n_rows, 1)), design.inputs, design.rows().minor)
        ridges = [t.block.penalty[t.block.n_leading :] for t in design.terms if t.block]
        ridges.insert(0, np.zeros(1 + design.n_inputs))
        blocks = np.repeat(np.arange(len(ridges)), list(map(len, ridges)))
        lines = fit_additive(matrix, np.concatenate(ridges), blocks, response)
        seen, key = sample.other_columns(()), sample.key.child("predictor")
        inputs, given = (
            sample.clipped[:, seen],
            (response, lines, sample.units, sample.engines, key),
        )
        fits = (cross_fit(SHALLOW, inputs, mask, *given) for mask in _masks(sample, response))
        fit = min(fits, key=lambda fit: float(response.deviance(fit.held_out)))
        added = fit.held_out - fit.linear_held_out
        weight = best_weight(response, fit.linear_held_out, added)
        line = fit.linear.mean(axis=0)
        held_out = near(lines.out_of_fold(sample.units.folds), lines) + weight * added
        network = cls(
            *fit.network.widened(fit.weights, seen, design.n_inputs),
            weight * fit.scale,
            line,
            sample.soft_clip,
            np.empty(0),
            held_out,
        )
        return replace(network, fitted=network.link(sample.engines, design.rows())[0])

    @classmethod
    def trained(cls, sample: Sample, learner: Learner) -> "FittedNetwork":
        """A user's network on all rows. Five more copies, one for each fold, judge its fit."""
        design, inputs = sample.design, Inputs(sample.design.inputs.dense)
        response = design.response
        task, scaling = response_task(
            inputs, np.tile(design.response.y, (N_FOLDS + 1, 1)), response
        )
        rows = np.vstack([sample.units.training_weights(), np.ones(design.n_rows)])
        weights = learner.train(replace(task, weights=rows * task.weights))
        centre, scale = scaling.centre[0, 0], float(scaling.scale[0, 0])
        with np.errstate(all="ignore"):
            output = learner.evaluate(weights, inputs)[0].astype(float)
            if response.is_profiled and np.isfinite(output).all():
                # It learnt beside the baseline or thresholds of no effect, which shrink an effect.
                columns, free = Columns.of(np.c_[np.ones(design.n_rows), output[-1]]), np.zeros(2)
                centre, scale = fit_additive(columns, free, free, response).coefficients
            eta = centre + scale * output + design.response.offset
        line = np.append(centre, np.zeros(design.n_inputs))
        held_out = eta[sample.units.folds, np.arange(design.n_rows)]
        return cls(learner.network, weights[-1:], scale, line, None, eta[-1], held_out)

    def shifted(self, intercept: float) -> "FittedNetwork":
        line = np.append(self.line[0] + intercept, self.line[1:])
        return replace(
            self, line=line, fitted=self.fitted + intercept, held_out=self.held_out + intercept
        )

    def link(self, engines: Engines, rows: Rows, gradient: bool = False) -> tuple[Array, Array]:
        """The linear predictor, and if asked for, its ``(rows, inputs)`` derivatives."""
        if self.network is None:
            raise StorageError(
                "A torch module of your own is not saved with a result, so this one cannot "
                "predict. Fit again, with the same network and seed."
            )
        if not np.isfinite(self.fitted).all():
            raise ArgumentError("The network diverged. Give it a lower learning_rate.")
        engine, n_inputs = engines.of(self.network), rows.inputs.shape[1]
        columns = tuple(range(n_inputs * gradient))
        eta = self.line[0] + rows.inputs @ self.line[1:][:n_inputs] + rows.offset
        eta += rows.minor @ self.line[1 + n_inputs :]
        derivatives = np.tile(self.line[1:][: len(columns)], (len(eta), 1))
        step = CELLS_AT_ONCE // n_inputs
        for part in (slice(at, at + step) for at in range(0, len(eta), step)):
            values = rows.inputs.rows(part).dense
            seen = Inputs(self.soft_clip(values) if self.soft_clip else values)
            output, d = engine.evaluate(self.network, self.weights, seen, columns)
            eta[part] += self.scale * output.mean(axis=0, dtype=float)
            if gradient:
                chain = self.soft_clip.slopes(values) if self.soft_clip else 1
                derivatives[part] += self.scale * d.mean(axis=0, dtype=float) * chain
        return eta, derivatives

    def derivatives(self, design: Design, engines: Engines, rows: Rows, scale: str) -> pd.DataFrame:
        """In the data's units. A factor has each level's contrast with its first."""
        eta, gradient = self.link(engines, rows, gradient=True)
        mean = design.family.mean if scale == "response" else np.asarray
        slope = design.family.mean_derivative(mean(eta)) if scale == "response" else 1
        names, columns = [], []
        for term, tangent in zip(design.single_terms, rows.tangents, strict=False):
            if not term.levels:
                names.append(term.name)
                columns.append((gradient[:, list(term.columns)] * tangent).sum(axis=1) * slope)
                continue
            each = (at_level(design, rows.inputs.dense, term, k) for k in range(len(term.levels)))
            moved = map(Columns.of, each)
            first, *rest = (mean(self.link(engines, replace(rows, inputs=x))[0]) for x in moved)
            columns += [values - first for values in rest]
            names += (
                [f"{term.name}[{level}]" for level in term.levels[1:]] if rest[1:] else [term.name]
            )
        return pd.DataFrame(np.reshape(columns, (-1, len(eta))).T, columns=names)


def _masks(sample: Sample, response: Response) -> Iterator[Array | None]:
    """The units see all inputs; or, since many drown a curve, those that the GAM curves most."""
    yield None
    design, basis = sample.design, sample.basis
    if design.n_inputs > MOST_CURVING:
        columns = basis.columns(sample.components)
        curved = np.zeros(basis.matrix.shape[1])
        curved[columns] = basis.part(columns).fit(response).coefficients
        curved[basis.penalty == 0] = 0
        sizes = np.zeros(design.n_inputs)
        for component in sample.components:
            own = basis.columns([component])
            size = (basis.matrix.take(own) @ curved[own]).var()
            sizes[[c for position in component.terms for c in design.terms[position].columns]] += (
                size
            )
        seen = sizes > max(np.sort(sizes)[-MOST_CURVING - 1], FAINT * sizes.max())
        yield np.tile(seen[sample.other_columns(())], (SHALLOW.hidden[0], 1))
