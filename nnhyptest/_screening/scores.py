"""Every direction's score for a batch of candidates, by matrix products and with a normal's tail.

The directions are the candidate's own shapes, and then its line times each of the null's partners.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from .._base.arrays import Array
from .._hypotheses.asymptotic.directions import SHARES
from .candidates import Candidates
from .null import Noise, SharedNull

NOTHING_LEFT = 1e-4  # of a shape's variance; less may be rounding
DETERMINED = 0.005  # of a candidate's variance; what is left may then be the smoother's own misfit
TINY = 1e-30
# A score needs its exact tail if it lies past two deviations, and its p-value is below the second
# times its share.
NORMAL_ABOVE, NOTABLE = 0.0455, 0.25


class LineSums(NamedTuple):
    """Of each candidate's line, with the response as it is."""

    scores: Array
    sizes: Array  # the weighted squares
    thirds: Array  # the cubes, by the slopes of the weights
    informations: Array
    variances: Array
    is_little: Array  # whether the covariates leave next to nothing of it


@dataclass(frozen=True)
class Scores:
    candidates: Candidates
    mixes: Array  # (candidates, shapes, functions), which make the shapes of `left`
    kinds: Array  # of the directions
    exist: Array  # (candidates, directions)
    pvalues: Array  # (candidates, directions)
    pvalues_given_own: Array | None = None  # with products less their parts along two shapes
    # If they were written out: (functions, candidates, rows), as `Candidates.shapes_left` gives
    # them; and (candidates, rows), the first shape with no value winsorised.
    left: Array = field(default_factory=lambda: np.empty(0))
    line: Array = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(
        cls,
        null: SharedNull,
        candidates: Candidates,
        mixes: Array,
        exist: Array,
        of_shapes: tuple[Array, Array],
        of_products: tuple[Array, Array],
    ) -> "Scores":
        """The last two are scores and their variances, before the projection takes its share."""
        scores, variances = (np.hstack(each) for each in zip(of_shapes, of_products, strict=True))
        kinds = ["line", "hyperbola", *["other_curves"] * (mixes.shape[1] - 2), *null.kinds]
        exist = np.hstack([exist, exist[:, :1] & (of_products[1] > 0)])
        pvalues = _pvalues(scores, variances * null.noise.left)
        return cls(candidates, mixes, np.array(kinds), exist, pvalues)

    def line_sums(self, null: SharedNull) -> LineSums:
        plain, line, slopes = null.plain, self.line, null.slopes_of_weights
        squares, (residuals, weights, variances) = np.square(line), plain.single
        sizes = squares @ weights
        if null.is_plain:
            informations, variances = sizes * plain.left, squares @ variances * plain.left
        else:
            projected = plain.projected(line)
            informations = plain.informations(projected, line.astype(float))
            variances = sandwiches(plain, projected)
        thirds = 0 * sizes if slopes is None else (squares * line) @ slopes
        left, raw = self.left[0], self.candidates.clipped
        if null.response.size < line.shape[1]:
            left, raw = (each[:, null.response.row_weights > 0] for each in (left, raw))
        is_little = np.vecdot(left, left) < DETERMINED * np.vecdot(raw, raw)
        return LineSums(line @ residuals, sizes, thirds, informations, variances, is_little)

    @property
    def n_shapes(self) -> int:
        return self.mixes.shape[1]

    def shapes(self, at: int) -> Array:
        """``(shapes, rows)`` of one candidate."""
        return self.mixes[at] @ self.left[:, at]

    def directions(self, null: SharedNull, candidates: Array, directions: Array) -> Array:
        are_products = directions >= self.n_shapes
        mixes = self.mixes[candidates, np.where(are_products, 0, directions)].astype(np.float32)
        found = np.array(
            [mix @ self.left[:, at] for mix, at in zip(mixes, candidates, strict=True)]
        )
        found[are_products] *= null.partners[directions[are_products] - self.n_shapes]
        return found

    def rough(self, hypothesis: str) -> Array:
        given = self.pvalues_given_own if hypothesis == "interaction" else None
        return (self.pvalues if given is None else given).copy()

    def shares(self, hypothesis: str) -> Array:
        """``(candidates, directions)``: each kind's share is split evenly among its directions."""
        found = np.zeros(self.exist.shape)
        for kind, share in SHARES[hypothesis].items():
            exist = self.exist & (self.kinds == ("line" if kind == "effect" else kind))
            if kind == "other_curves" and hypothesis == "nonlinearity":
                exist &= self.candidates.gaps is None  # three values have no other
            found += exist * share / np.maximum(exist.sum(axis=1, keepdims=True), 1)
        return found / np.maximum(found.sum(axis=1, keepdims=True), TINY)


def are_notable(pvalues: Array, shares: Array) -> Array:
    return (pvalues < NORMAL_ABOVE) & (pvalues < NOTABLE * shares)


def scored(null: SharedNull, candidates: Candidates, in_full: bool, given_own: bool) -> Scores:
    """`in_full` gives each candidate all the smoother's functions, and not only the first."""
    left = candidates.shapes_left(null.smoother, in_full)
    line = candidates.line_left(left, null.smoother, in_full)
    residuals, weights, variances = null.noise.single
    mixes, sizes, exist = mixes_of(_gram(left, weights), candidates, null)
    of_shapes = (mixes @ (left @ residuals).T[..., None])[..., 0]
    if null.is_plain:
        own = _forms(mixes, _gram(left, variances))
    else:
        shapes = mixes.astype(np.float32) @ left.transpose(1, 0, 2)
        own = sandwiches(null.noise, null.noise.projected(shapes.reshape(-1, left.shape[2])))
        own = own.reshape(sizes.shape) / null.noise.left

    x = left[0]
    by_scores, by_weights, squares_by_weights, squares_by_variances = null.by_partners
    scores, squares = x @ by_scores, x * x
    if null.noise.is_by_row:
        variances = squares @ squares_by_variances
    else:
        variances = np.reshape(
            [sandwiches(null.noise, x * f) for f in null.partners], (-1, len(x))
        ).T
    found = Scores.of(null, candidates, mixes, exist, (of_shapes, own), (scores, variances))
    adjusted = None
    if given_own:
        shared = mixes[:, :2, :2] @ np.stack([squares @ by_weights, x * left[1] @ by_weights], 1)
        slopes = shared * (exist / np.maximum(sizes, TINY))[:, :2, None]
        taken = (slopes * shared).sum(axis=1) / np.maximum(squares @ squares_by_weights, TINY)
        rest = scores - (slopes * of_shapes[:, :2, None]).sum(axis=1)
        of_products = _pvalues(rest, variances * null.noise.left * (1 - taken))
        adjusted = np.hstack([found.pvalues[:, : found.n_shapes], of_products])
    return replace(found, pvalues_given_own=adjusted, left=left, line=line)


def sandwiches(noise: Noise, directions: Array) -> Array:
    """Their scores' variances, in units of the noise's deviation."""
    contributions = noise.reference.contributions(directions)
    return np.vecdot(contributions, contributions) / noise.deviation**2


def _pvalues(scores: Array, variances: Array) -> Array:
    z = scores / np.sqrt(np.maximum(variances, TINY), dtype=float)
    return 2 * special.ndtr(-abs(np.where(variances > TINY, z, 0)))


def _gram(functions: Array, weights: Array) -> Array:
    """``(candidates, functions, functions)``."""
    weighted = (functions * weights).transpose(1, 0, 2)
    if len(functions) > 2:
        return (weighted @ functions.transpose(1, 2, 0)).astype(float)
    return np.vecdot(weighted[:, :, None], functions.transpose(1, 0, 2)[:, None]).astype(float)


def _forms(mixes: Array, gram: Array) -> Array:
    return np.vecdot(mixes @ gram, mixes)


def mixes_of(gram: Array, candidates: Candidates, null: SharedNull) -> tuple[Array, Array, Array]:
    """Those of the shapes, their weighted squares, and which of them exist.

    The curve is orthogonal to the line, and further shapes to both. But a candidate of three values
    has two steps for those: in a marker, the recessive and the dominant effect.
    """
    mixes = np.tile(np.eye(gram.shape[1]), (len(gram), 1, 1))
    before, total = _forms(mixes, gram), null.noise.single[1].sum()
    for at in range(2):
        shared = mixes @ (gram @ mixes[:, at, :, None])
        slopes = shared[:, at + 1 :] / np.maximum(shared[:, at, None], 1e-9 * total)
        mixes[:, at + 1 :] -= slopes * mixes[:, at, None]
    if (gaps := candidates.gaps) is not None:
        steps = np.stack([np.ones_like(gaps), gaps * [-1, 1]], axis=2)
        mixes, before = np.hstack([mixes, steps]), np.pad(before, ((0, 0), (0, 2)))
    sizes = _forms(mixes, gram)
    exist = sizes > NOTHING_LEFT * before + 1e-9 * total
    exist[:, 1:] &= candidates.can_curve[:, None]
    return mixes, sizes, exist
