"""A summary as plain data, which each form lays out in its own way."""

from dataclasses import dataclass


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
    call: str
    tables: list[Table]
    facts: list[str]
    notes: list[str]
    warnings: list[str]
