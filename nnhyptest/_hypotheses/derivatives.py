"""How trained copies of a user's network change with one term."""

from collections.abc import Callable, Iterator

import numpy as np

from .._base.arrays import Array
from .._design import Design, Term
from .._engines.network import Inputs
from .learner import Learner


def at_level(design: Design, inputs: Array, term: Term, level: float) -> Array:
    """`inputs` with every row at one level of a factor, or at one value of a two-valued term."""
    columns, inputs = list(term.columns), inputs.copy()
    inputs[:, columns] = design.inputs.rows([np.argmax(term.values == level)])[:, columns]
    return inputs


def changes(
    design: Design,
    learner: Learner,
    weights: Array,
    inputs: Inputs,
    term: Term,
    inverse_link: Callable[[Array], tuple[Array, Array]] | None = None,
) -> Iterator[Array]:
    """The term's `d`, ``(replicates, rows)``: its derivative, per deviation of the term.

    A factor or a two-valued term has nothing between its values, so it gives a `d` for each: the
    contrast with the average input, times the root of that value's share of the rows.
    `inverse_link` maps outputs to another scale, and gives its own derivative.
    """
    if term.can_curve:
        output, d = learner.evaluate(weights, inputs, term.columns)
        moves = len(term.covariates) > 1 and inputs.permuted
        tangent = term.tangent[inputs.permutations] if moves else term.tangent
        d = (d * (tangent * term.scale)).sum(axis=-1)
        yield d * inverse_link(output)[1] if inverse_link else d
        return

    def predicted(values: Array) -> Array:
        others = tuple(column for column in inputs.permuted if column not in term.columns)
        output = learner.evaluate(weights, Inputs(values, others, inputs.permutations))[0]
        return inverse_link(output)[0] if inverse_link else output.astype(float)

    average = inputs.values.copy()
    average[:, list(term.columns)] = 0
    baseline = predicted(average)
    for level, count in zip(*np.unique(term.values, return_counts=True), strict=True):
        contrast = predicted(at_level(design, inputs.values, term, level)) - baseline
        yield contrast * np.sqrt(count / len(term.values))
