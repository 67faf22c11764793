"""Penalised regression on a `Basis`, with smoothing parameters by REML.

The default test fits several additive models for every p-value. Here each takes milliseconds, on
any thread or worker, and a test holds it to mgcv's fit.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from .._base.arrays import Array
from .._base.columns import Columns
from .._base.threads import stop_if_cancelled
from .._design.responses import GroupEffects, Profiling, Response, profiled, whitened
from .leverage import Hat

MOST_STEPS = 50
LONGEST_STEP = 3.0  # in a log smoothing parameter
FLAT = 0.01  # a gradient of -2 log REML at which the search ends


@dataclass(frozen=True)
class AdditiveFit:
    """`weights` and `residuals` are the working ones; `inverse` is ``(X'WX + penalty)^-1``."""

    matrix: Columns
    coefficients: Array
    penalty: Array
    inverse: Array
    eta: Array
    weights: Array
    residuals: Array
    profiling: Profiling | None = None

    @property
    def left(self) -> Columns:
        """The columns as they bear on the fit."""
        if not self.profiling:
            return self.matrix
        left = whitened if isinstance(self.profiling, GroupEffects) else profiled
        return Columns.of(left(self.matrix.dense.T, self.profiling).T)

    @property
    def innovations(self) -> Array:
        """The residuals that go with those columns."""
        return whitened(self.residuals[None], self.profiling, -0.5)[0]

    def held_out(self, groups: Array | None) -> Array:
        """The fit at each row had that row, or its whole group, been left out.

        The penalties and working weights stay as they are, so no refit is needed.
        """
        root, own = np.sqrt(self.weights), self.innovations
        held_out = self.hat.adjusted(root * own, groups, 1) / root
        return self.eta + whitened((own - held_out)[None], self.profiling, -0.5)[0]

    @cached_property
    def hat(self) -> Hat:
        return Hat((self._hat_factor(),))

    def _hat_factor(self) -> tuple[Columns, Array]:
        return self.left.times(square_root(self.inverse)), np.sqrt(self.weights)

    @property
    def hat_beyond_mean(self) -> Hat:
        (ones,) = whitened(np.ones((1, len(self.eta))), self.profiling)
        (columns, root), weighted = self._hat_factor(), ones * self.weights
        means = (weighted @ columns)[None] / (weighted @ ones)
        return Hat(((columns.minus(Columns.of(ones[:, None]), means), root),))

    def reweighted(self, factors: Array) -> "AdditiveFit":
        """With the smoother of these multiples of the weights, but the same fit and penalties."""
        weights = self.weights * factors
        gram = self.matrix.gram(weights) + np.diag(self.penalty)
        return replace(self, weights=weights, inverse=_inverted(gram)[0])

    def without_folds(self, folds: Array) -> Array:
        """``(folds, columns)``: the coefficients had each fold been left out."""
        # A level that only the held-out fold has keeps its coefficient.
        faint = np.eye(len(self.penalty)) * 1e-4 * self.weights.mean()
        return self.coefficients - self._changes(folds, faint + self._fold_ridge, 0.0)

    def out_of_fold(self, folds: Array) -> Array:
        """The fit at each row had its fold been left out, for judging predictions.

        A level that only that fold has is predicted as average, by a faint penalty on the
        predictions' variance. `without_folds` would let it keep what its own rows gave.
        """
        gram, sums = self.matrix.gram(self.weights), self.weights @ self.matrix
        faint = 1e-4 * (gram - np.outer(sums, sums) / self.weights.sum()) + self._fold_ridge
        changes = self._changes(folds, faint, faint @ self.coefficients)
        return self.eta - (self.matrix @ changes.T)[np.arange(len(folds)), folds]

    @property
    def _fold_ridge(self) -> Array:
        """Through risk sets or thresholds, a fold's score is noisy even for a level of which the
        other folds know nothing. A prior of one row's information bounds the step for it."""
        is_shared = bool(self.profiling) and not isinstance(self.profiling, GroupEffects)
        return np.eye(len(self.penalty)) * is_shared * self.weights.mean()

    def _changes(self, folds: Array, faint: Array, pull: Array | float) -> Array:
        """What each fold adds to the coefficients, under a further `faint` penalty."""
        left, pulls, changes = self.left, self.weights * self.innovations, []
        right = left if isinstance(self.profiling, GroupEffects) else self.matrix
        grams, scores = [], []
        for rows in (np.flatnonzero(folds == fold) for fold in range(folds.max() + 1)):
            own = left.rows(rows)
            grams.append(cross(own if right is left else right.rows(rows), own, self.weights[rows]))
            scores.append(pulls[rows] @ own + pull)
        whole = np.sum(grams, axis=0) + np.diag(self.penalty) + faint
        for gram, score in zip(grams, scores, strict=True):
            change = np.linalg.solve(whole - gram, score)
            if self.profiling:  # the response's own parameters would undo a change in the mean
                change[0] -= self.weights @ self.matrix @ change / self.weights.sum()
            changes.append(change)
        return np.array(changes)


def cross(a: Columns, b: Columns, weights: Array, profiling: Profiling | None = None) -> Array:
    """``a' W (I - K) b``."""
    if profiling:
        return ((weights * profiled(b.dense.T, profiling)) @ a).T
    return a.gram(weights) if a is b else a.cross(b, weights)


def square_root(matrix: Array) -> Array:
    """A square root of a positive definite matrix, however its columns are scaled."""
    scale = np.sqrt(np.diag(matrix))
    return scale[:, None] * _cholesky(matrix / np.outer(scale, scale))


def _cholesky(matrix: Array) -> Array:
    """The lower factor. Rounding may call for a slightly heavier diagonal."""
    for jitter in (0, 1e-12, 1e-9, 1e-6):
        heavier = matrix + np.diag(jitter * np.diag(matrix)) if jitter else matrix
        factor, failed = lapack.dpotrf(heavier.T, lower=True)
        if not failed:
            return factor
    raise np.linalg.LinAlgError("The additive model's equations have no solution.")


def _inverted(matrix: Array) -> tuple[Array, float]:
    """The inverse and the log determinant."""
    factor = _cholesky(matrix)
    log_determinant = 2 * float(np.log(np.diag(factor)).sum())
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    inverse = lower + lower.T
    np.fill_diagonal(inverse, np.diag(lower))
    return inverse, log_determinant


def fit_additive(
    matrix: Columns,
    penalty: Array,
    block: Array,
    response: Response,
    fixed: Array | float = 0.0,
    *,
    start: Array | None = None,
) -> AdditiveFit:
    """Column 0 of `matrix` is the intercept. The `fixed` penalty has no smoothing parameter.
    `start` are coefficients near the fit's.

    Other families than the Gaussian alternate scoring with REML on the working model, as mgcv's
    ``bam`` does. The Poisson scale is estimated, so that overdispersion is not taken for wiggles.
    """
    family, offset, blocks = response.family, response.offset, np.unique(block[penalty > 0])
    members = (block[:, None] == blocks) * penalty[:, None]  # (columns, blocks)
    ridge = np.full(len(penalty), family.ridge) + fixed
    ridge[0] = 0
    df = max(1, response.df - int((penalty == 0).sum())) if family.has_dispersion else None
    eta, log_smoothing = response.start, None
    is_damped = response.is_profiled and not family.is_least_squares
    coefficients = np.zeros(len(penalty)) if is_damped else None
    if start is not None and not family.is_least_squares:
        coefficients, eta = start, matrix @ start + offset
    for _ in range(MOST_STEPS):
        weights, profiling = response.weights(eta), response.profiling(eta)
        working, more = eta - offset + response.scores(eta) / weights, 0.0
        if profiling:
            absorbed = profiling((eta - offset)[None])[0]
            working, more = working - absorbed, weights * absorbed @ (eta - offset - absorbed)
        (ones,) = profiled(np.ones((1, len(eta))), profiling)
        centre = np.average(working, weights=weights) / np.average(ones, weights=weights)
        total = weights @ (working - centre) ** 2 + more
        if family.is_least_squares and profiling:
            total = response.deviance(offset + centre)
        problem = _Problem(
            cross(matrix, matrix, weights, profiling) + np.diag(ridge),
            (weights * (working - centre * ones)) @ matrix,
            float(total),
            members,
            df,
            response.replication,
        )
        if log_smoothing is None:
            log_smoothing = np.full(len(blocks), np.log(weights.sum() / 4))
        log_smoothing, inverse = problem.solve(log_smoothing)
        total_penalty = members @ np.exp(log_smoothing) + ridge
        proposed = inverse @ problem.score
        proposed[0] += centre
        if coefficients is not None:
            proposed = _damped(coefficients, proposed, matrix, total_penalty, response)
        coefficients, before, eta = proposed, eta, matrix @ proposed + offset
        if family.is_least_squares or weights @ (eta - before) ** 2 < 1e-3:
            break
    assert coefficients is not None
    residuals = response.scores(eta) / weights
    fit = matrix, coefficients, total_penalty, inverse, eta, weights, residuals
    return AdditiveFit(*fit, profiling)


def _damped(old: Array, new: Array, matrix: Columns, penalty: Array, response: Response) -> Array:
    """Halve a scoring step until it lowers the penalised deviance."""

    def loss(coefficients: Array) -> float:
        eta = matrix @ coefficients + response.offset
        return response.deviance(eta) + penalty @ coefficients**2

    before = loss(old)
    for _ in range(20):
        if loss(new) <= before:
            break
        new = (old + new) / 2
    return new


@dataclass(frozen=True)
class _Problem:
    """Penalised least squares. `df` is `None` where the scale is known to be 1."""

    gram: Array
    score: Array
    total: float
    members: Array
    df: int | None
    replication: float

    @cached_property
    def _sparse_members(self) -> Any:
        return sparse.csr_array(self.members.T)

    def solve(self, log_smoothing: Array) -> tuple[Array, Array]:
        """Newton's method, made to descend by taking the Hessian's absolute eigenvalues."""
        if not len(log_smoothing):
            stop_if_cancelled()
            return log_smoothing, _inverted(self.gram)[0]
        value, gradient, hessian, inverse = self._criterion(log_smoothing)
        centre = np.log(self.gram[0, 0])
        for _ in range(MOST_STEPS):
            if not (np.abs(gradient) > FLAT).any():
                break
            curvatures, axes = np.linalg.eigh(hessian)
            step = -axes @ (axes.T @ gradient / np.maximum(np.abs(curvatures), 1e-4))
            step /= max(1, np.abs(step).max() / LONGEST_STEP)
            for shrink in (1, 0.4, 0.1, 0.02):
                trial = np.clip(log_smoothing + shrink * step, centre - 40, centre + 15)
                if (found := self._criterion(trial))[0] < value:
                    break
            else:
                break
            log_smoothing, (value, gradient, hessian, inverse) = trial, found
        return log_smoothing, inverse

    def _criterion(self, log_smoothing: Array) -> tuple[float, Array, Array, Array]:
        """-2 log REML up to a constant, its two derivatives, and the penalised Gram's inverse."""
        stop_if_cancelled()
        smoothing = np.exp(log_smoothing)
        members = self.members * smoothing

        def by_blocks(matrix: Array) -> Array:
            """``members.T @ matrix @ members``, of a symmetric matrix."""
            sums = self._sparse_members @ (self._sparse_members @ matrix).T
            return sums * np.outer(smoothing, smoothing)

        inverse, log_determinant = _inverted(self.gram + np.diag(members.sum(axis=1)))
        coefficients = inverse @ self.score
        loss = max(self.total - self.score @ coefficients, 1e-14 * self.total, 1e-300)
        loss_1 = coefficients**2 @ members
        loss_2 = np.diag(loss_1) - 2 * by_blocks(inverse * np.outer(coefficients, coefficients))
        if self.df is not None:
            loss_1, loss_2 = loss_1 / loss, loss_2 / loss
            loss_2 = self.df * (loss_2 - np.outer(loss_1, loss_1))
            loss, loss_1 = self.df * np.log(loss), self.df * loss_1
        loss, loss_1, loss_2 = (each / self.replication for each in (loss, loss_1, loss_2))
        ranks, traces = (members > 0).sum(axis=0), np.diag(inverse) @ members
        return (
            float(loss + log_determinant - ranks @ log_smoothing),
            loss_1 + traces - ranks,
            loss_2 + np.diag(traces) - by_blocks(inverse**2),
            inverse,
        )
