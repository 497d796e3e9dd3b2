"""Long work that Ctrl-C ends at once, on whichever thread it runs."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextvars import ContextVar
from threading import Event
from typing import TypeVar

from joblib import cpu_count

from rulebit_trainer.errors import DeviceError
from rulebit_trainer.messages import progress

TIMEOUT = 600.0  # seconds, for any one run of a tool or of an emulated chip
_POLL = 0.1
# Only the main thread hears Ctrl-C. This is how it tells those of `on_every_core`.
_ABANDONED: ContextVar[Event | None] = ContextVar("abandoned", default=None)

Job = TypeVar("Job")
Result = TypeVar("Result")


def stoppable(what: str, work: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """The result of `work`, which may block in native code. To give up, `stop` is called until it returns."""
    deadline, abandoned = time.monotonic() + TIMEOUT, _ABANDONED.get()
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while not wait([running], _POLL).done:
                if abandoned and abandoned.is_set():
                    raise CancelledError
                if time.monotonic() > deadline:
                    raise DeviceError(f"{what} did not end within {TIMEOUT:g} seconds.")
        finally:
            while not running.done():
                stop()
                wait([running], _POLL)
        return running.result()


def on_every_core(what: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """The result of each job. An error or Ctrl-C ends every `stoppable` step of the others."""
    abandoned, results = Event(), []
    with ThreadPoolExecutor(cpu_count(), initializer=_ABANDONED.set, initargs=(abandoned,)) as pool:
        try:
            for result in pool.map(work, jobs):
                results.append(result)
                progress.info(f"{what}: {len(results) / len(jobs):.0%}")
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)
    return results
