"""From the text of a formula to its terms, each a tuple of syntax trees. patsy expands them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import patsy
from patsy.infix_parser import ParseNode
from patsy.parse_formula import parse_formula

from ..._base import limits
from ..._base.errors import FormulaError
from ..._base.text import shortened
from .grammar import EXAMPLE, parse, unreadable
from .names import Token, find_column, tokens
from .scope import Scope
from .tree import COMPARING, Call, Constant, Dot, Name, Node, precedence, walk, written

# What R's write.csv leaves as the name of its row names, and what readers make of that.
_ROW_NAMES = re.compile(r"|Unnamed: \d+|\.\.\.1|rownames")
_CROSSINGS = ("+", "-", "*", "/", ":", "**")
Terms = list[tuple[Node, ...]]


def sides(formula: str) -> tuple[list[Token], list[Token]]:
    found = list(tokens(formula))
    if found.count(("operator", "~")) != 1:
        raise FormulaError(f"The formula needs one '~' after the response, {EXAMPLE}.")
    at = found.index(("operator", "~"))
    if not at:
        raise FormulaError(f"The formula needs one response left of the '~', {EXAMPLE}.")
    return found[:at], found[at + 1 :]


def read_expression(formula: str, side: Sequence[Token], scope: Scope) -> Node:
    """The left side, which is arithmetic."""
    try:
        return scope.resolved(parse(formula, side))
    except RecursionError:
        raise unreadable(formula, "it chains too many operators.") from None


def read_side(formula: str, side: Sequence[Token]) -> Node:
    try:
        return parse(formula, side)
    except RecursionError:
        raise unreadable(formula, "it chains too many operators.") from None


def expand(formula: str, side: Node, scope: Scope, reserved: Iterable[str]) -> Terms:
    """The right side's terms. A dot takes no `reserved` column, nor an offset's or strata's."""
    symbols = _Symbols(scope)
    try:
        tree = symbols.tree(side, set(reserved))
        terms = patsy.ModelDesc.from_formula(tree).rhs_termlist
    except patsy.PatsyError as error:
        raise unreadable(formula, f"{symbols.in_words(error.message).rstrip('.')}.") from None
    except (RecursionError, MemoryError):
        raise unreadable(formula, "it chains too many operators.") from None
    if patsy.INTERCEPT not in terms:
        raise FormulaError("A network always has an intercept. Remove '- 1' or '0 +'.")
    return [tuple(symbols.nodes[f.code] for f in term.factors) for term in terms if term.factors]


def is_condition(node: Node) -> bool:
    match node:
        case Call("(", [inner]):
            return is_condition(inner)
        case Call("%in%", [_, Constant() | Call("c" | ":" | "seq" | "(")]):
            return any(isinstance(each, Constant) for each in walk(node.arguments[1]))
        case Call("|" | "||", operands):
            return any(map(is_condition, operands))
    return precedence(node) <= COMPARING


def _check_unwrapped(node: Node, whole_side: bool) -> None:
    """Outside I(), a bar marks a random effect, and a comparison swallows the terms around it."""
    if not isinstance(node, Call) or precedence(node) > COMPARING:
        return
    if not is_condition(node):
        raise FormulaError(
            "A random effect is a summand of its own, as in y ~ x + (1 | g), and absorbed factors "
            "come last, as in y ~ x | g."
        )
    for operand in node.arguments if whole_side or node.function == "!" else ():
        match operand:
            case Call(sign, [_, _]) if sign in _CROSSINGS:
                raise FormulaError(
                    f"Outside I(), {node.function!r} takes in the terms around it: R would read "
                    f"{shortened(written(node), 60)} as one term. Wrap the condition, as in "
                    "a + I(x > 3)."
                )
        _check_unwrapped(operand, whole_side)


class _Symbols:
    """Placeholders ``_0``, ``_1``, ... for what the operators of a formula combine."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.symbols: dict[str, str] = {}
        self.nodes: dict[str, Node] = {}

    def of(self, node: Node) -> str:
        symbol = self.symbols.setdefault(written(node, repr), f"_{len(self.symbols)}")
        self.nodes[symbol] = node
        return symbol

    def in_words(self, code: str) -> str:
        return re.sub(r"\b_\d+\b", lambda match: written(self.nodes[match[0]]), code)

    def tree(self, side: Node, reserved: set[str]) -> Any:
        code = self._code(side)
        for node in self.nodes.values():
            if isinstance(node, Call) and node.function in ("offset", "strata"):
                reserved.update(each.text for each in walk(node) if isinstance(each, Name))
        dot = self._dot(reserved, code.count(".")) if "." in code else ""
        tree = _balanced(parse_formula("~ " + " ".join(dot if c == "." else c for c in code)))
        self._count_terms(tree)
        return tree

    def _code(self, side: Node) -> list[str]:
        """Without recursion, since a sum may have thousands of terms."""
        code: list[str] = []
        ahead: list[Node | str] = [side]
        while ahead:
            match node := ahead.pop():
                case str():
                    code.append(node)
                case Dot():
                    code.append(".")
                case Constant(int() | float() as number):
                    code.append(repr(number))
                case Call("(", [inner]):
                    ahead += [")", inner, "("]
                case Call(sign, operands) if sign in _CROSSINGS:
                    ahead += [operands[-1], sign, *operands[:-1]]
                case Call("%in%", [inner, outer]) if not is_condition(node):  # nesting
                    ahead += [")", outer, ":", inner, "("]
                case _:
                    _check_unwrapped(node, node is side)
                    code.append(self.of(self.scope.resolved(node)))
        return code

    def _dot(self, reserved: set[str], n_dots: int) -> str:
        columns = self.scope.columns
        others = [c for c in columns if c not in reserved and not _ROW_NAMES.fullmatch(c)]
        if not others:
            raise FormulaError("The dot stands for no column: the data holds only the response.")
        _check_size(len(others) * n_dots)
        return f"({' + '.join(self.of(Name(find_column(c, columns, []))) for c in others)})"

    def _count_terms(self, node: Any) -> int:
        """At most how many terms `node` expands to, known before patsy spends the time on it."""
        counts = [self._count_terms(child) for child in node.args]
        if node.type == "**":
            if counts[0] == 1:
                base = self.in_words(node.args[0].token.extra or "x")
                raise FormulaError(
                    f"A bare power of {base} is not arithmetic in a formula. For a square, write "
                    f"I({base}^2); for any curve, s({base})."
                )
            power = node.args[1].token.extra or ""
            order = min(int(power[:3]), counts[0]) if power.isdigit() else 1
            _check_size(counts[0] ** order // math.factorial(order))
            count = sum(math.comb(counts[0], k + 1) for k in range(order))
        elif node.type in ("*", "/", ":"):
            count = math.prod(counts) + (sum(counts) if node.type != ":" else 0)
        elif node.type == "-":
            count = counts[0]
        else:
            count = sum(counts) or 1
        _check_size(count)
        return count


def _check_size(n_terms: int) -> None:
    if n_terms > limits.FORMULA_TERMS:
        raise FormulaError(
            f"The formula expands to more terms than the limit of {limits.FORMULA_TERMS:,}. "
            "Name fewer columns or interactions; the network finds interactions by itself."
        )


def _balanced(node: Any) -> Any:
    """The same tree with long sums made shallow, since patsy recurses once for each operator."""
    summands = []
    first = node
    while first.type == "+" and len(first.args) == 2:
        first, last = first.args
        summands.append(last)
    if not summands:
        return ParseNode(node.type, node.token, [_balanced(a) for a in node.args], node.origin)
    level = [_balanced(summand) for summand in (first, *reversed(summands))]
    while len(level) > 1:
        pairs = [level[i : i + 2] for i in range(0, len(level), 2)]
        level = [ParseNode("+", node.token, p, node.origin) if p[1:] else p[0] for p in pairs]
    return level[0]
