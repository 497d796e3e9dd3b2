"""Long work that Ctrl-C ends at once, on whichever thread it runs."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from itertools import count
from typing import TypeVar

from rulebit_trainer.errors import DeviceError
from rulebit_trainer.messages import progress
from rulebit_trainer.workers import run_all, stop_if_abandoned

TIMEOUT = 600.0  # seconds, for any one run of a tool or of an emulated chip
_POLL = 0.1

Job = TypeVar("Job")
Result = TypeVar("Result")


def stoppable(what: str, work: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """The result of `work`, which may block in native code. To give up, `stop` is called until it returns."""
    deadline = time.monotonic() + TIMEOUT
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        try:
            while not wait([running], _POLL).done:
                stop_if_abandoned()
                if time.monotonic() > deadline:
                    raise DeviceError(f"{what} did not end within {TIMEOUT:g} seconds.")
        finally:
            while not running.done():
                stop()
                wait([running], _POLL)
        return running.result()


def on_every_core(what: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """The result of each job. An error or Ctrl-C ends every `stoppable` step of the others."""
    done = count(1)

    def reporting(job: Job) -> Result:
        result = work(job)
        progress.info(f"{what}: {next(done) / len(jobs):.0%}")
        return result

    return run_all([partial(reporting, job) for job in jobs], -1)
