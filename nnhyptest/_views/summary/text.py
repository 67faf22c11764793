"""The summary in 80 columns, laid out as R's summary.lm is."""

import itertools

from ..._base.text import display_width, wrapped
from .tables import Column, Content, Table

WIDTH = 80
LONGEST_NAME = 32  # a longer one stands on a line of its own


def as_text(content: Content) -> str:
    parts = [["Call:", *_wrapped(content.shown_call)], *map(_table, content.tables)]
    parts.append([line for fact in content.spelt(content.facts) for line in _wrapped(fact)])
    remarks = [f"Note: {note}" for note in content.spelt(content.notes)]
    remarks += [f"Warning: {warning}" for warning in content.spelt(content.warnings)]
    parts.append([line for remark in remarks for line in _wrapped(remark)])
    return "\n\n".join("\n".join(line.rstrip() for line in part) for part in parts if part)


def _wrapped(text: str) -> list[str]:
    return wrapped(text, WIDTH, "  ")


def _aligned(column: Column) -> list[str]:
    """The heading and the cells, all of one width."""
    lines = [column.heading, *column.cells]
    if column.codes:
        size = max(map(len, column.cells))
        coded = zip(column.cells, column.codes, strict=True)
        lines[1:] = [f"{cell:>{size}} {code:<3}" for cell, code in coded]
    width = max(map(display_width, lines))
    if column.codes:
        lines[0] = lines[0].center(width)
    padded = ((line, " " * (width - display_width(line))) for line in lines)
    return [line + gap if column.is_text else gap + line for line, gap in padded]


def _blocks(table: Table, gap: str) -> list[list[str]]:
    """The lines of each column, or of each group of columns under its own heading."""
    blocks = []
    for group, members in itertools.groupby(table.columns, lambda column: column.group):
        columns = [_aligned(column) for column in members]
        if not group:
            blocks += [[gap + line for line in column] for column in columns]
            continue
        lines = [gap.join(cells) for cells in zip(*columns, strict=True)]
        width = max(len(lines[0]), len(group))
        heading = f" {group} ".center(width, "-") if width > len(group) + 3 else group
        blocks.append([f" {gap}{line:>{width}}" for line in (heading, *lines)])
    return blocks


def _table(table: Table) -> list[str]:
    """Columns that do not fit go on below, as in R."""
    names = [" ".join(name.split()) for name in table.names]
    indent = max((size for size in map(display_width, names) if size <= LONGEST_NAME), default=2)
    blocks = _blocks(table, "  ")
    if indent + sum(len(block[0]) for block in blocks) > WIDTH:
        blocks = _blocks(table, " ")
    # The text columns that lead tell the rows of one name apart.
    labels = blocks[: len(list(itertools.takewhile(lambda c: c.is_text, table.columns)))]
    labels *= len(set(names)) < len(names) and sum(len(b[0]) for b in labels) < WIDTH // 2
    pages: list[list[list[str]]] = [[]]
    for block in blocks:
        if pages[-1] and indent + sum(len(b[0]) for b in (*pages[-1], block)) > WIDTH:
            pages.append([*labels])
        pages[-1].append(block)
    lines = _wrapped(f"{table.title}:")
    for page in pages:
        rows = ["".join(cells) for cells in zip(*page, strict=True)]
        for name, row in zip([""] * (len(rows) - len(names)) + names, rows, strict=True):
            if display_width(name) > indent:
                lines, name = lines + _wrapped(name), ""
            lines.append(name + " " * (indent - display_width(name)) + row)
    legend = [line for paragraph in table.legend for line in _wrapped(paragraph)]
    return lines + (["---", *legend] if legend else [])
