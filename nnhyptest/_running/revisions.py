"""A checkpoint of another revision of the method goes on only where that has changed nothing."""

import numpy as np

from .._base.arrays import Array
from .._base.text import counted
from .._base.threads import available_cores, on_threads, single_threaded
from .._hypotheses import METHODS, Computed, Plan, Question
from .._hypotheses.findings import Settings
from .._hypotheses.setup import Setup
from .checkpoint import Checkpoint
from .tasks import Stretch, begin

ROUNDING = 1e-3  # relative; another processor's networks may differ by this


def reconciled(
    checkpoint: Checkpoint,
    setup: Setup,
    questions: list[Question],
    settings: Settings,
    n_jobs: int | None,
) -> list[str]:
    """Empty each test whose first block comes out differently now, and say so."""
    if checkpoint.was_misread:
        checkpoint.values = []
        cause = "a release that misread this formula, so all its tests start again"
    elif checkpoint.is_of_other_revision:
        begun = [k for k, values in enumerate(checkpoint.values) if len(values)]
        blocks = _first_blocks(setup, [questions[k] for k in begun], settings, n_jobs)
        pairs = zip(begun, blocks, strict=True)
        if not (stale := [k for k, block in pairs if not _agree(checkpoint.values[k], block)]):
            return []
        for k in stale:
            checkpoint.values[k] = np.empty(0)
        cause = (
            "a release whose method gave other statistics, so the run starts again for "
            f"{len(stale):,} of its {counted(len(questions), 'test')}"
        )
    else:
        return []
    copy = checkpoint.keep_copy()
    return [f"The checkpoint {checkpoint.path} is from {cause}. The old file is kept as {copy}."]


def _first_blocks(
    setup: Setup, questions: list[Question], settings: Settings, n_jobs: int | None
) -> list[Array]:
    study, learner = setup.study, setup.learner
    width = study.engines.of(learner and learner.network).width

    def first_block(plan: Plan) -> Array:
        found = begin(study, plan, Stretch(range(width), width, None, None), 0)
        return found.as_array() if isinstance(found, Computed) else found[1]

    with single_threaded():
        METHODS[settings.method].prepare(study)
        plans = [METHODS[settings.method].plan(setup, question) for question in questions]
        return on_threads(first_block, plans, min(n_jobs or available_cores(), study.fits_at_once))


def _agree(stored: Array, block: Array) -> bool:
    count = min(len(stored), len(block))
    return np.allclose(stored[:count], block[:count], ROUNDING, 0, equal_nan=True)
