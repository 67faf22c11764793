"""A screen, step by step. The numbers are those of docs/method_screens.md."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.seeds import Key
from .._base.threads import stop_if_cancelled
from .._hypotheses.simes import simes
from .._null.reference.distribution import SMALLEST
from .._null.sample import Sample
from .candidates import Candidates, examined, sorted_out
from .counts import Tables
from .filters import Filters, frequencies_of
from .null import SharedNull
from .outcomes import (
    COUNT,
    ERROR,
    ESTIMATE,
    FREQUENCY,
    LINE,
    MEMBERS,
    PVALUES,
    REASON,
    SHAPES,
    Shape,
)
from .reasons import Reason
from .refit import lacks_many, own_estimate, own_pvalues
from .scores import NOTHING_LEFT, TINY, LineSums, Scores, are_notable, scored
from .set_tests import Members, combined, set_pvalues
from .sets import SetSource
from .sources import Block, Piece, Source

BLOCK_CELLS, LARGEST_BLOCK = 2**23, 1_024  # candidates times rows, and candidates, in one task
BATCH_CELLS = 2**18  # worked on at once, so that they stay in the processor's cache
SECOND_LOOK = 0.06  # a larger p-value stays as the first look gave it
LEAST_LEFT = 0.2  # of its information at an estimate, where no exposed row has an event
SPARE_ROWS = 5  # beyond the covariates' lines
# A shape's p-value below which the candidate's own effect is not small: with many rows, with few.
NOT_SMALL = {True: 0.001, False: 0.15}


@dataclass(frozen=True)
class Screening:
    """All that a block needs: this is what a worker is sent, once, and it needs no R."""

    nulls: list[SharedNull]  # one, or those of a multinomial response's pairs of levels
    hypotheses: tuple[str, ...]
    rows: Array  # of the source, for each row of the design
    filters: Filters
    tables: Tables | None  # if candidates that are counts can have their first look by them
    shared: dict[Key, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, sample: Sample, hypotheses: tuple[str, ...], rows: Array, filters: Filters
    ) -> "Screening":
        nulls = [SharedNull.of(each) for each in sample.comparisons]  # S1.
        suits = len(nulls) == 1 and nulls[0].is_plain and "interaction" not in hypotheses
        return cls(nulls, hypotheses, rows, filters, Tables.of(nulls[0]) if suits else None)

    @property
    def fewest_rows(self) -> int:
        return self.nulls[0].smoother.n_lines + SPARE_ROWS

    def load_libraries(self) -> None:
        """It trains no network."""


def block_size(n_rows: int) -> int:
    return int(np.clip(BLOCK_CELLS // n_rows, 8, LARGEST_BLOCK))


def block_bounds(source: Source, n_rows: int) -> list[int]:
    """Of the candidates in each task. A set counts as its members."""
    size, count = block_size(n_rows), len(source.labels)
    if not isinstance(source, SetSource):
        return [*range(0, count, size), count]
    ends = np.cumsum([len(own) + 1 for own in source.members])
    return [0, *(np.flatnonzero(np.diff(2 * ends // size)) + 1).tolist(), count]


def without(found: Array, are_response: Array) -> Array:
    """The outcomes of all blocks, with none for a candidate that the response is made of."""
    found[are_response, ESTIMATE:], found[are_response, REASON] = np.nan, Reason.RESPONSE
    return found


def outcomes(screening: Screening, piece: Piece) -> Array:
    """``(candidates, columns)``, with NaN for what a candidate does not have."""
    block = piece(screening.rows)
    return (
        _of_block(screening, block)
        if block.sets is None
        else _of_sets(screening, block, block.sets)
    )


def _admitted(screening: Screening, values: Array, frequencies: Array) -> tuple[Array, Array]:
    """How many rows each has, and any reason not to test it."""
    counts, reasons = examined(values, screening.fewest_rows)
    filtered = screening.filters.reasons(frequencies, 1 - counts / values.shape[1])
    return counts, np.where(reasons, reasons, filtered)


def _of_sets(screening: Screening, block: Block, sets: tuple[Array, ...]) -> Array:
    """Each set's mean is screened as a candidate. Its association is then joined with more."""
    frequencies = frequencies_of(block)
    are_kept = _admitted(screening, block.values, frequencies)[1] == Reason.NONE
    members = Members.of(block.values[are_kept], frequencies[are_kept])
    admitted, places = [own[are_kept[own]] for own in sets], are_kept.cumsum() - 1
    kept = [places[own] for own in admitted]
    means = np.array(
        [members.values[own].sum(axis=0, dtype=float) / max(1, len(own)) for own in kept]
    )
    found = _of_block(replace(screening, filters=Filters()), Block.of_numbers(means))
    found[:, MEMBERS] = [len(np.unique(block.owners[own])) for own in admitted]
    if "association" in screening.hypotheses and are_kept.any():
        column = PVALUES + screening.hypotheses.index("association")
        more = np.stack([set_pvalues(null, members, kept) for null in screening.nulls], axis=-1)
        pvalues = np.c_[found[:, [LINE, column]], simes(more)]
        found[:, column], found[:, SHAPES["association"]] = combined(pvalues)
    found[found[:, MEMBERS] == 0, REASON] = Reason.NO_MEMBERS
    return found


def _of_block(screening: Screening, block: Block) -> Array:
    lines = np.full((len(block.values), PVALUES + len(screening.hypotheses)), np.nan)
    if block.frequencies is not None or screening.filters.needs_frequencies:
        lines[:, FREQUENCY] = frequencies_of(block)
    each = np.repeat(lines[None], len(screening.nulls), axis=0)
    needs_more, is_open = np.zeros(each.shape[:2], bool), np.ones(len(lines), bool)
    if screening.tables and len(lines):
        scores, sums, counts = screening.tables.first_look(block.values)
        at, missing = scores.candidates.places, 1 - counts / len(screening.rows)
        reasons = screening.filters.reasons(lines[at, FREQUENCY], missing)
        lines[at, COUNT], lines[at, REASON], is_open[at] = counts, reasons, False
        found, again = _first_look(screening, screening.nulls[0], scores, sums)
        are_kept = reasons == Reason.NONE
        each[0, at[are_kept]], needs_more[0, at] = found[are_kept], again & are_kept
    for at in _batches(is_open, screening):
        values = block.values[at]
        lines[at, COUNT], lines[at, REASON] = _admitted(screening, values, lines[at, FREQUENCY])
        places = np.flatnonzero(lines[at, REASON] == Reason.NONE)
        for candidates in sorted_out(values, places, block.are_counts) if len(places) else ():
            own, given_own = at[candidates.places], "interaction" in screening.hypotheses
            for null, found, more in zip(screening.nulls, each, needs_more, strict=True):
                scores = scored(null, candidates, in_full=False, given_own=given_own)
                found[own], more[own] = _first_look(screening, null, scores, scores.line_sums(null))
    for null, found, more in zip(screening.nulls, each, needs_more, strict=True):
        for places in _batches(more, screening):
            for candidates in sorted_out(block.values, places, block.are_counts):
                found[candidates.places] = _second_look(screening, null, candidates)
    return _of_candidates(screening, block, _joined(lines, each))


def _batches(are_wanted: Array, screening: Screening) -> Iterator[Array]:
    size, places = max(1, BATCH_CELLS // len(screening.rows)), np.flatnonzero(are_wanted)
    for start in range(0, len(places), size):
        stop_if_cancelled()
        yield places[start : start + size]


def _first_look(
    screening: Screening, null: SharedNull, scores: Scores, sums: LineSums
) -> tuple[Array, Array]:
    """S2 and S3: the outcomes by a normal's tail, and which candidates need more than that."""
    hypotheses = screening.hypotheses
    found = _estimates(null, sums, scores.candidates.scales, len(hypotheses))
    again = _is_not_small(null, scores, 1)
    for column, hypothesis in enumerate(hypotheses, PVALUES):
        pvalues, shares = scores.rough(hypothesis), scores.shares(hypothesis)
        _conclude(found, column, scores, hypothesis, pvalues, shares)
        again |= _needs_more(null, scores, hypothesis, pvalues, shares)
    return found, again & (found[:, REASON] == Reason.NONE)


def _second_look(screening: Screening, null: SharedNull, candidates: Candidates) -> Array:
    """S4 and S5: with the whole smoother, exact tails, and a refit where the null calls for it."""
    hypotheses = screening.hypotheses
    scores = scored(null, candidates, in_full=True, given_own="interaction" in hypotheses)
    found = _estimates(null, scores.line_sums(null), candidates.scales, len(hypotheses))
    is_tested = found[:, REASON] == Reason.NONE
    if len(screening.nulls) == 1:
        for at in np.flatnonzero(is_tested & _is_not_small(null, scores, 1)).tolist():
            found[at, [ESTIMATE, ERROR]] = (
                own_estimate(null, scores, at) / candidates.scales[at, None]
            )
            found[at, ESTIMATE] *= null.sign
    for column, hypothesis in enumerate(hypotheses, PVALUES):
        pvalues, shares = scores.rough(hypothesis), scores.shares(hypothesis)
        notable = are_notable(pvalues, shares) & is_tested[:, None]
        is_alone = _needs_more(null, scores, hypothesis, pvalues, shares) & is_tested
        if hypothesis == "association":
            is_alone &= lacks_many(scores)
        if (together := notable & ~is_alone[:, None]).any():
            projected = null.noise.projected(scores.directions(null, *together.nonzero()))
            pvalues[together] = null.noise.pvalues(projected)
        for at in np.flatnonzero(is_alone).tolist():
            stop_if_cancelled()
            pvalues[at], shares[at] = own_pvalues(null, scores, at, hypothesis)
        _conclude(found, column, scores, hypothesis, pvalues, shares)
    return found


def _conclude(
    found: Array, column: int, scores: Scores, hypothesis: str, pvalues: Array, shares: Array
) -> None:
    """Fill in the p-value, and the shape that has the least for its share."""
    found[:, column] = simes(pvalues, shares)
    shapes = np.where(np.arange(shares.shape[1]) < scores.n_shapes, Shape.CURVE, Shape.INTERACTION)
    shapes[0] = Shape.LINE
    if scores.candidates.gaps is not None:
        shapes[2:4] = Shape.UPPER_STEP, Shape.LOWER_STEP
    ratios = np.divide(pvalues, shares, out=np.full(shares.shape, np.inf), where=shares > 0)
    found[:, SHAPES[hypothesis]] = shapes[ratios.argmin(axis=1)]
    if hypothesis == "association":
        found[:, LINE] = np.maximum(pvalues[:, 0], SMALLEST)


def _is_not_small(null: SharedNull, scores: Scores, n_shapes: int) -> Array:
    pvalues = np.where(scores.exist, scores.pvalues, 1)[:, :n_shapes]
    return pvalues.min(axis=1) < NOT_SMALL[null.has_many_rows] / n_shapes


def _needs_more(
    null: SharedNull, scores: Scores, hypothesis: str, pvalues: Array, shares: Array
) -> Array:
    found = (simes(pvalues, shares) < SECOND_LOOK) & are_notable(pvalues, shares).any(axis=1)
    if n_own := {"association": 0, "nonlinearity": 1, "interaction": scores.n_shapes}[hypothesis]:
        found |= _is_not_small(null, scores, n_own) & shares.any(axis=1)
    return found


def _estimates(null: SharedNull, sums: LineSums, scales: Array, n_hypotheses: int) -> Array:
    """Outcomes that lack their p-values. The estimate is one step from 0."""
    found = np.full((len(scales), PVALUES + n_hypotheses), np.nan)
    unit = null.plain.deviation / np.maximum(sums.informations, TINY)
    steps, errors = sums.scores * unit, np.sqrt(np.maximum(sums.variances, 0)) * unit
    # The information is taken to grow exponentially.
    growth = np.maximum(steps * sums.thirds / np.maximum(sums.sizes, TINY), LEAST_LEFT - 1)
    steps *= np.divide(np.log1p(growth), growth, out=np.ones(len(scales)), where=growth != 0)
    errors /= np.sqrt(1 + growth)
    found[:, [ESTIMATE, ERROR]] = np.c_[null.sign * steps, errors] / scales[:, None]
    # A baseline hazard for each stratum takes all of what does not vary within them.
    is_profiled_out = sums.informations < NOTHING_LEFT * sums.sizes
    found[:, REASON] = Reason.DETERMINED * (sums.is_little | is_profiled_out)
    return found


def _joined(lines: Array, each: Array) -> Array:
    """Over a multinomial response's pairs of levels, which have no one estimate."""
    are_tested = each[..., REASON] == Reason.NONE
    lines[:, PVALUES:] = simes(np.where(are_tested[..., None], each[..., PVALUES:], np.nan).T).T
    if len(each) == 1:
        lines[are_tested[0], ESTIMATE:PVALUES] = each[0, are_tested[0], ESTIMATE:PVALUES]
    lines[(lines[:, REASON] == Reason.NONE) & ~are_tested.any(axis=0), REASON] = Reason.DETERMINED
    return lines


def _of_candidates(screening: Screening, block: Block, lines: Array) -> Array:
    """A factor's levels are joined, for association alone: the other nulls would hold them all."""
    found = np.full((len(block.reasons), lines.shape[1]), np.nan)
    found[:, COUNT], found[:, REASON] = 0, block.reasons
    found[block.owners] = lines
    groups = screening.nulls[0].noise.reference.residuals.units.groups
    for factor in np.flatnonzero(np.bincount(block.owners) > 1):
        levels = lines[block.owners == factor]
        found[factor, ESTIMATE:] = np.nan
        members = block.values[block.owners == factor] == 1
        if groups is not None and all(len(np.unique(groups[own])) < 2 for own in members):
            found[factor, REASON] = Reason.UNREPLICATED
        elif (levels[:, REASON] == Reason.NONE).any():
            found[factor, REASON] = Reason.FACTOR
            are_asked = np.array(screening.hypotheses) == "association"
            found[factor, PVALUES:][are_asked] = simes(levels[:, PVALUES:].T)[are_asked]
    return found
