"""Shares a screen's blocks out. Their bounds are fixed, so the table is the same however it ran."""

import hashlib
import queue
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.progress import progress_bar
from .._base.threads import single_threaded
from .._hypotheses.setup import Setup
from .._screening.algorithm import Screening, block_bounds, outcomes
from .._screening.filters import Filters
from .._screening.outcomes import PVALUES
from .._screening.sources import Source
from .checkpoint import Checkpoint
from .sharing import share_out
from .workers import Workers

TASKS_A_WORKER = 2  # so that none waits for its next block


def work_of_screen(
    source: Source, hypotheses: tuple[str, ...], rows: Array, filters: Filters
) -> dict[str, Any]:
    """For `Checkpoint.claim`."""
    return {
        "method": "screen",
        "hypotheses or terms": hypotheses,
        "candidates": [len(source.labels), source.digest()],
        "filters": vars(filters),
        "matching of rows": hashlib.sha256(rows.astype("<i8").tobytes()).hexdigest(),
    }


def run_screen(
    parts: Sequence[tuple[Setup, Source]],
    hypotheses: tuple[str, ...],
    rows: Array,
    filters: Filters,
    *,
    checkpoint: Checkpoint | None,
    n_jobs: int | None,
    executor: Any,
    progress: bool | None,
) -> list[tuple[Screening, Array]]:
    """Each of the `parts` has some of the candidates, and a null model of its own."""
    width, bounds = PVALUES + len(hypotheses), [block_bounds(own, len(rows)) for _, own in parts]
    slices = [slice(*ends) for own in bounds for ends in pairwise(own)]
    counts = [len(source.labels) for _, source in parts]
    ends = np.cumsum([0, *(len(own) - 1 for own in bounds)]).tolist()
    blocks = list(checkpoint.values if checkpoint else []) or [np.empty(0)] * ends[-1]
    with single_threaded():
        screenings = [Screening.of(setup.sample, hypotheses, rows, filters) for setup, _ in parts]
    bar = progress_bar(sum(counts), "candidates", progress, sum(map(len, blocks)) // width)

    def save() -> None:
        if checkpoint:
            checkpoint.save(blocks)

    def work(source: Source, own: range, workers: Workers) -> None:
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        waiting = [at for at in reversed(own) if not len(blocks[at])]
        in_flight: dict[Any, int] = {}
        while waiting or in_flight:
            room = TASKS_A_WORKER * workers.slots()
            while waiting and len(in_flight) < room and finished.empty():
                future = workers.submit(outcomes, source.piece(slices[at := waiting.pop()]))
                in_flight[future] = at
                future.add_done_callback(finished.put)
            with suppress(queue.Empty):
                future = finished.get(timeout=0.25)
                blocks[at := in_flight.pop(future)] = workers.result(future).ravel()
                bar.update(len(blocks[at]) // width)
            if checkpoint and checkpoint.is_due:
                save()

    found = []
    with bar:
        for (_, source), screening, own in zip(parts, screenings, pairwise(ends), strict=True):
            share_out(screening, partial(work, source, range(*own)), save, n_jobs, executor)
            found.append((screening, np.concatenate(blocks[slice(*own)]).reshape(-1, width)))
    return found
