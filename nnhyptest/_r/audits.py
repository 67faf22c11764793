"""Audits of a model that stays in R."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._api.audit import Audit, audited
from .._audit.models import as_numbers
from .._base.arrays import Array
from .._embedded_r.r_session import Handle
from .spelling import level_in_r, summary_in_r
from .tables import for_r, read_table, with_counts

PYTHONS_LEVELS = {"TRUE": "True", "FALSE": "False"}


@dataclass(frozen=True)
class HostModel:
    """R's `predicts` takes the rows, the columns to move and the donors, counted from 1."""

    predicts: Callable[[Array, list[str], Array], Any]
    rows: Array
    description: str
    classes: Sequence[str]

    def outputs(self, columns: Sequence[str], donors: Array) -> Array:
        found = self.predicts(self.rows + 1.0, list(columns), self.rows[donors] + 1.0)
        return as_numbers(found, len(self.rows))

    def derivatives(self, column: str, means: Callable[[Any], Any]) -> None:
        return None


def audit(
    predicts: Any,
    description: str,
    classes: list[str],
    formula: str,
    data: Any,
    roles: dict[str, Any],
    options: dict[str, Any],
    notes: list[str],
) -> dict[str, Any]:
    names = [PYTHONS_LEVELS.get(name, name) for name in classes]

    def model_for(_design: Any, rows: Array, _warnings: Any) -> HostModel:
        return HostModel(predicts, rows, description, names)

    return about(
        audited(model_for, formula, read_table(data, notes), roles or {}, **with_counts(options))
    )


def about(found: Audit) -> dict[str, Any]:
    own = found._audited
    curves = {
        curve.term: {
            "values": np.array(curve.values),
            "levels": tuple(map(level_in_r, curve.levels)),
            "is_date": curve.is_date,
        }
        for curve in own.curves
    }
    table = for_r(found.table)
    return {
        "python": Handle(found),
        "table": table,
        "nobs": found.nobs,
        "curves": curves,
        "outcomes": own.outcomes,
    }


def summary(found: Audit, alpha: float) -> dict[str, Any]:
    shown = summary_in_r(found.summary(alpha))
    return {
        "text": repr(shown),
        "latex": shown.to_latex(),
        "verdicts": tuple(found._audited.verdicts(alpha)),
    }
