"""What an audit found, as plain data behind its table, summary, plots and file."""

from dataclasses import dataclass

import pandas as pd

from .._base.arrays import Array
from .._base.messages import Message, Note
from .._base.wording import Call
from .._hypotheses.multiplicity import adjusted

NUMBERS = ("reliance", "slope", "pvalue_supported", "pvalue_missed")


@dataclass(frozen=True)
class ModelCurve:
    term: str
    levels: tuple[str, ...]  # of a factor
    values: Array  # (1 + outcomes, points), as `curve_and_slope` gives them
    is_date: bool = False


@dataclass(frozen=True)
class Audited:
    terms: tuple[str, ...]
    numbers: Array  # (terms, NUMBERS)
    curves: tuple[ModelCurve, ...]
    outcomes: tuple[str, ...]  # the levels of a multinomial response, or else what is predicted
    adjust: str
    n_rows: int
    call: Call
    facts: tuple[str, ...]
    notes: tuple[Note, ...]
    warnings: tuple[Message, ...]

    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(
            {"term": self.terms, **dict(zip(NUMBERS, self.numbers.T, strict=True))}
        )
        for name in NUMBERS[2:]:
            table[f"{name}_adjusted"] = adjusted(table[name].to_numpy(), self.adjust)
        return table

    def verdicts(self, alpha: float) -> list[str]:
        """A test that does not reject has shown nothing."""
        found = []
        for reliance, _, supported, missed in self.numbers:
            if not reliance:
                found.append("ignored, but it matters" if missed <= alpha else "ignored")
            elif supported <= alpha:
                found.append("supported, but misfitted" if missed <= alpha else "supported")
            else:
                found.append("misfitted" if missed <= alpha else "no support found")
        return found
