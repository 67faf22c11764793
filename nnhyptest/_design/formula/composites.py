"""Terms such as ``I(a*b)`` or ``log(a + b)`` whose variables are terms as well.

As an input of the network, such a term would give `a` away to the null model of `a`, and no
variable could be tested with the others held fixed. It is an interaction of those terms instead.
"""

from collections.abc import Sequence

from .expressions import Expression, without_i
from .tree import Call, Name, Node, children, walk

# With constants for their other arguments, these lose nothing of a variable, or only its sign.
_REVERSIBLE = {
    *("I", "+", "-", "*", "/", "log", "log10", "log1p", "log2", "exp", "sqrt", "asinh", "qlogis"),
    *("scale", "center", "standardize", "as.numeric"),
}


def _varies(node: Node) -> bool:
    if isinstance(node, Call) and node.function in ("mean", "median", "sd", "min", "max"):
        return False
    return isinstance(node, Name) or any(map(_varies, children(node)))


def _reveals(node: Node) -> bool:
    """Whether the one variable of `node` can be worked out from its values."""
    if not isinstance(node, Call):
        return isinstance(node, Name)
    varying = [child for child in children(node) if _varies(child)]
    return node.function in _REVERSIBLE and len(varying) == 1 and _reveals(varying[0])


def _position(node: Node, terms: Sequence[Expression]) -> int | None:
    if not any(isinstance(each, Name) for each in walk(node)):
        return None
    expression = Expression.checked(node)
    return terms.index(expression) if expression in terms else None


def determined(expressions: Sequence[Expression]) -> dict[Expression, list[Expression]]:
    """Those that are made of others, with these others.

    Terms of one numeric variable are left alone: the design joins them along that variable. It
    cannot do so for the powers of a factor's ``as.numeric(g)``.
    """
    free: list[Expression] = []
    made = {}
    for expression in sorted(expressions, key=lambda e: (len(e.variables), len([*walk(e.tree)]))):
        if expression.variables[1:]:
            sources = _sources_among(expression.tree, free)
        else:
            parts = [*walk(expression.tree)] if expression.counted_columns else []
            sources = [k for k, e in enumerate(free) if e.counted_columns and e.tree in parts][:1]
        if sources:
            made[expression] = [free[k] for k in sources]
        else:
            free.append(expression)
    return made


def factors_among(node: Node, terms: Sequence[Expression]) -> list[int] | None:
    """The positions of the `terms` of which `node` is just the product."""
    if (position := _position(node, terms)) is not None:
        return [position]
    match without_i(node):
        case Call("*", [left, right]):
            a, b = factors_among(left, terms), factors_among(right, terms)
            return a + b if a and b and not {*a} & {*b} else None
    return None


def _sources_among(node: Node, terms: Sequence[Expression]) -> list[int] | None:
    """The positions of `terms` that determine `node`, or `None` if they do not."""
    if (position := _position(node, terms)) is not None:
        return [position]
    if isinstance(node, Name):
        own = (k for k, term in enumerate(terms) if term.variables == (node.text,))
        return next(([k] for k in own if _reveals(terms[k].tree)), None)
    found: list[int] = []
    for child in children(node):
        if (sources := _sources_among(child, terms)) is None:
            return None
        found += sources
    return list(dict.fromkeys(found))
