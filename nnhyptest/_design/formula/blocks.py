"""``block()``: many columns as one term."""

import fnmatch
from collections.abc import Container
from dataclasses import dataclass

from ..._base.errors import FormulaError
from ..._base.text import listed
from .scope import Scope
from .tree import Call, Constant, Name, Node, walk, written

NAMED = 3  # of a block's columns, in its name


@dataclass(frozen=True)
class WrittenBlock:
    name: str
    columns: tuple[str, ...]  # each holds a number in every row, or a vector


def columns_in_blocks(side: Node, scope: Scope) -> list[str]:
    """All that a block may take, which a dot therefore does not."""
    calls = (node for node in walk(side) if isinstance(node, Call) and node.function == "block")
    return [name for call in calls for name in _columns(scope.resolved(call), scope, ())]


def read_block(node: Node, scope: Scope, taken: Container[str]) -> WrittenBlock:
    """A pattern leaves out the columns that are `taken` by the rest of the formula."""
    if isinstance(node, Name):
        return WrittenBlock(node.text, (node.text,))
    assert isinstance(node, Call)
    columns = _columns(node, scope, taken)
    if shared := [name for name in columns if name in taken]:
        raise FormulaError(f"{listed(shared)} cannot be in a block and elsewhere too. Keep one.")
    parts = [str(n.value) if isinstance(n, Constant) else written(n) for n in node.arguments]
    shown = parts if len(parts) <= NAMED else [parts[0], "...", parts[-1]]
    return WrittenBlock(f"block({', '.join(shown)})" if parts[1:] else parts[0], tuple(columns))


def _columns(node: Node, scope: Scope, taken: Container[str]) -> list[str]:
    assert isinstance(node, Call)
    found = []
    for argument in (*node.arguments, *(Constant(0) for _ in node.options)) or [Constant(0)]:
        match argument:
            case Name(text):
                found.append(text)
            case Constant(str() as pattern):
                names = (
                    [pattern]
                    if pattern in scope.columns
                    else fnmatch.filter(scope.columns, pattern)
                )
                if not (names := [name for name in names if name not in taken]):
                    raise FormulaError(f"In block(), {pattern!r} matches no unused column.")
                found += names
            case _:
                raise FormulaError(
                    'block() takes columns, or patterns such as "e*" in which * is any text.'
                )
    return list(dict.fromkeys(found))
