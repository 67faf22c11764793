"""The groups of ``by=``: a factor's levels, or a number's thirds."""

from dataclasses import dataclass

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.bases import products
from .._base.errors import ArgumentError
from .._base.wording import Text
from .._design import Design, Term
from .._design.table.columns import as_dates, label

FEW_VALUES = 3  # a number with no more has a group for each


@dataclass(frozen=True)
class Groups:
    labels: tuple[str, ...]
    of_rows: Array

    @classmethod
    def of(cls, design: Design, by: Term | None) -> "Groups":
        if by is None:
            return cls(("",), np.zeros(design.n_rows, int))
        if by.levels:
            return cls(by.levels, by.values.astype(int))
        values, places, counts = np.unique(by.values, return_inverse=True, return_counts=True)
        thirds = np.arange(len(values))
        if len(values) > FEW_VALUES:  # equal values stay together, so a third may be empty
            middles = (counts.cumsum() - counts / 2) / design.n_rows
            thirds = np.unique((3 * middles).astype(int), return_inverse=True)[1]
        spans = [values[thirds == third][[0, -1]] for third in range(thirds[-1] + 1)]
        if by.kind == "date":
            ends = (dict.fromkeys(as_dates(span).astype(str)) for span in spans)
            return cls(tuple(map(" to ".join, ends)), thirds[places])
        return cls(_labels(spans), thirds[places])

    @property
    def indicators(self) -> Array:
        """``(groups, rows)``."""
        return 1.0 * (self.of_rows == np.arange(len(self.labels))[:, None])

    def apart(self, functions: Array) -> Array:
        """Each of these ``(functions, rows)`` within each group, about its mean there."""
        within = self.indicators
        means = functions @ within.T / within.sum(axis=1)
        return products(within, functions - means[:, self.of_rows])

    def check_size(self, design: Design, term: Term, n_free: int, n_columns: int) -> None:
        """Each group would have so many columns of the term, of which `n_free` have no penalty."""
        count = len(self.labels)
        most = min(limits.INPUTS, limits.CELLS // design.n_rows)
        room = design.n_rows - design.n_inputs - 2
        if count > 1 and (count * n_columns > most or (count - 1) * n_free > room):
            raise ArgumentError(
                f"{term.name!r} within each of {count:,} groups has too many coefficients for "
                f"{design.n_rows:,} rows.",
                Text("Merge levels, or choose another term for {by=}."),
            )


def _labels(spans: list[Array]) -> tuple[str, ...]:
    """With as few digits as tell the ends apart."""
    ends = np.unique(spans)
    for digits in range(3, 18):
        short = {end: end if end % 1 == 0 else float(f"{end:.{digits}g}") for end in ends}
        if len(set(short.values())) == len(ends):
            break
    return tuple(" to ".join(label(short[end]) for end in np.unique(span)) for span in spans)
