"""Where tasks run: in the calling thread, or on threads of this process."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from .._base.threads import Threads, available_cores, single_threaded
from .._null.study import Study

TASK_SECONDS = 0.1  # short enough to share out evenly, and long beside the cost of a task


@dataclass(frozen=True)
class Workers:
    """``submit(function, *arguments)`` has the study put first. `result` opens its future."""

    submit: Callable[..., Any]
    result: Callable[[Any], Any]
    slots: Callable[[], int]
    fits_at_once: int
    seconds: float


def _at_once(function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
    future: Future[Any] = Future()
    future.set_result(function(*arguments))
    return future


@contextmanager
def local_workers(
    study: Study, n_jobs: int | None, seconds: float = TASK_SECONDS
) -> Iterator[Workers]:
    count = n_jobs or available_cores()
    with single_threaded(), Threads(count) as threads:
        run: Any = threads.submit if count > 1 else _at_once
        yield Workers(
            lambda function, *arguments: run(function, study, *arguments),
            Future.result,
            lambda: count,
            study.fits_at_once,
            seconds,
        )
