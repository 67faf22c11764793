"""The tables that the command line prints, and their forms."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._api.choosing import axis_by
from .._api.fit import Fit
from .._base.errors import ArgumentError, check_probability
from .._design import Design
from .._estimates.axes import Axis
from .._hypotheses.question import find_term, term_or_pairs

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # of a cell that a spreadsheet would evaluate
OF_MEANS, OF_CONTRASTS = ("at", "times", "measure"), ("reference", "pairs", "scale")
# Each table, and the flags that it takes.
FLAGS = {
    "effects": ("by", "level", "exponentiate"),
    "curve": ("by", "level", "exponentiate", "at", "reference"),
    "slopes": ("level",),
    "importance": ("level",),
    "means": ("by", "level", *OF_MEANS),
    "contrasts": ("by", "level", *OF_MEANS, *OF_CONTRASTS),
}


@dataclass(frozen=True)
class Wanted:
    """What ``--table`` and its flags ask for."""

    table: str
    terms: tuple[str, ...]
    adjust: str
    given: dict[str, Any]

    @classmethod
    def from_flags(cls, options: dict[str, Any]) -> "Wanted":
        """No flag is ignored in silence."""
        names = dict.fromkeys(name for own in FLAGS.values() for name in own)
        given = {
            n: options[n] for n in names if options[n] is not False and options[n] not in (None, ())
        }
        check_probability("--level", given.get("level", 0.95))
        for name in given:
            tables = [table for table, own in FLAGS.items() if name in own]
            if options["table"] not in tables and not (name == "by" and options["report"]):
                report = ", or with --report" * (name == "by")
                raise ArgumentError(f"--{name} goes with --table {' or '.join(tables)}{report}.")
        if len(given.get("by", ())) == 1:
            given["by"] = given["by"][0]
        return cls(options["table"], options["term"], options["adjust"], given)

    def of(self, fit: Fit) -> pd.DataFrame:
        """Any table but that of the tests. A pair stands for its two terms."""
        design = fit._analysis.design
        options = {name: own for name, own in self.given.items() if name in FLAGS[self.table]}
        by = [find_term(design, name).name for name in np.ravel(self.given.get("by", [])).tolist()]
        named = [each for name in self.terms for each in _named(design, name)]
        is_of_means = self.table in ("means", "contrasts")
        every = [(Axis.of(design, t).shown if is_of_means else t).name for t in design.single_terms]
        terms = [t for t in dict.fromkeys(named or every) if find_term(design, t).name not in by]
        if self.table in ("effects", "importance"):
            return getattr(fit, self.table)(terms=terms or by, **options)
        if self.table == "slopes":
            terms = [find_term(design, name).name for name in terms]
            return fit.slopes(**options).set_index("term").loc[terms].reset_index()
        if len(terms) > 1 and options.keys() & {"at", "reference"}:
            raise ArgumentError("--at and --reference are values of one term. Name it with --term.")
        options |= {"adjust": self.adjust} if self.table == "contrasts" else {}
        tables = {
            name: getattr(fit, self.table)(name, **_with_values(design, name, options))
            for name in terms or by
        }
        return pd.concat(tables, names=["term"]).reset_index("term")


def _named(design: Design, name: str) -> list[str]:
    if ":" not in name:
        return [axis_by(design, name, None)[0].shown.name]
    return [term.name for each in term_or_pairs(design, name) for term in each]


def _with_values(design: Design, name: str, options: dict[str, Any]) -> dict[str, Any]:
    """A flag is text, which for a number's values is read as numbers."""
    term = axis_by(design, name, None)[0].shown
    if term.levels or term.kind == "date":
        return options
    own = options.keys() & {"at", "reference"}
    return options | {key: pd.to_numeric(np.ravel(options[key]), "coerce").tolist() for key in own}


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
