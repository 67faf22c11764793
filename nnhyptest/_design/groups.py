"""The levels of a formula's groups in a table's rows, and the clusters that follow from them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._base.arrays import Array
from .._base.errors import ArgumentError, FormulaError
from .._base.messages import Note
from .._base.text import listed
from .._base.wording import Argument, Text
from .evaluation import coded, evaluated
from .families import BINOMIAL, COX, Family
from .formula import Expression, Factor, Formula, WrittenCovariate, name_of
from .formula.expressions import without_i
from .formula.tree import Call, Constant, Node
from .table.columns import Column

# With fewer levels an absorbed factor is rather a set of regions or seasons than a sample.
FEWEST_IMPLIED = 10
FEWEST_ROWS = 5
YEARS = (1700, 2200)
Columns = dict[str, Column]


class Clustering(NamedTuple):
    name: str
    codes: Array  # numbered from 0 in order of appearance


def combined(parts: Iterable[Array]) -> Array:
    """Each combination of their values, numbered in order of appearance."""
    codes: Array = np.zeros(1, int)
    for part in parts:
        own = pd.factorize(part)[0]
        codes = pd.factorize(codes * (own.max() + 1) + own)[0]
    return codes


def codes_of(factor: Factor, columns: Columns) -> Array:
    return combined(
        columns[each.column].values if each.column else evaluated(each, columns, columns).values
        for each in factor
    )


def is_nested(inner: Array, outer: Array) -> bool:
    return bool(combined([inner, outer]).max() == inner.max())


def family_of(formula: Formula, family: Family) -> Family:
    return {"Surv": COX, "cbind": BINOMIAL}.get(formula.left_function, family)


def conditioned(formula: Formula, family: Family, columns: Columns, notes: list[Note]) -> Formula:
    """A conditional or partial likelihood takes one factor. Any others become terms."""
    family = family_of(formula, family)
    if family == BINOMIAL and formula.strata:
        formula = replace(formula, absorbed=(*formula.absorbed, formula.strata), strata=())
    if not formula.absorbed:
        return formula
    if formula.random:
        raise FormulaError(
            "Absorbed factors and random effects cannot be in one formula. Write the factor as a "
            "term, as in C(year)."
        )
    if family.has_levels:
        raise FormulaError(
            f"Factors cannot be absorbed for {'an' if family.name[0] == 'o' else 'a'} "
            f"{family.name} response. Write large groups as a term, C(g).",
            Text("For small ones pass {cluster=}, which also compares across them."),
        )
    if family not in (BINOMIAL, COX):
        return formula
    finest = max(formula.absorbed, key=lambda factor: codes_of(factor, columns).max())
    others = [factor for factor in formula.absorbed if factor != finest]
    if combinations := [name_of(factor) for factor in others if factor[1:]]:
        raise FormulaError(f"Write {combinations[0]} as a term, with interaction().")
    known = {predictor.expression for predictor in formula.predictors}
    terms = [WrittenCovariate(own, "C") for (own,) in others if own not in known]
    if terms:
        notes.append(
            f"The likelihood is conditional on {name_of(finest)!r} alone, so the terms gain "
            f"{listed(term.expression.name for term in terms)}."
        )
    formula = replace(formula, predictors=(*formula.predictors, *terms), absorbed=(finest,))
    if family == COX:
        return replace(formula, absorbed=(), strata=(*formula.strata, *finest))
    return formula


def with_treatments(formula: Formula, columns: Columns, notes: list[Note]) -> Formula:
    """In ``treated * post | id + year`` the groups determine both terms, and only their product
    has an effect. So it takes their place."""
    factors = [codes_of(factor, columns) for factor in formula.absorbed]

    def number(predictor: WrittenCovariate) -> Node | None:
        value = evaluated(predictor.coding or predictor.expression, columns, columns)
        if not any(is_nested(codes, value.values) for codes in factors):
            return None
        tree, levels = without_i(predictor.expression.tree), coded(value)[1] if value.levels else ()
        if value.has_levels and value.kind != "logical":
            return Call("==", (tree, Constant(levels[1]))) if len(levels) == 2 else None
        return tree

    if len(formula.interactions) != 1 or formula.composites:
        return formula
    members = formula.interactions[0].members
    trees = [tree for at in members if (tree := number(formula.predictors[at]))]
    if formula.interactions[0].kind != "product" or len(trees) < len(members):
        return formula
    product = Expression.checked(reduce(lambda a, b: Call("*", (a, b)), trees))
    names = listed(formula.predictors[at].expression.name for at in members)
    notes.append(f"The groups determine {names}, so the term is their product, {product.name}.")
    others = (own for at, own in enumerate(formula.predictors) if at not in members)
    return replace(
        formula, predictors=(WrittenCovariate(product, "bare"), *others), interactions=()
    )


def informative(formula: Formula, family: Family, columns: Columns, notes: list[Note]) -> Array:
    """The rows of the groups that absorbing leaves something of."""
    family, factors = family_of(formula, family), [codes_of(f, columns) for f in formula.absorbed]
    sides = [evaluated(e, columns, columns).values for e in formula.parts or [formula.response]]
    needed, why = [], "alone in a group"
    if family == BINOMIAL:
        y = sides[0]
        needed = [y > 0, sides[1] > 0] if formula.parts else [y > y.min(), y < y.max()]
        if not formula.parts and len(np.unique(y)) > 2:  # proportions
            needed = [y > 0, y < 1]
        why = "in a group whose response never varies"
    elif family.name == "poisson":
        needed, why = [sides[0] > 0], "alone in a group, or in one without a count"
    kept = np.ones(len(sides[0]), bool)
    while True:
        before = kept.sum()
        for codes in factors:
            kept &= np.bincount(codes, kept)[codes] > 1
            for rows in needed:
                kept &= np.bincount(codes, kept & rows)[codes] > 0
        if kept.sum() == before:
            break
    if kept.sum() < FEWEST_ROWS:
        raise FormulaError(
            f"{'Nearly every' if kept.any() else 'Every'} row is {why}, so absorbing "
            f"{listed(map(name_of, formula.absorbed))} leaves nothing to compare."
        )
    if count := int((~kept).sum()):
        notes.append(f"Rows tell nothing if they are {why}, and were left out: {count:,}.")
    return kept


def clusterings(
    given: Mapping[str, Array],
    formula: Formula,
    columns: Columns,
    may_imply: bool,
    notes: list[Note],
) -> list[Clustering]:
    """None, one, or two that cross, of which the first has more clusters."""
    found = [Clustering(name, combined([values])) for name, values in given.items()]
    random = [Clustering(name_of(t.group), codes_of(t.group, columns)) for t in formula.random]
    if len(random := _outermost(random)) > 1:
        names = [each.name for each in random]
        raise FormulaError(
            f"The random effects of {listed(names)} are crossed, which is not offered.",
            Text(
                "Leave them out and pass {cluster=both}, or absorb them: y ~ x | {sum}.",
                both=names[:2],
                sum=" + ".join(names),
            ),
            "If one lies within the other, write (1 | outer/inner).",
        )
    if len(found := _outermost(found + random)) > 2:
        raise ArgumentError(Argument("cluster"), "takes at most two columns that cross.")
    if not found and may_imply:
        found = _implied(formula, columns, notes)
    return sorted(found, key=lambda each: -each.codes.max())


def _outermost(each: list[Clustering]) -> list[Clustering]:
    kept: list[Clustering] = []
    for own in sorted(each, key=lambda own: own.codes.max()):
        if not any(is_nested(own.codes, other.codes) for other in kept):
            kept.append(own)
    return kept


def _implied(formula: Formula, columns: Columns, notes: list[Note]) -> list[Clustering]:
    """Absorbing a group's level leaves its rows as dependent as they otherwise were."""
    for factor in sorted(formula.absorbed, key=lambda factor: _is_time(factor, columns)):
        if (codes := codes_of(factor, columns)).max() + 1 >= FEWEST_IMPLIED:
            notes.append(
                Text(
                    "The clusters are the groups of {name!r}. {cluster=} names others, and "
                    "{cluster=False} none.",
                    name=name_of(factor),
                )
            )
            return [Clustering(name_of(factor), codes)]
    return []


def _is_time(factor: Factor, columns: Columns) -> bool:
    column = columns[factor[0].variables[0]]
    labels = pd.Series(column.levels or column.values).astype(str)
    years = pd.to_numeric(labels.str.extract(r"^(\d{4})(?:\D|$)")[0])
    return column.kind == "date" or bool(years.between(*YEARS).all())
