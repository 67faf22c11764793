"""The predictors as covariates of the model, and as terms that can be tested."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.columns import Columns
from .._base.errors import DataError
from .._base.wording import Text
from .blocks import Block
from .evaluation import coded, evaluated, value_at
from .formula import Expression, WrittenBlock, WrittenCovariate
from .formula.tree import Name
from .table.columns import Column

DEFAULT_K = 10
# A bare term with fewer distinct values, such as a count of alleles, is a line.
VALUES_FOR_A_SMOOTH = 5
# A factor's indicators are centred and divided by this, the deviation of a balanced one. Their own
# deviations would blow up a rare level.
INDICATOR_SCALE = 0.5
# More levels than this, with fewer rows each, are subjects or matched sets, and should be absorbed.
SPARSE_LEVELS, ROWS_FOR_A_LEVEL = 200, 10
SEEN_LEVELS = 32  # of a factor; its rarer ones are inputs only to a network of the user's


@dataclass(frozen=True)
class Covariate:
    """One predictor of the formula. A factor's `values` index its `levels`."""

    written: WrittenCovariate
    values: Array
    levels: tuple[str, ...]
    n_distinct: int
    columns: tuple[int, ...]  # of the network's inputs
    k: int  # of its smooth in the working model; 0 for a line or a factor
    block: Block | None = None  # if it is one; its `values` are then the first component

    @property
    def name(self) -> str:
        return self.written.expression.name

    def encoded(self, values: Array) -> Array:
        """``(rows, columns)``: the values, or indicators of all levels but the first; or a block's
        leading components."""
        if self.block:
            return self.block.scores[:, : self.block.n_leading]
        if self.levels:
            return (values[:, None] == np.arange(1, len(self.levels))).astype(float)
        return values[:, None]

    def standardised(self) -> tuple[Columns, Array]:
        """Its `encoded` values; and ``(2, columns)``, their centres and scales."""
        if (count := len(self.levels)) > 2:
            shares = np.bincount(self.values.astype(int), minlength=count)[1:] / len(self.values)
            inputs = Columns.of_levels(self.values, count, INDICATOR_SCALE)
            return inputs, np.array([shares, np.full(count - 1, INDICATOR_SCALE)])
        raw = self.encoded(self.values)
        centre, scale = found = np.array([moments(column) for column in raw.T]).T
        return Columns.of((raw - centre) / scale), found

    @property
    def n_seen(self) -> int:
        """Of its inputs, by the package's own networks."""
        return min(len(self.columns), SEEN_LEVELS) if self.levels else len(self.columns)


@dataclass(frozen=True)
class Term:
    """What a test is about: a covariate, or all the covariates that are made of one variable.

    `values` is the axis of its effect: the covariate's values, or that variable's. `tangent` is
    ``(rows, columns)``, the derivative of its standardised inputs along that axis.
    """

    name: str
    position: int
    covariates: tuple[int, ...]
    columns: tuple[int, ...]
    values: Array
    levels: tuple[str, ...]
    n_distinct: int
    tangent: Array
    kind: str = ""  # of its column, if its values are those of one
    block: Block | None = None

    @property
    def can_curve(self) -> bool:
        return not self.levels and not self.block and self.n_distinct > 2

    @cached_property
    def scale(self) -> float:
        return moments(self.values)[1]

    @property
    def standardised(self) -> Array:
        return standardised(self.values)


def moments(values: Array) -> tuple[float, float]:
    """The mean and standard deviation, without overflow for values in any units."""
    size = np.abs(values).max() or 1.0
    return float((values / size).mean() * size), float((values / size).std() * size)


def standardised(values: Array) -> Array:
    centre, scale = moments(values)
    return (values - centre) / scale


def is_constant(values: Array) -> bool:
    """Up to rounding, as ``0.3`` and ``0.1 + 0.2`` are."""
    return bool(values.max() / 2 - values.min() / 2 <= 1e-15 * np.abs(values).max())


def read_covariate(
    written: WrittenCovariate, columns: dict[str, Column], first_column: int
) -> Covariate:
    expression, wrapper = written.expression, written.wrapper
    name, column = expression.name, columns.get(expression.column or "")
    if column and column.kind == "factor" and not written.coding:
        values, levels = column.values, column.levels
    else:
        value = evaluated(written.coding or expression, columns, columns)
        values, levels = coded(value) if value.has_levels or wrapper == "C" else (value.values, ())
    if is_constant(values):
        raise DataError(
            f"{name!r} has the same value in all {len(values):,} complete rows, so it can have "
            "no effect. Remove it from the formula."
        )
    _check_levels(name, wrapper, len(levels), len(values))
    n_distinct = len(levels) or len(np.unique(standardised(values).round(12)))
    smooth = wrapper == "s" or (wrapper != "lin" and n_distinct >= VALUES_FOR_A_SMOOTH)
    k = min(written.k or DEFAULT_K, n_distinct) if smooth and not levels else 0
    inputs = tuple(range(first_column, first_column + max(1, len(levels) - 1)))
    return Covariate(written, values, levels, n_distinct, inputs, k if k >= 3 else 0)


def block_covariate(written: WrittenBlock, values: Array, first_column: int) -> Covariate:
    name, block = written.name, Block.of(written.name, values)
    own = WrittenCovariate(
        Expression(Name(name), name, written.columns, name), "block", stands_alone=True
    )
    inputs = tuple(range(first_column, first_column + block.n_leading))
    return Covariate(own, block.scores[:, 0], (), len(values), inputs, 0, block)


def _check_levels(name: str, wrapper: str, n_levels: int, n_rows: int) -> None:
    if n_levels > 2 and wrapper in ("s", "lin"):
        raise DataError(
            f"{wrapper}() needs numbers, but {name!r} is a factor. Write C({name}), or convert "
            "the column to numbers."
        )
    if n_levels > max(2, 0.75 * n_rows):
        raise DataError(
            f"{name!r} has {n_levels:,} levels in {n_rows:,} rows, so it looks like an "
            f"identifier. Leave it out; after a dot, write '. - {name}'."
        )
    if n_levels > min(limits.LEVELS, max(SPARSE_LEVELS, n_rows // ROWS_FOR_A_LEVEL)):
        raise DataError(
            f"{name!r} has {n_levels:,} levels in {n_rows:,} rows. The limit is {limits.LEVELS:,}, "
            f"and past {SPARSE_LEVELS} each needs {ROWS_FOR_A_LEVEL} rows on average.",
            f"To compare rows within its levels, as this formula does, absorb it: y ~ x | {name}.",
            Text(
                "Merging levels, leaving it out ('. - {name}') or {cluster=} alone also compares "
                "rows across them, which estimates another effect.",
                name=name,
            ),
        )


def grouped(covariates: list[Covariate], columns: dict[str, Column]) -> list[tuple[str, list[int]]]:
    """Each term's name and covariates: those of a single numeric variable go together."""
    groups: dict[str | int, list[int]] = {}
    numeric = {f.written.expression.variables for f in covariates if not f.levels}
    for position, covariate in enumerate(covariates):
        variable = covariate.written.expression.variables[0]
        joins = (
            not covariate.block
            and covariate.written.expression.variables == (variable,)
            and (variable,) in numeric
            and columns[variable].kind != "factor"
            and not covariate.written.stands_alone
        )
        groups.setdefault(variable if joins else position, []).append(position)
    return [
        (str(key) if len(members) > 1 else covariates[members[0]].name, members)
        for key, members in groups.items()
    ]


def chain_rule(
    covariates: list[Covariate], variable: str, values: Array, fitted: dict[str, Column]
) -> Array:
    """``(rows, columns)``: the derivative in `variable` of covariates made of it alone.

    Of the differences to the left and to the right it takes the smaller, which is also right
    beside a jump, as in ``I(x > 3)``, and at the edge of a domain.
    """
    reference = fitted[variable].values
    step = 1e-7 * np.maximum(moments(reference)[1], 1e-3 * np.abs(values))
    derivatives = []
    for covariate in covariates:
        if covariate.levels or covariate.written.expression.is_stepped:
            derivatives.append(_across_steps(covariate, reference, values))
            continue
        left, here, right = (
            value_at(covariate.written.expression, fitted, {variable: values + side * step}).values
            for side in (-1, 0, 1)
        )
        before, after = (here - left) / step, (right - here) / step
        derivatives.append(np.where(np.isnan(after) | (abs(before) < abs(after)), before, after))
    return np.nan_to_num(np.column_stack(derivatives))


def _across_steps(covariate: Covariate, reference: Array, values: Array) -> Array:
    """Rounded values follow their variable, though they are flat between steps. Levels do not."""
    heights, step = np.unique(covariate.values, return_inverse=True)
    middles, first = np.unique(np.bincount(step, reference) / np.bincount(step), return_index=True)
    if covariate.levels or len(middles) < 3:
        return np.zeros((len(values), len(covariate.columns)))
    return np.interp(values, middles, np.gradient(heights[first], middles))
