"""Work on threads, which Ctrl-C can end and whose rounding does not depend on their number."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

_T = TypeVar("_T")
_thread = threading.local()
_lock = threading.Lock()
_users = 0
_restore: list[Callable[[], None]] = []


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def stop_if_cancelled() -> None:
    """Long loops call this often: Ctrl-C reaches only the main thread, which passes it on."""
    cancelled = getattr(_thread, "cancelled", None)
    if cancelled and cancelled.is_set():
        raise CancelledError


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (scipy may bring a BLAS of its own)

    return ThreadpoolController().select(user_api="blas")


def _let_go() -> None:
    """threadpoolctl lets no other thread set OpenBLAS's limit until this one has left a block."""
    with _blas().limit(limits=None):
        pass


@contextmanager
def single_threaded() -> Iterator[None]:
    """Hold BLAS and torch to one thread, until the last of those who asked is done."""
    global _users
    torch = sys.modules.get("torch")
    depth = getattr(_thread, "depth", 0)
    with _lock:
        if torch and not _users:
            before = torch.get_num_threads()
            _restore.append(lambda: torch.set_num_threads(before))
        if not depth:  # MKL, and OpenBLAS on OpenMP, keep a limit for each thread
            limit = _blas().limit(limits=1)
            _let_go()
            if not _users:
                _restore.extend([_let_go, limit.restore_original_limits])
        _users += 1
    _thread.depth = depth + 1
    if torch:
        torch.set_num_threads(1)  # OpenMP keeps this setting for each thread
    try:
        yield
    finally:
        _thread.depth = depth
        with _lock:
            _users -= 1
            while not _users and _restore:
                _restore.pop()()


class Threads(ThreadPoolExecutor):
    """A thread pool that, on leaving its ``with`` block, also ends the work under way."""

    def __init__(self, count: int) -> None:
        self._cancelled = threading.Event()
        super().__init__(
            count, initializer=setattr, initargs=(_thread, "cancelled", self._cancelled)
        )

    def submit(self, fn: Callable[..., _T], /, *args: Any, **kwargs: Any) -> "Future[_T]":
        return super().submit(single_threaded()(fn), *args, **kwargs)

    def __exit__(self, *exception: object) -> None:
        self._cancelled.set()
        self.shutdown(cancel_futures=True)


def on_threads(function: Callable[[Any], _T], items: Iterable[Any], count: int) -> list[_T]:
    with single_threaded(), Threads(count) as threads:
        return list(threads.map(function, items))
