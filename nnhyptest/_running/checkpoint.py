"""A file that holds each test's statistics so far, and what they are statistics of."""

import hashlib
import itertools
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import StorageError, warn
from .._base.messages import Message
from .._engines.specification import TorchNetwork
from .._hypotheses import Question
from .._hypotheses.findings import Settings
from .._hypotheses.setup import Setup
from .._storage import archive
from .._storage.formulas import describe_terms
from .._storage.inputs import describe_network
from .locking import locked

# A release that changes what a seed gives, or how any key of `_subject` is worked out, must raise
# this. A checkpoint of another revision starts again, beside a copy of its file.
REVISION, REVISION_KEY = 9, "revision of the method"
SAVE_SECONDS = 1.0
SAVING_SHARE = 0.03  # of the run's time, at most


@dataclass
class Checkpoint:
    path: Path
    seed: int | None  # `None` until the run has begun
    subject: dict[str, Any]
    values: list[Array]
    _due: float = 0.0

    def claim(self, setup: Setup, work: dict[str, Any]) -> None:
        """Take the file for this run, unless it is another run's. `work` says what it is to do."""
        subject = json.loads(json.dumps(_subject(setup) | work))
        if self.subject and self.subject.get(REVISION_KEY) != REVISION:
            self._start_again()
        differing = [name for name in self.subject if self.subject[name] != subject.get(name)]
        if self.seed not in (None, setup.seed):
            differing.append(f"seed (it has {self.seed})")
        if differing:
            raise StorageError(
                f"The checkpoint {self.path} is of another run, which differs in its "
                f"{', '.join(differing)}. It was left as it is. Repeat that call, or name a new "
                "file."
            )
        self.seed, self.subject = setup.seed, subject

    def _start_again(self) -> None:
        """The file is first copied as it is, to a name beside it that is free."""
        names = (f"{self.path.name}.old{number or ''}" for number in itertools.count())
        copy = next(c for name in names if not os.path.lexists(c := self.path.with_name(name)))
        try:
            shutil.copy2(self.path, copy)
        except OSError as error:
            raise StorageError(
                f"The checkpoint {self.path} is from another release, and could not be copied to "
                f"{copy}: {error.strerror}. It was left as it is. Name a new file."
            ) from None
        self.seed, self.subject, self.values = None, {}, []
        warn(
            Message(
                "checkpoint_of_other_method",
                "The checkpoint is from a release with another method.",
                "So the run starts again.",
                "The old file is kept beside it, as {name}.",
                name=copy.name,
            )
        )

    @property
    def is_due(self) -> bool:
        return time.monotonic() > self._due

    def save(self, values: list[Array]) -> None:
        start = time.monotonic()
        content = {
            "seed": self.seed,
            "subject": self.subject,
            "lengths": [len(statistics) for statistics in values],
            "statistics": np.concatenate(values),
        }
        archive.write(self.path, "checkpoint", content)
        self._due = time.monotonic() + max(SAVE_SECONDS, (time.monotonic() - start) / SAVING_SHARE)


@contextmanager
def opened(path: Path) -> Iterator[Checkpoint]:
    """The file's content, or an empty checkpoint if there is none yet."""
    with _reached(path):
        if path.is_dir() or not path.parent.is_dir():
            raise StorageError(f"The checkpoint {path} must be a file in a folder that exists.")
    with locked(path):
        checkpoint = Checkpoint(path, None, {}, [])
        with _reached(path):
            is_begun = path.exists() and path.stat().st_size
        if is_begun:
            with archive.reading(path, "checkpoint") as stored:
                values = np.split(stored["statistics"], np.cumsum(stored["lengths"])[:-1])
                checkpoint = Checkpoint(path, int(stored["seed"]), stored["subject"], values)
        yield checkpoint


@contextmanager
def _reached(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(
            f"The checkpoint {path} cannot be reached: {error.strerror}. Name another."
        ) from None


def _digest(*arrays: Array) -> str:
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(np.ascontiguousarray(array, "<f8"))
    return digest.hexdigest()


def work_of_tests(questions: list[Question], settings: Settings) -> dict[str, Any]:
    return {
        "method": settings.method,
        "hypotheses or terms": [(q.kind, q.positions) for q in questions],
        "stop_after": settings.stop_after,
    }


def _subject(setup: Setup) -> dict[str, Any]:
    """All that the statistics depend on, but the seed. The keys are the words of a refusal."""
    dataset, network = setup.design.dataset, describe_network(setup.network)
    outputs, sampling = None, dataset.sampling
    if network and isinstance(setup.network, TorchNetwork) and setup.learner:
        network["module"] = setup.learner.network.signature
        outputs = setup.learner.network.probe(setup.design.n_inputs)
    clusters = [] if dataset.clusters is None else [dataset.clusters]
    clusters += [sampling.crossed.codes] if sampling.crossed else []
    survey = [sampling.whole.sizes, sampling.whole.factors] if sampling.whole else []
    survey += vars(sampling.replicates).values() if sampling.replicates else []
    tables = [dataset, *(own.design.dataset for own in setup.sample.imputations)]
    values = [column.values for own in tables for column in own.columns.values()]
    meanings = json.dumps(
        [(n, c.kind, c.levels, c.ordered, c.declared) for n, c in dataset.columns.items()]
    )
    terms = json.dumps(describe_terms(dataset.formula))
    return {
        "data": _digest(*values, *(block for own in tables for block in own.blocks)),
        "columns' names, types or levels": hashlib.sha256(meanings.encode()).hexdigest(),
        "formula": hashlib.sha256(terms.encode()).hexdigest(),
        "family": setup.design.family.name,
        "cluster": _digest(*clusters),
        "weights, strata or times": [
            None if values is None else _digest(values)
            for values in (sampling.weights, sampling.strata, sampling.times)
        ],
        "survey's design": _digest(*survey),
        "dispersion": sampling.dispersion,
        "cause": sampling.cause,
        "network": network,
        "module's outputs": outputs,
        "gam": setup.gam,
        "engine": [setup.engines.name, setup.engines.device.partition(":")[0]],
        REVISION_KEY: REVISION,
    }
