"""The tables that the command line prints, and their forms."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._api.fit import Fit
from .._base.errors import ArgumentError, check_probability
from .._hypotheses.question import find_term, term_or_pairs

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # of a cell that a spreadsheet would evaluate


@dataclass(frozen=True)
class Wanted:
    """What ``--table`` and its flags ask for."""

    table: str = "tests"
    terms: tuple[str, ...] = ()
    by: str | None = None
    level: float | None = None
    exponentiate: bool = False

    def check(self, has_report: bool) -> None:
        """No flag is ignored in silence."""
        if self.level is not None:
            check_probability("--level", self.level)
        serves = {
            "--by": (self.by is not None and not has_report, ("effects", "curve")),
            "--level": (self.level is not None, ("effects", "curve", "slopes", "importance")),
            "--exponentiate": (self.exponentiate, ("effects",)),
        }
        for flag, (is_given, tables) in serves.items():
            if is_given and self.table not in tables:
                report = ", or with --report" * (flag == "--by")
                raise ArgumentError(f"{flag} goes with --table {' or '.join(tables)}{report}.")

    def of(self, fit: Fit) -> pd.DataFrame:
        """Any table but that of the tests. A pair stands for its two terms."""
        design, level = fit._analysis.design, self.level or 0.95
        by = None if self.by is None else find_term(design, self.by)
        named = [t for name in self.terms for each in term_or_pairs(design, name) for t in each]
        terms = list(dict.fromkeys(t.name for t in named or design.terms if t is not by))
        if self.table == "effects":
            options = {"by": self.by, "terms": terms or self.by}
            return fit.effects(level, **options, exponentiate=self.exponentiate)  # type: ignore[arg-type]
        if self.table == "importance":
            return fit.importance(level, terms=terms)
        if self.table == "slopes":
            return fit.slopes(level).set_index("term").loc[terms].reset_index()
        curves = {
            name: fit.curve(name, by=self.by, level=level) for name in terms or [str(self.by)]
        }
        return pd.concat(curves, names=["term"]).reset_index("term")


def formatted(table: pd.DataFrame, form: str) -> str:
    if form == "text":
        return table.to_string(index=False, na_rep="NA", float_format="{:.5g}".format)
    if form == "json":  # which has no infinity
        cells = table.astype(object).where(table.notna() & ~table.isin([np.inf, -np.inf]), None)
        return json.dumps(cells.to_dict("records"), indent=1, default=str)
    texts = table.select_dtypes(exclude="number").astype(object).map(_as_text)
    return table.assign(**texts).to_csv(index=False, lineterminator="\n").rstrip("\n")


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell
