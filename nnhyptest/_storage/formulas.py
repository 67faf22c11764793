"""A formula's parsed terms as plain data. A saved result is never read by a later grammar."""

from typing import Any

from .._design.formula import (
    Composite,
    Expression,
    Formula,
    Interaction,
    RandomTerm,
    WrittenBlock,
    WrittenCovariate,
)
from .._design.formula.tree import Call, Constant, Name, Node, children


def describe_terms(formula: Formula) -> dict[str, Any]:
    return {
        "response": _describe(formula.response),
        "parts": list(map(_describe, formula.parts)),
        "strata": list(map(_describe, formula.strata)),
        "absorbed": [list(map(_describe, factor)) for factor in formula.absorbed],
        "random": [
            {
                "group": list(map(_describe, each.group)),
                "slopes": list(map(_describe, each.slopes)),
                "has_intercept": each.has_intercept,
            }
            for each in formula.random
        ],
        "blocks": [{"name": each.name, "columns": each.columns} for each in formula.blocks],
        "offsets": list(map(_describe, formula.offsets)),
        "predictors": [
            {
                "expression": _describe(each.expression),
                "wrapper": each.wrapper,
                "k": each.k,
                "bs": each.bs,
                "coding": each.coding and _describe(each.coding),
                "stands_alone": each.stands_alone,
            }
            for each in formula.predictors
        ],
        "interactions": [
            {"kind": each.kind, "members": each.members, "k": each.k}
            for each in formula.interactions
        ],
        "composites": [
            {"expression": _describe(each.expression), "members": each.members}
            for each in formula.composites
        ],
    }


def restore_formula(text: str, stored: dict[str, Any]) -> Formula:
    predictors = (
        WrittenCovariate(
            _restore(each["expression"]),
            each["wrapper"],
            each["k"],
            each["bs"],
            each["coding"] and _restore(each["coding"]),
            each["stands_alone"],
        )
        for each in stored["predictors"]
    )
    return Formula(
        text,
        _restore(stored["response"]),
        tuple(predictors),
        tuple(Interaction(i["kind"], tuple(i["members"]), i["k"]) for i in stored["interactions"]),
        tuple(map(_restore, stored["offsets"])),
        tuple(
            Composite(_restore(c["expression"]), tuple(c["members"])) for c in stored["composites"]
        ),
        tuple(map(_restore, stored["parts"])),
        tuple(map(_restore, stored["strata"])),
        tuple(tuple(map(_restore, factor)) for factor in stored["absorbed"]),
        tuple(
            RandomTerm(
                tuple(map(_restore, each["group"])),
                tuple(map(_restore, each["slopes"])),
                each["has_intercept"],
            )
            for each in stored["random"]
        ),
        tuple(WrittenBlock(each["name"], tuple(each["columns"])) for each in stored["blocks"]),
    )


def _describe(expression: Expression) -> dict[str, Any]:
    """Its tree is flat, with each call before its arguments, since a tree may be very deep."""
    nodes, ahead = [], [expression.tree]
    while ahead:
        nodes.append(_describe_node(node := ahead.pop()))
        ahead += reversed(children(node))
    return {
        "name": expression.name,
        "key": expression.key,
        "variables": expression.variables,
        "tree": nodes,
    }


def _describe_node(node: Node) -> list[Any]:
    match node:
        case Name(text):
            return ["column", text]
        case Constant(float() as number, word):
            return ["float", repr(number), word]  # JSON has no NaN or infinity
        case Constant(value, word):
            return ["constant", value, word]
    assert isinstance(node, Call)
    return ["call", node.function, len(node.arguments), [name for name, _ in node.options]]


def _restore(stored: dict[str, Any]) -> Expression:
    stack: list[Node] = []
    for node in reversed(stored["tree"]):
        match node:
            case ["column", text]:
                stack.append(Name(text))
            case ["float" | "constant" as kind, value, word]:
                stack.append(Constant(float(value) if kind == "float" else value, word))
            case ["call", function, count, names]:
                arguments = tuple(stack.pop() for _ in range(count))
                stack.append(Call(function, arguments, tuple((n, stack.pop()) for n in names)))
    (tree,) = stack
    return Expression(tree, stored["name"], tuple(stored["variables"]), stored["key"])
