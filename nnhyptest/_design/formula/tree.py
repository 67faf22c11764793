"""The syntax tree of an expression. As in R, an operator is a call."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

# From ?Syntax in R. The higher binds the tighter.
COMPARING, SPECIAL, POWER, ATOM = 4, 7, 10, 11
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
BINARY = {
    **dict.fromkeys(("|", "||"), 1),
    **dict.fromkeys(("&", "&&"), 2),
    **dict.fromkeys(COMPARISONS, COMPARING),
    **dict.fromkeys(("+", "-"), 5),
    **dict.fromkeys(("*", "/"), 6),
    **dict.fromkeys(("%%", "%/%", "%in%"), SPECIAL),
    ":": 8,
    "**": POWER,
}
UNARY = {"!": 3, "+": 9, "-": 9}


@dataclass(frozen=True)
class Name:
    text: str
    quoted: bool = False  # so that it is a column, whatever else the word may mean


@dataclass(frozen=True)
class Constant:
    value: bool | int | float | str
    word: str = ""  # such as "pi"


@dataclass(frozen=True)
class Dot:
    pass


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple["Node", ...] = ()
    options: tuple[tuple[str, "Node"], ...] = ()


Node = Name | Constant | Dot | Call


def children(node: Node) -> tuple[Node, ...]:
    if not isinstance(node, Call):
        return ()
    return (*node.arguments, *(value for _, value in node.options))


def levels_of(node: Node) -> Iterator[list[Node]]:
    """The root, then its children, then theirs."""
    level = [node]
    while level:
        yield level
        level = [child for parent in level for child in children(parent)]


def walk(node: Node) -> Iterator[Node]:
    return (each for level in levels_of(node) for each in level)


def mapped(change: Callable[[Node], Node], node: Node) -> Node:
    """The same node with `change` applied to each child."""
    if not isinstance(node, Call):
        return node
    options = tuple((name, change(value)) for name, value in node.options)
    return Call(node.function, tuple(map(change, node.arguments)), options)


def precedence(node: Node) -> int:
    if not isinstance(node, Call):
        return ATOM
    return (UNARY if len(node.arguments) == 1 else BINARY).get(node.function, ATOM)


def written(node: Node, name: Callable[[str], str] = str) -> str:
    """One spelling for each tree, with only the parentheses that it needs."""

    def operand(child: Node, least: int) -> str:
        return written(child, name) if precedence(child) >= least else f"({written(child, name)})"

    match node:
        case Name(text):
            return name(text)
        case Constant(value, word):
            return word or repr(value)
        case Call(sign, [only]) if sign in UNARY:
            return sign + operand(only, ATOM if sign == "!" else UNARY[sign])
        case Call(sign, [left, right]) if sign in BINARY:
            own, space = BINARY[sign], "" if sign in ("**", ":") else " "
            first = operand(left, own + (own in (POWER, COMPARING)))
            return f"{first}{space}{sign}{space}{operand(right, own + (own != POWER))}"
        case Call(function, arguments, options):
            parts = [written(argument, name) for argument in arguments]
            parts += [f"{option}={written(value, name)}" for option, value in options]
            return f"{function.strip('(')}({', '.join(parts)})"
    return "."
