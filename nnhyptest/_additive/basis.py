"""An additive model's columns, rotated so that each penalty is diagonal."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import chain
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.columns import Columns
from .._design import Response
from .._design.terms import standardised
from .curvatures import Curvatures
from .model import Component, Model
from .reml import AdditiveFit, fit_additive

NO_CURVES: Any = None  # for a linear model


@dataclass(frozen=True)
class Basis:
    """Column 0 is the intercept. Columns of one `block` share a smoothing parameter."""

    matrix: Columns
    penalty: Array  # (columns,), 0 where a column is free
    block: Array  # (columns,)
    spans: dict[Component, range]

    @cached_property
    def mean_squares(self) -> Array:
        return self.matrix.gram().diagonal() / len(self.matrix)

    def columns(self, components: Iterable[Component]) -> Array:
        return np.array([0, *chain.from_iterable(map(self._columns_of, components))])

    @cached_property
    def _known(self) -> dict[Component, list[int]]:
        return {}

    def _columns_of(self, component: Component) -> list[int]:
        if (found := self._known.get(component)) is None:
            found = self._known[component] = [
                c for piece in pieces(component) for c in self.spans[piece]
            ]
        return found

    def part(self, columns: Array) -> "Basis":
        matrix = self.matrix.take(columns)
        return Basis(matrix, self.penalty[columns], self.block[columns], {})

    def lines(self, components: Iterable[Component]) -> "Basis":
        columns = self.columns(components)
        return self.part(columns[self.penalty[columns] == 0])

    def of(self, components: Iterable[Component]) -> "Basis":
        return self.part(self.columns(components))

    def unpenalised(self) -> "Basis":
        return self.part(np.flatnonzero(self.penalty == 0))

    def plus(self, more: "Basis | None") -> "Basis":
        if more is None:
            return self
        penalty, block = np.append(self.penalty, more.penalty), np.append(self.block, more.block)
        return Basis(Columns.of(self.matrix, more.matrix), penalty, block, {})

    def fit(self, response: Response) -> AdditiveFit:
        return fit_additive(self.matrix, self.penalty, self.block, response)

    def fit_as_penalised(self, response: Response) -> AdditiveFit:
        """With its penalties as they stand, and no smoothing parameters."""
        none = 0 * self.penalty
        return fit_additive(self.matrix, none, none, response, self.penalty)


def pieces(component: Component) -> list[Component]:
    """A smooth is its line and its curvature."""
    line = Component("line", component.variables, component.terms)
    if component.kind == "smooth":
        return [line, replace(component, kind="curvature")]
    return [line if component.kind == "line" else component]


def build_basis(model: Model, curvatures: Curvatures = NO_CURVES) -> Basis:
    """`model` has "ti" in place of any "te"."""
    n_rows = len(model.offset)
    parts = [(Columns.of(np.ones((n_rows, 1))), np.zeros(1))]
    spans, at = {}, 1
    for component in dict.fromkeys(piece for whole in model.components for piece in pieces(whole)):
        if component.kind == "curvature":
            matrix, penalty = curvatures(model, component.variables[0], component)
            parts.append((Columns.of(matrix), penalty))
        else:
            margins = (_margin(model, at, component, curvatures) for at in component.variables)
            parts.append(reduce(_tensor, margins))
        spans[component] = range(at, at := at + len(parts[-1][1]))
    matrices, penalties = zip(*parts, strict=True)
    block = np.repeat(np.arange(len(parts)), [len(penalty) for penalty in penalties])
    return Basis(Columns.of(*matrices), np.concatenate(penalties), block, spans)


def _margin(
    model: Model, at: int, component: Component, curvatures: Curvatures
) -> tuple[Columns, Array]:
    variable = model.variables[at]
    if variable.ridge:
        return Columns.of(variable.ridge[0]), variable.ridge[1]
    if count := len(variable.levels):
        return Columns.of_levels(variable.values, count), np.zeros(count - 1)
    line = standardised(variable.values)[:, None]
    if component.is_parametric:
        return Columns.of(line), np.zeros(1)
    matrix, penalty = curvatures(model, at, component)
    return Columns.of(line, matrix), np.append(0, penalty)


def _tensor(a: tuple[Columns, Array], b: tuple[Columns, Array]) -> tuple[Columns, Array]:
    matrix = a[0].dense[:, :, None] * b[0].dense[:, None, :]
    return Columns.of(matrix.reshape(len(matrix), -1)), np.add.outer(a[1], b[1]).ravel()
