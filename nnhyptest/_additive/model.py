"""An additive model as plain data, and what a back end does with one."""

from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._base.arrays import Array
from .._base.errors import BackendError
from .._design import Design, Response, Term
from .._design.aliasing import redundant
from .._design.families import Family
from .._design.terms import DEFAULT_K, moments, standardised
from .._design.working_model import ROWS_PER_COEFFICIENT


class NotConvergedError(BackendError):
    """A bounded fit ran out of steps."""


@dataclass(frozen=True)
class Variable:
    name: str
    values: Array
    levels: tuple[str, ...] = ()
    ridge: tuple[Array, Array] | None = None  # a block's components, and the penalty on each


@dataclass(frozen=True)
class Component:
    """One summand, with the positions of its `variables` and of the design's `terms` behind them.

    `kind` is "line" (also of a factor), "smooth", "curvature" (a smooth less its line), "product",
    "te" or "ti".
    """

    kind: str
    variables: tuple[int, ...]
    terms: frozenset[int]
    k: int = 0
    bs: str = "cr"

    @property
    def is_parametric(self) -> bool:
        return self.kind in ("line", "product")


@dataclass(frozen=True)
class Model:
    response: Response
    variables: tuple[Variable, ...]
    components: tuple[Component, ...]

    @property
    def family(self) -> Family:
        return self.response.family

    @property
    def offset(self) -> Array:
        return self.response.offset

    @property
    def work(self) -> float:
        """To which mgcv's time is in proportion: rows times coefficients squared times smooths."""
        return float(len(self.offset) * self.size**2 * len(self._smooths))

    @property
    def size(self) -> int:
        """About the number of its coefficients."""
        levels = sum(len(variable.levels[2:]) for variable in self.variables)
        return len(self.components) + levels + sum(e.k ** len(e.variables) for e in self._smooths)

    @property
    def _smooths(self) -> list[Component]:
        return [component for component in self.components if not component.is_parametric]

    def keeping(self, components: list[Component]) -> "Model":
        return replace(self, components=tuple(components))

    def without(self, term: Term) -> "Model":
        return self.keeping([e for e in self.components if term.position not in e.terms])

    def standardised(self, uncentred: Container[int] = ()) -> "Model":
        """The same model, in units that no solver has trouble with."""

        def scaled(at: int, values: Array) -> Array:
            return values / moments(values)[1] if at in uncentred else standardised(values)

        variables = (
            v if v.levels else replace(v, values=scaled(at, v.values))
            for at, v in enumerate(self.variables)
        )
        return replace(self, variables=tuple(variables))

    def linear(self) -> "Model":
        """With lines for smooths, and products for tensor smooths."""
        kinds = ("product" if len(e.variables) > 1 else "line" for e in self.components)
        components = tuple(replace(e, kind=k) for e, k in zip(self.components, kinds, strict=True))
        return replace(self, components=components, variables=tuple(map(_free, self.variables)))


def _free(variable: Variable) -> Variable:
    """A block without its penalty: whole if there is room, and else its leading components."""
    if variable.ridge is None:
        return variable
    matrix, penalty = variable.ridge
    kept = (penalty == 0) | (len(penalty) * ROWS_PER_COEFFICIENT <= len(matrix))
    return replace(variable, ridge=(matrix[:, kept], 0 * penalty[kept]))


class Test(NamedTuple):
    statistic: float
    df: float
    pvalue: float


class Fitted(Protocol):
    eta: Array  # the fit on the link scale
    warnings: list[str]

    def test(self, component: Component) -> Test:
        """Of one component."""

    def against(self, smaller: Any) -> Test:
        """Of the components that another fit of the same back end lacks."""

    def at(self, rows: Array) -> Array:
        """The fit less its offset, with each variable taken from a row of its own.

        `rows` is ``(variables, points)``.
        """


class Native(Fitted, Protocol):
    def native(self) -> Any:
        """The library's own object."""


class Fitter(Protocol):
    @property
    def name(self) -> str: ...

    def fit(self, model: Model, *, bounded: bool = False) -> Fitted:
        """A `bounded` fit gives up after a fixed number of steps."""


class Backend(Fitter, Protocol):
    description: str

    def spline(self, values: Array, k: int, bs: str) -> tuple[Array, Array]:
        """A ``(rows, functions)`` basis and its penalty matrix."""

    def fit(self, model: Model, *, bounded: bool = False) -> Native: ...


def working_model(design: Design, *, as_written: bool = False) -> Model:
    """The formula's model. Unless `as_written`, ``te(a, b)`` is ``s(a) + s(b) + ti(a, b)``."""
    variables = [
        Variable(f.name, f.values, f.levels, (f.block.scores, f.block.penalty) if f.block else None)
        for f in design.covariates
    ]
    variables += [Variable(t.name, t.values) for t in design.terms if len(t.covariates) > 1]
    owner = {covariate: term.position for term in design.terms for covariate in term.covariates}
    in_tensor = {m for i in design.interactions if i.kind == "te" for m in i.members}
    components = [
        Component("smooth" if f.k else "line", (at,), frozenset([owner[at]]), f.k, f.written.bs)
        for at, f in enumerate(design.covariates)
        if not (as_written and at in in_tensor and f.written.wrapper == "implied")
    ]
    for interaction in design.interactions:
        kind = "ti" if interaction.kind == "te" and not as_written else interaction.kind
        terms = frozenset(owner[member] for member in interaction.members)
        components.append(Component(kind, interaction.members, terms, interaction.k or 0))
    for composite in design.composites:
        terms = frozenset(owner[member] for member in composite.members)
        components.append(Component("line", (len(variables),), terms))
        variables.append(Variable(composite.name, composite.values))
    return Model(design.response, tuple(variables), tuple(components))


def identified(design: Design, model: Model, term: Term | None = None) -> Model:
    """The same fit by fewer coefficients: a level that other factors determine joins the first.

    The `term` loses all that it can, so that its own test is that of ``drop1()``. A factor in an
    interaction keeps its levels, which mean more there.
    """
    if not design.aliases.size:
        return model
    crossed = {
        at
        for component in model.components
        if component.variables[1:]
        for at in component.variables
    }
    columns, variables = redundant(design.aliases, term.columns if term else ()), [*model.variables]
    for at, factor in enumerate(design.covariates):
        if factor.levels and at not in crossed:
            stay = np.r_[True, ~np.isin(factor.columns, columns)]
            values = ((stay.cumsum() - 1) * stay)[factor.values]
            variables[at] = Variable(factor.name, values, tuple(compress(factor.levels, stay)))
    return replace(model, variables=tuple(variables))


def own_components(design: Design, term: Term) -> list[Component]:
    """The term's line, and its curvature if it can bend, whatever the formula says of it."""
    first, own = design.covariates[term.covariates[0]], frozenset([term.position])
    axis = term.covariates[0]
    if len(term.covariates) > 1:
        axis = len(design.covariates) + sum(
            len(t.covariates) > 1 for t in design.terms[: term.position]
        )
    line = Component("line", (axis,), own)
    if not term.can_curve:
        return [line]
    k = max(3, min(first.k or DEFAULT_K, term.n_distinct, design.largest_k))
    return [line, Component("curvature", (axis,), own, k, first.written.bs)]
