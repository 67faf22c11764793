"""The formula language, which is R's. Nothing in a formula is ever executed."""

from .blocks import WrittenBlock
from .expressions import Expression
from .groups import Factor, RandomTerm, name_of
from .names import as_typed, find_column, loosely, names_in
from .terms import (
    Composite,
    Formula,
    Interaction,
    WrittenCovariate,
    parse_expression,
    parse_formula,
    term_name,
)
from .values import Value, label

__all__ = [
    "Composite",
    "Expression",
    "Factor",
    "Formula",
    "Interaction",
    "RandomTerm",
    "Value",
    "WrittenBlock",
    "WrittenCovariate",
    "as_typed",
    "find_column",
    "label",
    "loosely",
    "name_of",
    "names_in",
    "parse_expression",
    "parse_formula",
    "term_name",
]
