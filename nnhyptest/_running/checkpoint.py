"""A file that holds each test's statistics so far, and what they are statistics of."""

import hashlib
import itertools
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.errors import NNHypTestError, StorageError
from .._design import Dataset
from .._design.evaluation import as_value
from .._design.formula import parse_as_first_read
from .._engines.specification import TorchNetwork
from .._hypotheses import Question
from .._hypotheses.findings import Settings
from .._hypotheses.setup import Setup
from .._storage import archive
from .._storage.inputs import describe_network
from .locking import locked

# A release that changes what a seed gives must raise this. The statistics of another revision are
# then used only where they are found again: see revisions.py.
REVISION, REVISION_KEY = 5, "revision of the method"
SAVE_SECONDS = 1.0
SAVING_SHARE = 0.03  # of the run's time, at most
READING = "reading of the formula"  # a key that the first release did not write
SAMPLING = "weights, strata or times"
FOLLOW_THE_READING = ("data", "columns' names, types or levels", "hypotheses or terms")
QUOTED = re.compile(r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")


@dataclass
class Checkpoint:
    path: Path
    seed: int | None  # `None` until the run has begun
    subject: dict[str, Any]
    values: list[Array]
    is_of_other_revision: bool = False
    was_misread: bool = False  # its formula, by the release that wrote it
    _due: float = 0.0

    def claim(self, setup: Setup, work: dict[str, Any]) -> None:
        """Take the file for this run, unless it is another run's. `work` says what it is to do."""
        subject = json.loads(json.dumps(_subject(setup) | work))
        differing = [name for name in self.subject if self.subject[name] != subject.get(name)]
        if self.subject and SAMPLING not in self.subject and any(subject[SAMPLING]):
            differing.append(SAMPLING)  # the file is from before there were any
        self.is_of_other_revision = REVISION_KEY in differing
        excused = {REVISION_KEY}
        if self.subject and READING not in self.subject and "formula" not in differing:
            self.was_misread = _was_misread(setup.design.dataset)
            excused |= set(FOLLOW_THE_READING if self.was_misread else ())
        differing = [name for name in differing if name not in excused]
        if self.seed not in (None, setup.seed):
            differing.append(f"seed (it has {self.seed})")
        if differing:
            raise StorageError(
                f"The checkpoint {self.path} is of another run, which differs in its "
                f"{', '.join(differing)}. It was left as it is. Repeat that call, or name a new "
                "file."
            )
        self.seed, self.subject = setup.seed, subject

    def keep_copy(self) -> Path:
        """Of the file as it is, under a name beside it that is free."""
        names = (f"{self.path.name}.old{number or ''}" for number in itertools.count())
        copy = next(c for name in names if not os.path.lexists(c := self.path.with_name(name)))
        try:
            return Path(shutil.copy2(self.path, copy))
        except OSError as error:
            raise StorageError(
                f"The checkpoint {self.path} is from another release, and could not be copied to "
                f"{copy}: {error.strerror}. It was left as it is. Name a new file."
            ) from None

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


def _was_misread(dataset: Dataset) -> bool:
    """Whether the first release took the formula's text for another model than this one."""
    reserved = [] if dataset.cluster is None else [dataset.cluster]
    values = {name: as_value(name, column) for name, column in dataset.columns.items()}
    try:
        first, _ = parse_as_first_read(dataset.formula.text, dataset.names, reserved, values)
    except (KeyError, NNHypTestError):  # it took a word for a column that is not used now
        return True
    return first.reading != dataset.formula.reading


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
    """All that the statistics depend on, but the seed. The keys are the words of a refusal.

    A file is held only to the keys that it has. So a key's value must never be worked out in a new
    way: add another key.
    """
    dataset, network = setup.design.dataset, describe_network(setup.network)
    outputs, sampling = None, dataset.sampling
    if network and isinstance(setup.network, TorchNetwork) and setup.learner:
        network["module"] = setup.learner.network.signature
        outputs = setup.learner.network.probe(setup.design.inputs.shape[1])
    clusters = [] if dataset.clusters is None else [dataset.clusters]
    meanings = json.dumps(
        [(n, c.kind, c.levels, c.ordered, c.declared) for n, c in dataset.columns.items()]
    )
    quoted = QUOTED.findall(dataset.formula.text)
    return {
        "data": _digest(*(column.values for column in dataset.columns.values())),
        "columns' names, types or levels": hashlib.sha256(meanings.encode()).hexdigest(),
        "formula": "".join(dataset.formula.text.split()),
        "formula's quoted spaces": [text for text in quoted if len(text.split()) > 1],
        READING: dataset.formula.reading,
        "family": setup.design.family.name,
        "cluster": _digest(*clusters),
        SAMPLING: [
            None if values is None else _digest(values)
            for values in (sampling.weights, sampling.strata, sampling.times)
        ],
        "network": network,
        "module's outputs": outputs,
        "gam": setup.gam,
        "engine": [setup.engines.name, setup.engines.device.partition(":")[0]],
        REVISION_KEY: REVISION,
    }
