"""Runs independent pieces of work: through joblib, or on the cluster that is in use."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Protocol, TypeVar

from .errors import InputError

if TYPE_CHECKING:
    from .cluster import Cluster

Result = TypeVar("Result")


class Signal(Protocol):
    def is_set(self) -> bool: ...


class _Crew:
    """The local tasks of one call. It holds no lock: a backend from joblib.parallel_config may pickle it."""

    def __init__(self) -> None:
        self._is_dismissed, self._running = False, list[object]()

    def is_set(self) -> bool:
        return self._is_dismissed

    def run(self, task: Callable[[], Result]) -> Result:
        self._running.append(task)
        try:
            return _run_task(self, task)
        finally:
            self._running.pop()

    def dismiss(self) -> None:
        """joblib does not wait for its threads, which may have a child process to end."""
        self._is_dismissed, deadline = True, time.monotonic() + _SECONDS_TO_STOP
        while self._running and time.monotonic() < deadline:
            time.sleep(0.01)


_SECONDS_TO_STOP = 1.0
_MOST_THREADS = 8  # each has its own working memory
_abandoned: ContextVar[Signal | None] = ContextVar("abandoned", default=None)  # set within a task
_cluster: ContextVar["Cluster | None"] = ContextVar("cluster", default=None)


@contextmanager
def on_cluster(scheduler: str | None) -> Iterator[None]:
    """Within the block, `run_all` sends its tasks to the Dask scheduler at this address, if there is one."""
    if scheduler is None:
        yield
        return
    try:
        from .cluster import connected
    except ModuleNotFoundError as error:
        raise InputError('A cluster needs Dask. Install it with: pip install "rulebit[cluster]"') from error
    with connected(scheduler) as cluster:
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def thread_count(jobs: int) -> int:
    """1 within a task, since its siblings have the other cores."""
    from joblib import effective_n_jobs  # here, since it is slow to import and `predict` needs none of it

    return 1 if _abandoned.get() is not None else min(effective_n_jobs(jobs), _MOST_THREADS)


def run_all(tasks: Sequence[partial[Result]], jobs: int) -> list[Result]:
    """The tasks' results, in order. A task must change none of its arguments, and may run twice."""
    from joblib import Parallel, delayed

    if cluster := _cluster.get():
        return cluster.run_all(tasks, _run_task)
    threads = min(thread_count(jobs), len(tasks))
    if threads <= 1:
        return [task() for task in tasks]
    crew = _Crew()
    # Kernels release the GIL, so threads need no copy of the table. They take no read-only arrays.
    parallel = Parallel(threads, prefer="threads", batch_size=1, max_nbytes=None)
    try:
        return parallel(delayed(crew.run)(task) for task in tasks)
    finally:
        crew.dismiss()


def _run_task(abandoned: Signal, function: Callable[..., Result], *arguments: object) -> Result:
    token = _abandoned.set(abandoned)
    try:
        return function(*arguments)
    finally:
        _abandoned.reset(token)


def run_ahead(tasks: Iterable[Callable[[], Result]], threads: int) -> Generator[Result, None, None]:
    """Short tasks' results in order, with a few of the next ones under way. They share this memory."""
    if threads <= 1:
        yield from (task() for task in tasks)
        return
    # Not joblib, which looks for results every 10 ms: longer than these tasks take.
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
