"""Each candidate's own fit by the covariates, as two matrix products.

What the null model misses of the response passes for an effect of any candidate that follows the
same function of the covariates. So a candidate loses their lines, and each further group of
functions that it is seen to follow. Taking all from every candidate would cost too much power.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._null import misspecification
from .._null.null_model import NullFit, most_relevant
from .._null.sample import Sample

FOLLOWS = 0.03  # the chance that a group is taken from a candidate that does not follow it
MOST_FUNCTIONS, SHARE = 256, 0.25  # beside the lines; and for each row, or cluster
FIRST_CELLS, FEWEST_FIRST = 150_000, 32  # the functions that every candidate meets, times rows
FIRST_ROUGH = 16  # the groups of rough functions double in size from here


@dataclass(frozen=True)
class Smoother:
    functions: Array  # (functions, rows), orthonormal under the rows' weights
    weights: Array
    weighted: Array  # the functions times those
    spreads: Array  # the variance of each coefficient, for a candidate that is noise
    edges: Array  # of the groups; the first holds the lines
    spare: Array  # the rows, less what the functions up to each edge take of a noise's squares
    n_first: int  # groups

    @classmethod
    def of(cls, sample: Sample, fit: NullFit) -> "Smoother":
        response, (lines, *groups) = sample.response, _groups(sample, fit)
        weights = response.row_weights / response.row_weights.mean()
        units = sample.units
        # A frequency's copies of a row cannot show that a candidate follows a function.
        copies = 1 if units.copies is None else np.bincount(units.copies)[units.copies]
        replication = float(np.mean(copies))
        count = min(response.size, 2 * response.n_informative) / replication
        room = min(
            MOST_FUNCTIONS, int(SHARE * count), misspecification.MOST_CELLS * 4 // len(weights)
        )
        kept, between = [_new(lines, np.empty((0, len(weights))), weights)], SHARE * units.count
        sizes = np.maximum(units.totals(weights), 1e-12)
        for group in groups:
            if room < 1 or between < 1:
                break
            new = _new(group, np.vstack(kept), weights)[:room]
            # Only the part that differs between clusters takes from their degrees of freedom.
            costs = np.cumsum(units.totals(new * weights) ** 2 @ (1 / sizes))
            if len(new := new[costs <= between + 1e-6]):
                kept.append(new)
                room, between = room - len(new), between - costs[len(new) - 1]
        functions, ends = np.vstack(kept), np.cumsum([len(group) for group in kept])
        first = ends[0] + max(FEWEST_FIRST, FIRST_CELLS // len(weights))
        arrays = functions, functions * weights, functions**2 @ (copies * weights**2)
        functions, weighted, spreads = (array.astype(np.float32) for array in arrays)
        n_first, spare = int((ends <= first).sum()), len(weights) - replication * np.r_[0, ends]
        return cls(functions, weights, weighted, spreads, np.r_[0, ends], spare, n_first)

    @property
    def n_lines(self) -> int:
        return int(self.edges[1])

    def left(self, shapes: Array, in_full: bool) -> Array:
        """What it leaves of the centred ``(shapes, candidates, rows)``, which it uses up.

        In full, every shape of a candidate also loses what its first two follow. Otherwise the
        first meets the first groups, and the others only the lines.
        """
        if in_full:
            shapes -= self._fitted(shapes, len(self.edges) - 1)
        else:
            shapes[:1] -= self._fitted(shapes[:1], self.n_first)
            shapes[1:] -= self._fitted(shapes[1:], 1)
        return shapes

    def _fitted(self, shapes: Array, n_groups: int) -> Array:
        flat, count = shapes.reshape(-1, shapes.shape[2]), self.edges[n_groups]
        coefficients = (flat @ self.weighted[:count].T).reshape(*shapes.shape[:2], count)
        if n_groups > 1:
            coefficients = self.followed(coefficients, np.vecdot(shapes, shapes), n_groups)
        return (coefficients.reshape(-1, count) @ self.functions[:count]).reshape(shapes.shape)

    def followed(self, coefficients: Array, totals: Array, n_groups: int) -> Array:
        """These ``(shapes, candidates, functions)``, but 0 in a group that a shape does not follow.
        `totals` are the shapes' sums of squares."""
        edges, squares = self.edges[: n_groups + 1], coefficients**2
        # With uneven weights this difference is rough, and may fall below 0.
        noise = np.maximum(totals - squares.sum(axis=2), 0)
        bounds = special.chdtri(np.diff(edges), FOLLOWS) / self.spare[n_groups]
        evidence = np.add.reduceat(squares / self.spreads[: edges[-1]], edges[:-1], axis=2)
        follows = evidence > noise[..., None] * bounds
        follows |= follows[:2].any(axis=0)
        follows[..., 0] = True
        return coefficients * np.repeat(follows, np.diff(edges), axis=2)


def _groups(sample: Sample, fit: NullFit) -> list[Array]:
    """Each ``(functions, rows)``, the smoothest first."""
    basis = sample.basis.of(sample.components)
    ranks = np.arange(len(basis.block)) - np.searchsorted(basis.block, basis.block)
    curves = [basis.matrix[:, (basis.penalty > 0) & (ranks == rank)].T for rank in range(3)]
    groups = [basis.unpenalised().matrix.dense.T, curves[0], np.vstack(curves[1:])]
    if fit.selected:
        groups.insert(1, fit.selected.matrix.dense.T)
    scores = sample.response.scores(fit.held_out)
    inputs = sample.clipped[:, sample.other_columns(())]
    few = inputs[:, most_relevant(inputs, fit.fitted, scores, misspecification.MOST_INPUTS)]
    first, second = few.T[np.array(np.triu_indices(few.shape[1], 1))]
    groups += [first * second, basis.matrix[:, (basis.penalty > 0) & (ranks > 2)].T]
    if few.shape[1] > 1:
        rough = misspecification.rough_functions(few, MOST_FUNCTIONS)
        groups += np.split(rough, FIRST_ROUGH * 2 ** np.arange(4))
    return groups


def _new(functions: Array, known: Array, weights: Array) -> Array:
    """An orthonormal basis of what they add to the `known` ones. It is by Gram and Schmidt, so
    that its first few are the smoothest, and not an eigenspace's arbitrary ones."""
    if not len(functions):
        return functions
    size = (functions**2 @ weights).max()
    for _ in range(2):  # once leaves rounding
        functions = functions - (functions * weights) @ known.T @ known
    left, mixing = (functions * weights) @ functions.T, np.eye(len(functions))
    for at in range(len(left)):
        if left[at, at] > 1e-6 * size:
            slopes = np.append(np.zeros(at + 1), left[at, at + 1 :] / left[at, at])
            left -= np.outer(slopes, left[at])
            mixing -= np.outer(slopes, mixing[at])
    kept = left.diagonal() > 1e-6 * size
    return (mixing[kept] / np.sqrt(left.diagonal()[kept, None])) @ functions
