"""Runs independent pieces of work on several cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

from joblib import effective_n_jobs

Result = TypeVar("Result")

_MOST_THREADS = 8  # each has its own working memory
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def thread_count(jobs: int) -> int:
    """1 within a task, since its siblings have the other cores."""
    return 1 if _abandoned.get() is not None else min(effective_n_jobs(jobs), _MOST_THREADS)


def run_all(tasks: Sequence[Callable[[], Result]], jobs: int) -> list[Result]:
    """The tasks' results, in order."""
    threads = min(thread_count(jobs), len(tasks))
    if threads <= 1:
        return [task() for task in tasks]
    abandoned = Event()
    # Not joblib's pool, which looks for results every 10 ms: longer than many whole tasks take.
    with ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,)) as pool:
        try:
            return list(pool.map(lambda task: task(), tasks))
        finally:
            abandoned.set()


def run_ahead(tasks: Iterable[Callable[[], Result]], threads: int) -> Generator[Result, None, None]:
    """Short tasks' results in order, with a few of the next ones under way."""
    if threads <= 1:
        yield from (task() for task in tasks)
        return
    with ThreadPoolExecutor(threads) as pool:
        started: deque[Future[Result]] = deque()
        for task in tasks:
            started.append(pool.submit(task))
            if len(started) > threads:
                yield started.popleft().result()
        yield from (each.result() for each in started)


def stop_if_abandoned() -> None:
    """Long tasks call this often, since Ctrl-C reaches only the main thread."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError
