"""The groups that a formula names: absorbed factors after a bar, and random effects."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from ..._base.errors import FormulaError
from ..._base.text import shortened
from .expressions import Expression
from .scope import Scope
from .syntax import is_condition
from .tree import Call, Constant, Dot, Name, Node, walk, written

Factor = tuple[Expression, ...]  # each combination of whose values is a level
_CROSSINGS = ("+", "-", "*", "/", ":", "**")


@dataclass(frozen=True)
class RandomTerm:
    """Its effects within one level of `group` may be correlated."""

    group: Factor
    slopes: tuple[Expression, ...] = ()
    has_intercept: bool = True


class Split(NamedTuple):
    fixed: Node
    absorbed: tuple[Factor, ...]
    random: tuple[RandomTerm, ...]

    @property
    def factors(self) -> list[Factor]:
        return [*self.absorbed, *(term.group for term in self.random)]


def name_of(factor: Factor) -> str:
    return ":".join(each.name for each in factor)


def split_groups(side: Node, scope: Scope) -> Split:
    """Of a formula's right side."""
    absorbed: list[Factor] = []
    if _is_bar(side):
        assert isinstance(side, Call)
        side, after = side.arguments
        if _is_bar(side):
            raise FormulaError(
                "The formula may have one '|', before the factors to absorb, as in "
                "y ~ x | firm + year. Instruments are not offered."
            )
        absorbed = [f for sign, n in _summands(after) for f in _factors(n, scope, sign)]
    kept, bars, smooths = [], [], []
    for sign, node in _summands(side):
        match sign, node:
            case "+", Call("(", [Call(bar, [left, right]) as inner]) if _is_bar(inner):
                bars += _random(left, _factors(right, scope), scope, bar == "|")
            case "+", Call("s", arguments, options) if ("bs", Constant("re")) in options:
                smooths.append([_expression(each, scope) for each in arguments])
            case _:
                kept.append((sign, node))
    fixed = side
    if bars or smooths:
        fixed = Constant(1)
        for sign, node in kept:
            fixed = Call(sign, (fixed, node))
        names = {node.text for node in walk(fixed) if isinstance(node, Name)}
        bars += [_of_smooth(each, names) for each in smooths]
    return Split(fixed, tuple(dict.fromkeys(absorbed)), tuple(dict.fromkeys(bars)))


def _is_bar(node: Node) -> bool:
    return isinstance(node, Call) and node.function in ("|", "||") and not is_condition(node)


def _summands(node: Node) -> list[tuple[str, Node]]:
    """With their signs. A sum may have thousands."""
    found = []
    while isinstance(node, Call) and node.function in ("+", "-") and len(node.arguments) == 2:
        found.append((node.function, node.arguments[1]))
        node = node.arguments[0]
    return [("+", node), *reversed(found)]


def _expression(node: Node, scope: Scope) -> Expression:
    if isinstance(node, Dot | Constant) or (isinstance(node, Call) and node.function in _CROSSINGS):
        raise FormulaError(
            f"{shortened(written(node), 40)} cannot stand beside a '|'. Write a sum of columns, as "
            "in y ~ x | firm + year, or (1 + time | id)."
        )
    return Expression.checked(scope.resolved(node))


def _factors(node: Node, scope: Scope, sign: str = "+") -> list[Factor]:
    """``a:b`` and fixest's ``a^b`` are one factor, and ``a/b`` is ``a`` and that one."""
    match node:
        case _ if sign == "-":
            node = Call("-", (node,))
        case Call("(", [inner]) | Call("factor" | "as.factor" | "C", [inner], []):
            return _factors(inner, scope)
        case Call(":" | "**" | "/" as operator, [left, right]):
            outer, inner_ones = _factors(left, scope), _factors(right, scope)
            return outer * (operator == "/") + [outer[-1] + each for each in inner_ones]
    return [(_expression(node, scope),)]


def _random(left: Node, groups: list[Factor], scope: Scope, are_joint: bool) -> list[RandomTerm]:
    has_intercept, slopes = True, []
    for sign, node in _summands(left):
        match sign, node:
            case ("+", Constant(0) | Call("-", [Constant(1)])) | ("-", Constant(1)):
                has_intercept = False
            case "+", Constant(1):
                has_intercept = True
            case _:
                slopes.append(_expression(node if sign == "+" else Call("-", (node,)), scope))
    if not has_intercept and not slopes:
        raise FormulaError("A random effect needs an intercept or a slope, as in (1 | id).")
    parts = [(tuple(slopes), has_intercept)]
    if not are_joint:
        parts = [((), True)] * has_intercept + [((slope,), False) for slope in slopes]
    return [RandomTerm(group, *part) for group in groups for part in parts]


def _of_smooth(variables: list[Expression], in_fixed_terms: Iterable[str]) -> RandomTerm:
    """In mgcv's ``s(id, x, bs="re")``, the slope is the variable that is also a term."""
    if not variables:
        raise FormulaError('s(bs="re") needs the column of the groups.')
    group = [each for each in variables if not {*each.variables} <= {*in_fixed_terms}]
    group = group or variables[:1]
    slopes = tuple(each for each in variables if each not in group)
    return RandomTerm(tuple(group), slopes, not slopes)
