"""The size of the additive working model, cut down to what the rows can carry."""

import math
from dataclasses import replace

from .._base import limits
from .._base.errors import DataError
from .._base.messages import Note
from .._base.text import counted
from .formula import Interaction
from .terms import Covariate

ROWS_PER_COEFFICIENT = 3
FEWEST_ROWS = 5  # one for each fold
TENSOR_K = 5  # mgcv's default for each margin


def count_coefficients(covariates: list[Covariate], interactions: list[Interaction]) -> int:
    count = 1 + sum(
        covariate.k - 1 if covariate.k else len(covariate.columns) for covariate in covariates
    )
    for interaction in interactions:
        members = [covariates[position] for position in interaction.members]
        if interaction.k:
            count += (interaction.k - 1) ** len(members)
        else:
            count += math.prod(len(member.columns) for member in members)
    return count


def _capped(
    covariates: list[Covariate], interactions: list[Interaction], most: int
) -> tuple[list[Covariate], list[Interaction]]:
    """With every `k` at `most`. Below 3, a smooth is a line, and a tensor smooth a product."""
    capped = []
    for interaction in interactions:
        members = [covariates[position] for position in interaction.members]
        k = min(
            interaction.k or TENSOR_K, most, *(0 if m.levels else m.n_distinct for m in members)
        )
        smooth = interaction.kind != "product" and k >= 3
        capped.append(
            replace(interaction, k=k) if smooth else Interaction("product", interaction.members)
        )
    return [replace(f, k=min(f.k, most) if most >= 3 else 0) for f in covariates], capped


def fitted_to_rows(
    n_rows: int,
    covariates: list[Covariate],
    interactions: list[Interaction],
    n_composites: int,
    notes: list[Note],
) -> tuple[list[Covariate], list[Interaction], int]:
    """The model with `k` lowered as far as it must be, and the largest `k` that the rows allow."""
    limit = min(limits.COEFFICIENTS, limits.BASIS_CELLS // n_rows)
    budget = min(n_rows // ROWS_PER_COEFFICIENT, limit)
    wanted = _capped(covariates, interactions, limits.BASIS_SIZE)
    for most in range(limits.BASIS_SIZE, 1, -1):
        model = _capped(covariates, interactions, most)
        if (count := count_coefficients(*model) + n_composites) <= budget:
            break
    if n_rows < max(count + 2, FEWEST_ROWS):
        raise DataError(
            f"The data has {counted(n_rows, 'complete row')}, too few for the {count:,} "
            f"coefficients of a line in each term: {max(count + 2, FEWEST_ROWS):,} rows are "
            "needed. Use fewer terms, or leave out those that are often missing."
        )
    if count > limit:
        raise DataError(
            f"The working model has {count:,} coefficients, and with {n_rows:,} rows the limit is "
            f"{limit:,}. Use fewer interactions or levels."
        )
    if count < count_coefficients(*wanted) + n_composites:
        change = f"k was lowered to {most}" if most >= 3 else "smooths became lines"
        notes.append(f"To suit {counted(n_rows, 'row')}, {change} in the working model.")
    return *model, most
