"""A saved audit: its table, its curves and what its summary says."""

from pathlib import Path

from .._audit.findings import NUMBERS, Audited, ModelCurve
from .._hypotheses.multiplicity import checked_adjustment
from . import archive
from .messages import describe_said, restore_said

KIND = "model audit"


def save_audit(path: Path, audited: Audited) -> None:
    content = {
        "terms": audited.terms,
        "numbers": audited.numbers,
        "curves": [
            {"term": own.term, "levels": own.levels, "values": own.values, "is_date": own.is_date}
            for own in audited.curves
        ],
        "outcomes": audited.outcomes,
        "adjust": audited.adjust,
        "n_rows": audited.n_rows,
        **describe_said(audited.call, audited.facts, audited.notes, audited.warnings),
    }
    archive.write(path, KIND, content)


def load_audit(path: Path) -> Audited:
    with archive.reading(path, KIND) as stored:
        return Audited(
            tuple(stored["terms"]),
            stored["numbers"].reshape(len(stored["terms"]), len(NUMBERS)),
            tuple(
                ModelCurve(own["term"], tuple(own["levels"]), own["values"], own["is_date"])
                for own in stored["curves"]
            ),
            tuple(stored["outcomes"]),
            checked_adjustment(stored["adjust"]),
            stored["n_rows"],
            *restore_said(stored),
        )
