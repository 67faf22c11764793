"""Formulas as files of format version 1 meant them, so that those open as the analyses they were.

That reading took the left side for a list of terms, a comparison outside I() for a term that ends
at the next ``+``, every bare word for a column, and ``x == "2"`` for a match of Python's spelling
of `x`. It also kept ``I(a*b)`` apart from `a` and `b`, and ``C(x > 3)`` apart from `x`.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import NNHypTestError
from .expressions import Expression
from .names import Token, find_column
from .scope import Scope
from .syntax import expand, sides
from .terms import Formula, collected, parse_formula
from .tree import COMPARISONS, Call, Constant, Name, Node, mapped
from .values import Value


def parse_as_first_read(
    text: str, names: Sequence[str], reserved: list[str], columns: Mapping[str, Value]
) -> tuple[Formula, list[str]]:
    """The formula, and a warning if it has another meaning now."""
    (left, right), scope = map(_made_explicit, sides(text)), Scope(names, [])
    on_left = [find_column(word, names, []) for kind, word in left if kind == "quoted"]
    # The left side had no intercept, so it may remove one.
    ((response,),) = expand(text, [*left, ("operator", "+"), ("number", "1")], scope, ())
    terms = expand(text, right, scope, [*reserved, *on_left])
    formula = collected(text, Expression.checked(response), terms)
    numeric = {p.expression.variables for p in formula.predictors if p.wrapper != "C"}
    predictors = (
        replace(
            p,
            expression=_matching_spelling(p.expression, columns),
            stands_alone=p.wrapper == "C"
            and p.expression.variables in numeric
            and not p.expression.variables[1:]
            and columns[p.expression.variables[0]].kind in ("number", "date", "duration"),
        )
        for p in formula.predictors
    )
    formula = replace(
        formula,
        response=_matching_spelling(formula.response, columns),
        predictors=tuple(predictors),
        offsets=tuple(_matching_spelling(offset, columns) for offset in formula.offsets),
    )
    with suppress(NNHypTestError):
        if parse_formula(text, names, [], reserved) == formula:
            return formula, []
    shown = ", ".join(p.expression.name for p in formula.predictors)
    return replace(formula, reading=1), [
        f"The release that saved this result misread its formula, {' '.join(text.split())!r}. It "
        f"is shown as it was made: with the response {formula.response.name} and the separate "
        f"inputs {shown}, as that release worked them out. Fit it again for what the formula says."
    ]


def _made_explicit(side: list[Token]) -> list[Token]:
    """With every name in backticks, and I() around each operand that is a comparison."""
    found: list[Token] = []
    operand: list[Token] = []
    depth = 0
    for kind, word in [*side, ("operator", "+")]:
        sign = word if kind == "operator" else ""
        if depth or sign in ("", *COMPARISONS) or (sign == "(" and operand):
            depth += (sign == "(") - (sign == ")")
            operand.append(("quoted" if kind == "name" else kind, word))
            if not depth and sign in COMPARISONS:
                operand[:0] = [("function", "I"), ("operator", "(")]
                operand[-1] = ("compared", word)
            continue
        closing = [("operator", ")") for each, _ in operand if each == "compared"]
        found += [("operator" if each == "compared" else each, part) for each, part in operand]
        found += [*closing, (kind, word)]
        operand = []
    return found[:-1]


def _matching_spelling(expression: Expression, columns: Mapping[str, Value]) -> Expression:
    """With constants for the comparisons with text that no row could satisfy."""

    def changed(node: Node) -> Node:
        match node := mapped(changed, node):
            case Call("==" | "!=" as sign, [left, Constant(str() as text)]):
                value = replace(expression, tree=left).evaluate(columns)
                is_factor = value.has_levels and isinstance(left, Name)
                if text not in (value.levels if is_factor else value.values.astype(str)):
                    return Constant(sign == "!=")
                return node if is_factor else Call(sign, (left, Constant(float(text))))
        return node

    tree = changed(expression.tree)
    if tree == expression.tree:
        return expression
    old = replace(expression, tree=tree, key=f"first {expression.key}")
    with suppress(NNHypTestError):
        if (old.evaluate(columns).values == expression.evaluate(columns).values).all():
            return expression
    return old
