"""A summary as plain data, which each form lays out in its own way."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from ..._base.messages import Message, Note, spelt
from ..._base.wording import PYTHON, Call, Spelling


@dataclass(frozen=True)
class Column:
    """`codes` are significance codes, to stand after the cells."""

    heading: str
    cells: list[str]
    group: str = ""
    codes: list[str] | None = None
    is_text: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    names: list[str]
    columns: list[Column]
    legend: tuple[str, ...] = ()  # paragraphs


@dataclass(frozen=True)
class Content:
    call: Call
    tables: list[Table]
    facts: list[Note]
    notes: list[Note]
    warnings: list[Message]
    spelling: Spelling = PYTHON
    spelt_call: str = ""  # if it is not to be shown as Python has it

    @property
    def shown_call(self) -> str:
        formula, *given = (json.loads(each.value) for each in self.call.arguments)
        names = (each.name for each in self.call.arguments[1:])
        options = (f"{name}={_quoted(value)}" for name, value in zip(names, given, strict=True))
        given = [*["model"] * (self.call.function == "audit"), _quoted(formula), *options]
        return self.spelt_call or f"nh.{self.call.function}({', '.join(given)})"

    def spelt(self, said: Iterable[Note | Message]) -> list[str]:
        return [spelt(each, self.spelling) for each in said]


def _quoted(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) and '"' not in value else repr(value)
