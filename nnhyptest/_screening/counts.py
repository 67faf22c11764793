"""The first look at candidates that hold 0, 1 and 2, as markers do, from three sums of a table.

No candidate's fit by the covariates is written out, yet the scores of its shapes are exact.
A product's variance is that of the candidate as it is, times the share that the fit leaves.
"""

from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .candidates import Candidates
from .null import SharedNull
from .refit import MANY_MISSING
from .scores import LineSums, Scores, mixes_of

LEAST_LEFT = 0.8  # of a candidate's variance; the others have their fits written out
VECTOR = 16  # floats


@dataclass(frozen=True)
class Tables:
    """`table` has a row for each of the data's, and the `parts` of its columns have names."""

    null: SharedNull
    table: Array
    totals: Array
    parts: dict[str, slice]
    scales: dict[str, float]  # of the weights, whose parts have a mean of 1 so that some coincide
    shared: Array  # (functions, columns): the smoother's first ones, times the table
    by_scores: Array  # (rows, 2 x those functions): times both residuals

    @classmethod
    def of(cls, null: SharedNull) -> "Tables":
        smoother, (of_scores, *_, of_variances) = null.smoother, null.by_partners
        functions = smoother.functions[: smoother.edges[smoother.n_first]]
        (scores, *own), (plain, *plain_own) = null.noise.single, null.plain.single
        names = "fit", "rows", "weights", "variances", "plain weights", "plain variances"
        weights = smoother.weights, np.ones(len(scores)), *own, *plain_own
        scales = {name: float(w.mean()) or 1.0 for name, w in zip(names, weights, strict=True)}
        each = ((name, w / scales[name]) for name, w in zip(names, weights, strict=True))
        thirds = 0 * scores if null.slopes_of_weights is None else null.slopes_of_weights
        parts = {
            **{name: np.vstack([w, functions * w]) for name, w in each},
            "scores": np.vstack([scores, plain, of_scores.T]),
            "products": of_variances.T,
            "thirds": thirds[None],
        }
        places, kept, at = dict[str, slice](), list[str](), 0
        for name, part in parts.items():
            alike = (k for k in kept if k in scales and name in scales)
            if same := next((k for k in alike if np.allclose(parts[k][0], part[0])), None):
                places[name] = places[same]
            else:
                places[name], kept = slice(at, at := at + len(part)), [*kept, name]
        table = np.vstack([*(parts[name] for name in kept), np.zeros((-at % VECTOR, len(scores)))])
        table = np.ascontiguousarray(table.T, np.float32)
        by_scores = np.ascontiguousarray(np.vstack([functions * scores, functions * plain]).T)
        totals, shared = table.sum(axis=0, dtype=float), functions.astype(float) @ table
        return cls(null, table, totals, places, scales, shared, by_scores)

    def first_look(self, values: Array) -> tuple[Scores, LineSums, Array]:
        """Of those candidates that it suits; and the number of rows that each of them has."""
        from .count_kernel import sums_by_count

        with np.errstate(over="ignore"):
            values = np.require(values, np.float32, ["C", "W"])
        counts, sums, missing = sums_by_count(values, self.table, self.by_scores)
        known = counts[:, :3].sum(axis=1)
        is_full = known >= (1 - MANY_MISSING) * values.shape[1]
        places = np.flatnonzero(is_full & (counts[:, :3].max(axis=1) < known))
        counts, sums, missing = counts[places, :3], sums[places].astype(float), missing[places]
        sums[np.arange(len(places)), counts.argmax(axis=1)] = self.totals - sums.sum(axis=1)
        shapes, deviations = _shapes(counts)
        sums = sums[:, :3]
        linear, parts = shapes @ sums, self.parts
        squares = shapes[:, 0] ** 2
        fit = self._coefficients(linear, np.vecdot(squares, counts))

        def gram(name: str) -> Array:
            """``(candidates, 2, 2)``, of what the fit leaves."""
            whole = (shapes * sums[:, None, :, parts[name].start]) @ shapes.mT
            shared = fit @ linear[..., parts[name]][..., 1:].mT
            among = np.tensordot(fit, self.shared[:, parts[name]][:, 1:], 1) @ fit.mT
            return (whole - shared - shared.mT + among) * self.scales[name]

        scores = linear[..., parts["scores"]] - np.tensordot(
            fit, self.shared[:, parts["scores"]], 1
        )
        scores[..., :2] += fit @ missing.reshape(-1, 2, fit.shape[2]).mT
        by_variances, left = gram("variances"), gram("rows")[:, 0, 0] / known[places]
        whole = np.vecdot(squares, sums[..., parts["variances"].start]).clip(1e-30)
        products = (squares[:, None] @ sums[..., parts["products"]])[:, 0]
        products *= (by_variances[:, 0, 0] / whole / self.scales["variances"])[:, None]
        thirds = np.vecdot(squares * shapes[:, 0], sums[..., parts["thirds"].start]) * left**2
        sizes, variances = (gram(f"plain {name}")[:, 0, 0] for name in ("weights", "variances"))

        weighted = gram("fit")[:, 0, 0] / known[places]  # rows with no weight may hold all of it
        kept, none = (left > LEAST_LEFT) & (weighted > LEAST_LEFT / 2), np.empty((len(places), 0))
        gaps = np.outer(counts.all(axis=1) / deviations, [1, 1])
        candidates = Candidates(places, none, none, None, deviations, gaps, None).take(kept)
        mixes, _, exist = mixes_of(gram("weights")[kept], candidates, self.null)
        of_shapes = (
            (mixes @ scores[kept, :, :1])[..., 0],
            np.vecdot(mixes @ by_variances[kept], mixes),
        )
        found = Scores.of(
            self.null, candidates, mixes, exist, of_shapes, (scores[kept, 0, 2:], products[kept])
        )
        share, line = self.null.plain.left, (scores[:, 0, 1], sizes, thirds)
        each = *line, sizes * share, variances * share, ~kept
        return found, LineSums(*(own[kept] for own in each)), known[places[kept]]

    def _coefficients(self, linear: Array, squares: Array) -> Array:
        """``(candidates, 2, functions)``: as `Smoother.left` has them at a first look."""
        smoother, fit = self.null.smoother, linear[..., self.parts["fit"]][..., 1:].copy()
        fit[:, 0] = smoother.followed(fit[None, :, 0], squares[None], smoother.n_first)[0]
        fit[:, 1, smoother.n_lines :] = 0
        return fit


def _shapes(counts: Array) -> tuple[Array, Array]:
    """``(candidates, 2, 3)``: the standardised count and the centred indicator of the middle one,
    at 0, 1 and 2. And the counts' deviations."""
    shares = counts / counts.sum(axis=1, keepdims=True)
    line = np.arange(3) - shares @ np.arange(3)[:, None]
    deviations = np.sqrt(np.vecdot(shares, line**2))
    middle = (np.array([0, 1, 0]) - shares[:, [1]]) * counts.all(axis=1, keepdims=True)
    return np.stack([line / deviations[:, None], middle], axis=1), deviations
