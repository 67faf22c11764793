"""Notes and warnings as plain data, so that each front end words those of a saved file."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from .._base.messages import Message, Note
from .._base.wording import Argument, Call, Part, Private, Slot, Text, Words

PARTS = {"argument": Argument, "call": Call, "words": Words, "private": Private, "slot": Slot}
SENTENCES = ("problem", "consequence", "remedy")


def describe_said(
    call: Call, facts: Iterable[str], notes: Iterable[Note], warnings: Iterable[Message]
) -> dict[str, Any]:
    """What a summary says, for a file that holds none of the rows."""
    return {
        "call": describe_part(call),
        "facts": tuple(facts),
        "notes": [describe_text(Text.of(note).without_data()) for note in notes],
        "warnings": describe_messages(each.without_data() for each in warnings),
    }


def restore_said(
    stored: dict[str, Any],
) -> tuple[Call, tuple[str, ...], tuple[Text, ...], tuple[Message, ...]]:
    return (
        restore_part(stored["call"]),
        tuple(stored["facts"]),
        tuple(map(restore_text, stored["notes"])),
        restore_messages(stored["warnings"]),
    )


def describe_text(text: Note) -> list[Any]:
    return list(map(describe_part, Text.of(text).parts))


def restore_text(stored: list[Any]) -> Text:
    return Text.of(*map(restore_part, stored))


def describe_part(part: Part) -> Any:
    if isinstance(part, str):
        return part
    return {name: asdict(part) for name, kind in PARTS.items() if isinstance(part, kind)}


def restore_part(stored: Any) -> Any:
    if isinstance(stored, str):
        return stored
    ((name, fields),) = stored.items()
    if name == "call":
        return Call(fields["function"], tuple(Argument(**each) for each in fields["arguments"]))
    return PARTS[name](**{k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})


def describe_messages(messages: Iterable[Message]) -> list[dict[str, Any]]:
    return [
        {
            "kind": each.kind,
            **dict(zip(SENTENCES, map(describe_text, each.sentences), strict=True)),
            "terms": [[term, describe_text(detail)] for term, detail in each.by_term.items()],
            "rows": describe_part(each.rows),
        }
        for each in messages
    ]


def restore_messages(stored: list[dict[str, Any]]) -> tuple[Message, ...]:
    return tuple(
        Message(
            each["kind"],
            *(restore_text(each[name]) for name in SENTENCES),
            terms={term: restore_text(detail) for term, detail in each["terms"]},
            rows=restore_part(each["rows"]),
        )
        for each in stored
    )
