"""The response, checked against its family."""

from dataclasses import dataclass

import numpy as np

from .._arrays import Array
from .._errors import DataError
from .._families import Family
from .._text import counted, listed
from .columns import label
from .dataset import Dataset
from .evaluation import coded, evaluated
from .terms import Term, is_constant


@dataclass(frozen=True)
class Response:
    name: str
    values: Array
    notes: tuple[str, ...]
    event: str


def read_response(dataset: Dataset, family: Family) -> Response:
    expression = dataset.formula.response
    name, column = expression.name, dataset.columns.get(expression.column or "")
    value = evaluated(expression, dataset.columns, dataset.columns)
    values, is_factor = value.values, value.has_levels
    if column and column.kind == "factor":
        values, labels, is_factor = column.values.astype(float), list(column.levels), True
    elif is_factor:
        codes, levels = coded(value)
        values, labels = codes.astype(float), list(levels)
    else:
        labels = [label(value) for value in np.unique(values)[:1000]]
    if is_constant(values):
        raise DataError(
            f"The response {name!r} is {labels[0]!r} in all "
            f"{counted(len(values), 'complete row')}, so there is nothing to explain."
        )
    if len(labels) > 2 and (is_factor or family.name == "binomial"):
        wanted = "two values" if family.name == "binomial" else "numbers, or two values"
        raise DataError(
            f"The response {name!r} must hold {wanted}, but holds {listed(labels)}. To test one "
            f"value against the rest, write I({name} == {labels[-1]!r}) with family='binomial'."
            if is_factor
            else f"family='binomial' needs a response of two values, but {name!r} holds "
            f"{listed(labels)}. {_in_place_of_binomial(name, values)}"
        )
    if family.name == "poisson" and (negative := int((values < 0).sum())):
        raise DataError(
            f"family='poisson' needs counts, but the response {name!r} is negative in "
            f"{counted(negative, 'row')}. Correct them, or use family='gaussian'."
        )

    notes, event = [], ""
    if family.name == "binomial" or is_factor:
        values = (values == values.max()).astype(float)
        event = f"{name} = {labels[1]}"
        notes.append(f"The event is {event}, against {labels[0]}.")
    if len(labels) == 2 and family.is_gaussian:
        notes.append(f"{name!r} has only two values: consider family='binomial'.")
    if family.name == "poisson" and (values % 1).any():
        notes.append(f"{name!r} is not all whole numbers. For a rate, use counts and an offset().")
    return Response(name, values, tuple(notes), event)


def _in_place_of_binomial(name: str, values: Array) -> str:
    if not (values % 1).any():
        return f"Recode it, as with I({name} > {label(values.min())}), or use another family."
    if values.min() < 0 or values.max() > 100:
        return "For a measurement, use family='gaussian'."
    return (
        f"If these are {'proportions' if values.max() <= 1 else 'percentages'}, use "
        "family='gaussian', which tests their mean and allows unequal variances; or give one row "
        "for each trial, with cluster= for the trials of one proportion."
    )


def about_separation(term: Term, y: Array) -> list[str]:
    """Whether this term alone makes some log-odds of a binary response infinite."""
    if term.levels:
        shares = np.bincount(term.values, y) / np.bincount(term.values)
        pure = [level for level, share in zip(term.levels, shares, strict=True) if share in (0, 1)]
        if not pure:
            return []
        how = "completely" if len(pure) == len(term.levels) else f"at {listed(pure)}"
    else:
        low, high = sorted((term.values[y == 0], term.values[y == 1]), key=np.mean)
        if low.max() > high.min():
            return []
        how = "completely" if low.max() < high.min() else "but for one value"
    return [
        f"{term.name!r} separates the response {how}, so some log-odds are infinite. Distrust the "
        "glm and gam p-values, and the tests of nonlinearity and interaction. Merge rare levels, "
        "or leave the term out if it restates the response."
    ]
