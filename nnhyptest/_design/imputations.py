"""Several imputations of one table, which must have the same terms."""

from collections.abc import Callable, Sequence
from typing import Any

from .._base import limits
from .._base.errors import DataError
from .._base.text import listed
from .design import Design


def of_imputations(tables: Sequence[Any], design_of: Callable[[Any], Design]) -> list[Design]:
    if not 2 <= len(tables) <= limits.IMPUTATIONS:
        raise DataError(
            f"A list is taken as imputations of one table, and must hold 2 to {limits.IMPUTATIONS} "
            f"tables, not {len(tables):,}."
        )
    designs = [design_of(tables[0])]
    if (cells := len(tables) * designs[0].n_rows * designs[0].n_inputs) > limits.CELLS:
        raise DataError(
            f"The imputations have {cells:,} cells, as rows times inputs, and the limit is "
            f"{limits.CELLS:,}. Use fewer of them, or fewer terms."
        )
    for number, table in enumerate(tables[1:], 2):
        try:
            designs.append(design_of(table))
        except DataError as error:
            raise DataError(f"In imputation {number}:", error.message) from None
        if (dropped := designs[-1].dataset.n_dropped) != (first := designs[0].dataset.n_dropped):
            raise DataError(
                f"Imputation 1 has {first:,} incomplete rows, and imputation {number} has "
                f"{dropped:,}. Leave the original table out of the list."
            )
        ours, theirs = _outline(designs[0]), _outline(designs[-1])
        if names := [name for name in ours | theirs if ours.get(name) != theirs.get(name)]:
            raise DataError(
                f"Imputations 1 and {number} differ in the kind or the levels of {listed(names)}, "
                "so they cannot be pooled. Impute a factor as a factor, and give it the same "
                "levels in the same order."
            )
    return designs


def _outline(design: Design) -> dict[str, object]:
    response = design.response
    found: dict[str, object] = {
        response.name: (design.family, response.event, getattr(response, "levels", ()))
    }
    for term in design.terms:
        values = () if term.can_curve or term.levels else (term.values.min(), term.values.max())
        found[term.name] = term.position, term.levels, term.columns, values
    return found
