"""Runs independent pieces of work on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

from joblib import effective_n_jobs

Result = TypeVar("Result")

_MOST_THREADS = 8  # each has its own working memory
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def run_all(tasks: Sequence[Callable[[], Result]], jobs: int) -> list[Result]:
    """The tasks' results, in order. A task that runs tasks of its own runs them itself."""
    threads = min(effective_n_jobs(jobs), len(tasks), _MOST_THREADS)
    if threads <= 1 or _abandoned.get() is not None:
        return [task() for task in tasks]
    abandoned = Event()
    # Not joblib's pool, which looks for results every 10 ms: longer than many whole tasks take.
    with ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,)) as pool:
        try:
            return list(pool.map(lambda task: task(), tasks))
        finally:
            abandoned.set()


def stop_if_abandoned() -> None:
    """Long tasks call this often, since Ctrl-C reaches only the main thread."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError
