"""The value of an expression: a vector of one of R's classes."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import FormulaError


def label(value: object) -> str:
    """One spelling for a cell, so that ``1``, ``1.0`` and ``" 1"`` are the same level."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value)).strip()
    return {"TRUE": "True", "true": "True", "FALSE": "False", "false": "False"}.get(text, text)


@dataclass(frozen=True)
class Value:
    """`kind` is "number", "logical", "date", "duration", "text", "factor" or "ordered".

    `values` are floats, with NaN for R's NA. Those of the last three kinds index `levels`. Where
    there is one for each row, the first `n_fitted` are of the fitted rows and the rest of new
    data, so that a mean or a set of levels is that of the fit. Otherwise `n_fitted` is 0.
    """

    values: Array
    kind: str = "number"
    levels: tuple[str, ...] = ()
    n_fitted: int = 0
    name: str = ""  # for messages

    @classmethod
    def of(cls, constant: float | str) -> "Value":
        if isinstance(constant, str):
            return cls(np.zeros(1), "text", (constant,), name=repr(constant))
        kind = "logical" if isinstance(constant, bool) else "number"
        return cls(np.array([constant], float), kind, name=label(constant))

    @classmethod
    def of_labels(cls, labels: Sequence[str | None] | Array) -> "Value":
        levels = sorted({text for text in labels if text is not None}, key=_alphabetically)
        codes: dict[str | None, int] = {text: code for code, text in enumerate(levels)}
        return cls(
            np.array([codes.get(text, np.nan) for text in labels], float), "text", tuple(levels)
        )

    @property
    def has_levels(self) -> bool:
        return self.kind in ("text", "factor", "ordered")

    @property
    def numbers(self) -> Array:
        if not self.has_levels:
            return self.values
        if not self.n_fitted:
            raise FormulaError(
                f"{self.name} is text. To name a column, put the name in `backticks`."
            )
        raise FormulaError(
            f"{self.name!r} is a factor, so it cannot be used in arithmetic. Name it alone, or "
            f"compare it with a level: I({self.name} == 'level')."
        )

    @property
    def fitted(self) -> Array:
        return self.numbers[: self.n_fitted or None]

    def recoded(self, new: Sequence[object] | Array, missing: object = np.nan) -> Array:
        """In place of each level, the entry of `new` at its position."""
        codes = np.nan_to_num(self.values, nan=len(new)).astype(int)
        return np.array([*new, missing], object if missing is None else float)[codes]

    @property
    def labels(self) -> Array:
        """Each value as a level would be spelt, or `None`."""
        coded = self if self.has_levels else self.as_factor()
        return coded.recoded([label(level) for level in coded.levels], None)

    def as_factor(self) -> "Value":
        """With a level for each value that occurs."""
        distinct = np.unique(self.values[~np.isnan(self.values)])
        if self.has_levels:
            levels = [self.levels[int(code)] for code in distinct]
        else:
            levels = [label(bool(each) if self.kind == "logical" else each) for each in distinct]
        codes = np.where(np.isnan(self.values), np.nan, np.searchsorted(distinct, self.values))
        kind = "ordered" if self.kind == "ordered" else "factor"
        return replace(self, values=codes, kind=kind, levels=tuple(levels))

    def constants(self) -> "Value":
        if self.n_fitted:
            raise FormulaError(
                f"{self.name!r} has a value for each row, but stands where a constant belongs. "
                "Write the value out, with text in quotes."
            )
        return self

    def _single(self) -> "Value":
        if len(self.constants().values) != 1 or np.isnan(self.values[0]):
            raise FormulaError(f"{self.name} stands where one value belongs. Give just one.")
        return self

    @property
    def number(self) -> float:
        return float(self._single().numbers[0])

    @property
    def text(self) -> str:
        single = self._single()
        return single.levels[int(single.values[0])] if single.has_levels else single.labels[0]


def _alphabetically(text: str) -> tuple[str, str]:
    return text.casefold(), text


TRUE, FALSE = Value.of(True), Value.of(False)
