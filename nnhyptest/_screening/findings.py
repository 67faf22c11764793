"""What a screen found, as plain data behind its table, summary, plots and file."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from .._base.arrays import Array
from .._base.messages import Message, Note
from .._base.wording import Call
from .._hypotheses.multiplicity import adjusted
from .outcomes import (
    COUNT,
    ERROR,
    ESTIMATE,
    FREQUENCY,
    LINE,
    MEMBERS,
    PVALUES,
    REASON,
    SHAPES,
    names_of_shapes,
)
from .reasons import NOTES, Reason


@dataclass(frozen=True)
class Screened:
    labels: pd.DataFrame  # as the source has them
    outcomes: Array  # (candidates, columns)
    hypotheses: tuple[str, ...]
    adjust: str
    n_rows: int
    seed: int
    call: Call
    facts: tuple[str, ...]
    notes: tuple[Note, ...]
    warnings: tuple[Message, ...]

    def pvalues(self, hypothesis: str) -> Array:
        return self.outcomes[:, PVALUES + self.hypotheses.index(hypothesis)]

    def reasons(self, hypothesis: str) -> Array:
        found = self.outcomes[:, REASON].astype(np.int8)
        otherwise = Reason.CANNOT_CURVE if hypothesis == "nonlinearity" else Reason.DETERMINED
        return np.isnan(self.pvalues(hypothesis)) * np.where(found, found, np.int8(otherwise))

    def table_of(self, hypothesis: str) -> pd.DataFrame:
        pvalues = self.pvalues(hypothesis)
        are_tested, fewer = ~np.isnan(pvalues), pvalues.copy()
        if are_tested.any():
            fewer[are_tested] = adjusted(pvalues[are_tested], self.adjust)
        columns = {
            "hypothesis": hypothesis,
            "term": self.labels["term"],
            "n": self.outcomes[:, COUNT].astype(int),
            "estimate": self.outcomes[:, ESTIMATE],
            "se": self.outcomes[:, ERROR],
            "pvalue": pvalues,
            "pvalue_adjusted": fewer,
            "note": pd.Index(NOTES.values()).take(self.reasons(hypothesis)),
        }
        table = pd.DataFrame(columns).join(
            self.labels.drop(columns=["term", "other_allele"], errors="ignore")
        )
        shapes = pd.Series(np.where(are_tested, self.outcomes[:, SHAPES[hypothesis]], np.nan))
        table["pvalue_line"] = self.outcomes[:, LINE]
        table["shape"] = shapes.map(names_of_shapes("allele" in table)).fillna("").astype(str)
        if "other_allele" in self.labels:
            table["other_allele"] = self.labels["other_allele"]
            table["frequency"] = self.outcomes[:, FREQUENCY]
        if self.has_sets:
            table["n_markers"] = self.outcomes[:, MEMBERS].astype(int)
        return table

    @cached_property
    def has_sets(self) -> bool:
        return not np.isnan(self.outcomes[:, MEMBERS]).all()

    def table(self) -> pd.DataFrame:
        return pd.concat(map(self.table_of, self.hypotheses), ignore_index=True)

    @property
    def inflation_of_lines(self) -> float:
        """The usual one of genomic control, which rare candidates' curves do not lower."""
        estimates, errors = (pd.Series(self.outcomes[:, column]) for column in (ESTIMATE, ERROR))
        return float(((estimates / errors) ** 2).median() / special.chdtri(1, 0.5))

    @cached_property
    def inflation(self) -> dict[str, float]:
        """The median p-value as a chi-square of one degree of freedom, over that of 1/2."""
        medians = {name: pd.Series(self.pvalues(name)).median() for name in self.hypotheses}
        usual = special.chdtri(1, 0.5)
        return {name: float(special.chdtri(1, p) / usual) for name, p in medians.items()}
