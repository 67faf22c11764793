"""A factor of many levels as the other terms predict it, without a fit for each level."""

import numpy as np
from scipy import linalg

from .._additive.basis import Basis
from .._base.arrays import Array
from .._base.columns import Columns, level_sums
from .._design import Term
from .soft_clip import soft_clipped

N_SCORES = 3
MOST_MULTIPLIED = 8  # other inputs
SMOOTH = 50  # the penalty of about a spline's fourth curve


def level_scores(term: Term, basis: Basis, others: Array) -> tuple[Array, float]:
    """``(rows, scores)``: numbers for the levels that follow the other terms' curves and products
    most closely, as in sliced inverse regression. Their lines are in every null model already.

    And the gain that so chosen a score shows by chance: the edge of Marchenko and Pastur's law.
    """
    codes, counts = term.values.astype(np.intp), np.bincount(term.values.astype(np.intp))

    def between(functions: Array) -> Array:
        sums = level_sums(functions, codes, len(counts))
        spread = sums**2 @ (1 / counts) - sums.sum(axis=1) ** 2 / len(codes)
        return spread / (functions.var(axis=1) + 1e-6)

    order = np.argsort(-np.maximum(between(others.T), between(abs(others.T))), kind="stable")
    few = others.T[order[:MOST_MULTIPLIED]].astype(float)
    products = Columns.of(np.prod(few[np.array(np.triu_indices(len(few)))], axis=0).T)
    lines, are_smooth = basis.unpenalised().matrix, (basis.penalty > 0) & (basis.penalty < SMOOTH)
    curves = Columns.of(basis.matrix.take(np.flatnonzero(are_smooth)), products)
    indicators = Columns.of_levels(codes, len(counts))
    gram = Columns.of(lines, curves, indicators).gram()
    first, last = lines.shape[1], lines.shape[1] + curves.shape[1]
    left = (
        gram[first:, first:]
        - gram[first:, :first] @ linalg.pinvh(gram[:first, :first]) @ gram[:first, first:]
    )
    among, shared = np.hsplit(left[: last - first], [last - first])
    explained = shared.T @ np.linalg.solve(among + np.eye(len(among)), shared)
    axes = linalg.eigh(explained, gram[last:, last:])[1][:, -N_SCORES:]
    by_chance = (np.sqrt(shared.shape).sum()) ** 2
    return soft_clipped(indicators @ axes * np.sqrt(len(codes))), float(by_chance)


def levels_left(term: Term, basis: Basis, fitted: Array) -> tuple[Columns, float]:
    """Its indicators less their fits by the `basis` and by its scores' `fitted` values; and the
    share of their variance that this would leave in new rows."""
    indicators = Columns.of_levels(term.values, len(term.levels))
    others = Columns.of(basis.matrix, fitted.T)
    gram, width = Columns.of(others, indicators).gram(), others.shape[1]
    penalty = np.append(basis.penalty * (len(others) ** 0.5), np.ones(len(fitted))) + 1e-6
    inverse = np.linalg.inv(gram[:width, :width] + np.diag(penalty))
    weights = np.vstack([-inverse @ gram[:width, width:], np.eye(indicators.shape[1])])
    spare = max(0.1, 1 - (width - inverse.diagonal() @ penalty) / len(others))
    share = np.vdot(weights, gram @ weights) / gram[width:, width:].trace() / spare**2
    return indicators.minus(others, -weights[:width]), min(1.0, float(share))
