"""What a formula's terms mean: the network's inputs, and the additive working model."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..._base import limits
from ..._base.errors import FormulaError
from ..._base.messages import Note
from ..._base.text import listed
from .blocks import WrittenBlock, columns_in_blocks, read_block
from .composites import determined, factors_among
from .expressions import Expression, without_i
from .groups import Factor, RandomTerm, split_groups
from .left_side import read_left
from .names import tokens
from .scope import Scope
from .syntax import Terms, expand, read_expression, read_side, sides
from .tree import Call, Constant, Name, Node, children, walk

BASES = ("cr", "tp", "ps", "cs", "ts", "cc")
_OPTIONS = {"lin": (), "offset": (), "s": ("k", "bs"), "te": ("k",), "ti": ("k",)}
_CODINGS = ("factor", "C", "relevel", "ordered", "as.ordered", "droplevels")


@dataclass(frozen=True)
class WrittenCovariate:
    """`wrapper` is "lin", "s", "C", "block", "bare", or "implied" if only an interaction names
    it.

    `coding` is the whole of a term such as ``relevel(g, "b")``, which goes by the name of `g`.
    """

    expression: Expression
    wrapper: str
    k: int | None = None
    bs: str = "cr"
    coding: Expression | None = None
    stands_alone: bool = False  # even beside other terms of its variable


@dataclass(frozen=True)
class Interaction:
    """`kind` is "te", "ti" or "product"; `members` are positions among the predictors."""

    kind: str
    members: tuple[int, ...]
    k: int | None = None


@dataclass(frozen=True)
class Composite:
    """A function of the predictors at `members` that is not their product, as ``I(a/b)``."""

    expression: Expression
    members: tuple[int, ...]


@dataclass(frozen=True)
class Formula:
    text: str
    response: Expression
    predictors: tuple[WrittenCovariate, ...]
    interactions: tuple[Interaction, ...]
    offsets: tuple[Expression, ...]
    composites: tuple[Composite, ...] = ()
    parts: tuple[Expression, ...] = ()  # of a response in Surv() or cbind()
    strata: tuple[Expression, ...] = ()  # each combination of which has its own baseline hazard
    absorbed: tuple[Factor, ...] = ()
    random: tuple[RandomTerm, ...] = ()
    blocks: tuple[WrittenBlock, ...] = ()

    @property
    def groups(self) -> tuple[Expression, ...]:
        factors = (self.strata, *self.absorbed, *(term.group for term in self.random))
        return tuple(each for factor in factors for each in factor)

    @property
    def slopes(self) -> tuple[Expression, ...]:
        return tuple(slope for term in self.random for slope in term.slopes)

    @property
    def left_function(self) -> str:
        """That holds its `parts`, if it has any."""
        tree = self.response.tree
        return tree.function if self.parts and isinstance(tree, Call) else ""

    @property
    def left_expressions(self) -> tuple[Expression, ...]:
        """All that is needed to fit, and not to predict."""
        return (*(self.parts or [self.response]), *self.groups, *self.slopes)

    @property
    def right_expressions(self) -> tuple[Expression, ...]:
        own = (p.coding or p.expression for p in self.predictors)
        return (*own, *self.offsets, *(c.expression for c in self.composites))

    @property
    def right_variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for e in self.right_expressions for name in e.variables))

    @property
    def factor_variables(self) -> set[str | None]:
        """Columns whose cells are labels, whatever they look like, unless also used as numbers."""
        factors = [p for p in self.predictors if p.wrapper == "C" and p.expression.column]
        own = {p.coding or p.expression for p in factors}
        labels = {each.column for each in (*(p.expression for p in factors), *self.groups)}
        numbers = set[str | None]()
        for each in {self.response, *self.groups, *self.slopes, *self.right_expressions} - own:
            for node in walk(each.tree):
                names = {child.text for child in children(node) if isinstance(child, Name)}
                match node:
                    case Call("==" | "!=", [_, Constant(str())]):
                        pass
                    case Call("factor" | "interaction", _, []) if names:
                        labels |= names
                    case Call("factor" | "ordered", [Name(), *rest], options) if _has_text(
                        [*rest[:1], *(value for key, value in options if key == "levels")]
                    ):
                        labels |= names
                    case _:
                        numbers |= names
        return labels - numbers - {None}


def _has_text(nodes: Iterable[Node]) -> bool:
    inner = (each for node in nodes for each in walk(node))
    return any(isinstance(each, Constant) and isinstance(each.value, str) for each in inner)


def parse_formula(
    text: str,
    columns: Sequence[str],
    notes: list[Note],
    reserved: Iterable[str] = (),
    vectors: Container[str] = (),
) -> Formula:
    """Read `text` against a table's column names. What was not taken literally is noted.

    The columns that hold `vectors` are blocks.
    """
    (left, right), scope = sides(text), Scope(columns, notes)
    response, parts = read_left(read_expression(text, left, scope))
    terms, strata = [], list[Expression]()
    split = split_groups(read_side(text, right), scope)
    grouping = [name for factor in split.factors for each in factor for name in each.variables]
    reserved, blocks = [*reserved, *response.variables, *grouping], list[Node]()
    for term in expand(text, split.fixed, scope, reserved + columns_in_blocks(split.fixed, scope)):
        match term:
            case [Call("block") as node]:
                blocks.append(node)
            case [Name(name) as node] if name in vectors:
                blocks.append(node)
            case _ if any(_is_block(node, vectors) for factor in term for node in walk(factor)):
                raise FormulaError(
                    "A block is a term by itself, in no product or function. The networks find its "
                    "interactions."
                )
            case [Call("strata", [_, *_] as groups, [])]:
                strata += map(Expression.checked, groups)
            case _:
                terms.append(term)
    formula = _with_composites(collected(text, response, terms))
    formula = replace(formula, parts=parts, strata=tuple(strata))
    formula = replace(formula, absorbed=split.absorbed, random=split.random)
    taken = {*reserved, *formula.right_variables, *(n for e in strata for n in e.variables)}
    for block in blocks:
        own = read_block(block, scope, taken)
        formula, taken = replace(formula, blocks=(*formula.blocks, own)), taken | {*own.columns}
    notes += _about_main_effects(formula, terms)
    return formula


def _is_block(node: Node, vectors: Container[str]) -> bool:
    if isinstance(node, Name):
        return node.text in vectors
    return isinstance(node, Call) and node.function == "block"


def parse_expression(text: str, columns: Sequence[str], notes: list[Note]) -> Expression:
    return Expression.checked(read_expression(text, list(tokens(text)), Scope(columns, notes)))


def _about_main_effects(formula: Formula, right: Terms) -> list[str]:
    """Those that the model has, though the formula leaves them out. A ``te()`` includes its own."""
    alone = (_unwrapped(term[0]) for term in right if len(term) == 1)
    stated = {
        member.expression
        for kind, members, _ in alone
        if kind not in ("ti", "offset")
        for member in members
    }
    if not (added := [p.expression.name for p in formula.predictors if p.expression not in stated]):
        return []
    return [
        f"The formula has {listed(added)} only in an interaction, but every model here also has "
        f"the main effect{'s' * (len(added) > 1)}, which R would leave out."
    ]


def term_name(text: str, columns: Sequence[str]) -> str:
    """The name of one term, however a formula may write it."""
    ((tree,),) = expand(text, read_side(text, list(tokens(text))), Scope(columns, []), ())
    if _is_block(tree, ()):
        return read_block(tree, Scope(columns, []), ()).name
    (predictor,) = _unwrapped(tree)[1]
    return predictor.expression.name


def collected(text: str, response: Expression, right: Terms) -> Formula:
    """With each expression on the right as a predictor of its own."""
    predictors: dict[Expression, WrittenCovariate] = {}
    interactions: dict[frozenset[int], Interaction] = {}
    offsets = []
    for term in right:
        parts = [_unwrapped(factor) for factor in term]
        kind, members, options = parts[0]
        if len(parts) > 1:
            if any(part[0] not in ("bare", "lin", "C") for part in parts):
                raise FormulaError(
                    "s(), te(), ti() and offset() cannot be part of a product. For a smooth "
                    "interaction write te(a, b), and for a product a:b."
                )
            kind, options = "product", {}
            members = [replace(p, wrapper="implied") if w == "bare" else p for w, (p,), _ in parts]
        elif kind == "offset":
            offsets.append(members[0].expression)
            continue
        for member in members:
            known = predictors.get(member.expression, member)
            predictors[member.expression] = _merged(known, member)
        if len(members) > 1:
            order = list(predictors)
            positions = tuple(dict.fromkeys(order.index(m.expression) for m in members))
            _add_interaction(interactions, Interaction(kind, positions, options.get("k")))
    on_both_sides = {v for e in predictors for v in e.variables} & set(response.variables)
    # A change from baseline may be adjusted for that baseline.
    if predictors and on_both_sides == set(response.variables):
        raise FormulaError(
            f"The response, {listed(sorted(on_both_sides))}, is also on the right-hand side. "
            "Remove it there."
        )
    return Formula(
        text, response, tuple(predictors.values()), tuple(interactions.values()), tuple(offsets)
    )


def _with_composites(formula: Formula) -> Formula:
    """With the predictors that others determine turned into interactions of those."""
    made = determined([p.expression for p in formula.predictors])
    if not made:
        return formula
    kept = [p for p in formula.predictors if p.expression not in made]
    terms = [p.expression for p in kept]
    numbers = [p.expression if p.wrapper != "C" else formula.response for p in kept]
    interactions: dict[frozenset[int], Interaction] = {}
    composites, parts = [], []
    for position, predictor in enumerate(formula.predictors):
        expression = predictor.expression
        if expression not in made:
            parts.append([terms.index(expression)])
            continue
        factors = factors_among(expression.tree, numbers)
        crossed = [i.kind for i in formula.interactions if position in i.members]
        if predictor.wrapper in ("s", "C") or any(not factors or k != "product" for k in crossed):
            names = listed(source.name for source in made[expression])
            raise FormulaError(
                f"{expression.name!r} is made of other terms, {names}, so none can be tested with "
                "the others held fixed. Write te(a, b) or a*b in its place, or leave those out."
            )
        parts.append(factors or [])
        if factors and len(factors) <= limits.INTERACTION_ORDER:
            if predictor.wrapper != "implied":
                _add_interaction(interactions, Interaction("product", tuple(sorted(factors))))
        else:
            members = tuple(map(terms.index, made[expression]))
            composites.append(Composite(expression, members))
    for interaction in formula.interactions:
        members = tuple(k for member in interaction.members for k in parts[member])
        if len(set(members)) < len(members):
            raise FormulaError("An interaction names one term twice. Write it as I(a^2 * b).")
        _add_interaction(interactions, replace(interaction, members=members))
    return replace(
        formula,
        predictors=tuple(kept),
        interactions=tuple(interactions.values()),
        composites=tuple(composites),
    )


def _add_interaction(known: dict[frozenset[int], Interaction], new: Interaction) -> None:
    if not 2 <= len(new.members) <= limits.INTERACTION_ORDER:
        raise FormulaError(
            f"An interaction takes 2 to {limits.INTERACTION_ORDER} different terms. The network "
            "finds higher ones by itself."
        )
    if known.setdefault(frozenset(new.members), new).kind != new.kind:
        raise FormulaError("The formula states one interaction in two ways. Keep one of them.")


def _merged(old: WrittenCovariate, new: WrittenCovariate) -> WrittenCovariate:
    """A predictor named twice, as by a dot and by a wrapper, takes the more explicit form."""
    for vague in ("implied", "bare"):
        if vague in (old.wrapper, new.wrapper):
            return new if old.wrapper == vague else old
    if old.wrapper == new.wrapper == "C":
        if old.coding and new.coding and old.coding != new.coding:
            raise FormulaError(
                f"{old.expression.name!r} is coded in two ways, by {old.coding.name} and by "
                f"{new.coding.name}. Keep one."
            )
        return old if old.coding else new
    if old != new:
        raise FormulaError(
            f"{old.expression.name!r} is in the formula twice, in {old.wrapper}() and in "
            f"{new.wrapper}(). Keep one: a smooth includes its line."
        )
    return old


def _unwrapped(tree: Node) -> tuple[str, list[WrittenCovariate], dict[str, Any]]:
    match tree:
        case Call(wrapper, arguments, keywords) if wrapper in _OPTIONS:
            if wrapper in ("te", "ti") and len(arguments) < 2:
                raise FormulaError(f"{wrapper}() takes two or three terms. For one, write s(x).")
            if wrapper not in ("te", "ti") and len(arguments) != 1:
                hint = " For a smooth of two, write te(a, b)." if wrapper == "s" else ""
                raise FormulaError(f"{wrapper}() takes one term.{hint}")
            options = {name: _option(wrapper, name, value) for name, value in keywords}
            expressions = [Expression.checked(argument) for argument in arguments]
            if wrapper in ("te", "ti"):
                return wrapper, [WrittenCovariate(each, "implied") for each in expressions], options
            return wrapper, [WrittenCovariate(expressions[0], wrapper, **options)], options
    whole, inner, is_plain = Expression.checked(tree), without_i(tree), True
    while isinstance(inner, Call) and inner.function in _CODINGS and inner.arguments:
        is_plain &= inner.function == "factor" and len(children(inner)) == 1
        if any(isinstance(n, Name) for child in children(inner)[1:] for n in walk(child)):
            break
        inner = inner.arguments[0]
    if inner is not without_i(tree):
        return (
            "C",
            [WrittenCovariate(Expression.checked(inner), "C", coding=None if is_plain else whole)],
            {},
        )
    return "bare", [WrittenCovariate(whole, "bare")], {}


def _option(wrapper: str, name: str, node: Node) -> Any:
    value = node.value if isinstance(node, Constant) else None
    if name not in _OPTIONS[wrapper]:
        offered = listed(_OPTIONS[wrapper]) or "none"
        hint = " In place of by=g, write x:g." if name == "by" else ""
        raise FormulaError(f"{wrapper}() has no option {name!r}; it has {offered}.{hint}")
    if name == "k" and not (isinstance(value, int) and 3 <= value <= limits.BASIS_SIZE):
        raise FormulaError(f"k in {wrapper}() must be a whole number, 3 to {limits.BASIS_SIZE}.")
    if name == "bs" and value not in BASES:
        raise FormulaError(f"bs in s() must be one of {', '.join(map(repr, BASES))}, or 're'.")
    return value
