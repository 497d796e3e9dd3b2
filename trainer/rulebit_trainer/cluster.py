"""Runs tasks on a Dask cluster.

This uses Dask's own client. joblib's Dask backend keeps the only copy of a large argument on one worker,
and waits for ever once the scheduler gives a task up.
"""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar
from uuid import uuid4

from distributed import Client, Event, Future, KilledWorker
from distributed.client import ClosedClientError

from .errors import DeviceError, InputError, counted
from .messages import progress

Result = TypeVar("Result")

PATIENCE = 10  # seconds, for the scheduler to answer and for a first worker to join
_SAME_EVERYWHERE = ["rulebit", "numpy", "numba"]  # or a model's bytes could depend on who did the work
_SECONDS_BETWEEN_LOOKS = 0.5


class _Abandoned:
    """Set once the client wants no more results. Asks the scheduler only now and then."""

    def __init__(self, name: str) -> None:
        self._name, self._next_look = name, 0.0

    def is_set(self) -> bool:
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        return bool(Event(self._name).is_set())


class Cluster:
    def __init__(self, client: Client) -> None:
        self._client = client

    def run_all(self, tasks: Sequence[partial[Result]], runner: Callable[..., Result]) -> list[Result]:
        """Each task's result, from `runner(abandoned, function, *arguments)` on a worker."""
        name = f"rulebit-{uuid4().hex}"
        try:
            self._check_versions()
            futures = self._submit(tasks, partial(runner, _Abandoned(name)))
            results = [self._result(future, place, len(futures)) for place, future in enumerate(futures, 1)]
            self._check_versions()  # of the workers that joined since
            return results
        except KilledWorker as error:
            raise DeviceError(
                "Several workers in a row died on one task. They may need more memory: see their logs."
            ) from error
        except (CancelledError, ClosedClientError, OSError) as error:
            raise DeviceError(f"Lost the cluster: {error}") from error
        except KeyboardInterrupt:
            Event(name, self._client).set()  # Dask cannot stop a task that has begun
            raise

    def _check_versions(self) -> None:
        found = self._client.get_versions(packages=_SAME_EVERYWHERE)
        for machine, its in {"the scheduler": found["scheduler"], **found["workers"]}.items():
            for name in _SAME_EVERYWHERE:
                here, there = found["client"]["packages"][name], its["packages"][name]
                if there != here:
                    raise DeviceError(f"Install {name} {here} on {machine}, which has {there or 'none'}.")

    def _submit(self, tasks: Sequence[partial[Result]], call: Callable[..., Result]) -> list[Future]:
        """An argument goes up once, as a task, so the scheduler can make it again if its worker dies."""
        uploaded: dict[int, Future] = {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            for argument in (each for task in tasks for each in task.args):
                if id(argument) not in uploaded:
                    uploaded[id(argument)] = self._client.submit(partial(_unchanged, argument), pure=False)
        return [
            self._client.submit(call, task.func, *(uploaded[id(each)] for each in task.args), pure=False)
            for task in tasks
        ]

    def _result(self, future: Future, place: int, count: int) -> Any:
        while True:
            with suppress(TimeoutError):
                return future.result(_SECONDS_BETWEEN_LOOKS)
            workers = counted(len(self._client.nthreads()), "worker")
            progress.info("Waiting for task %d of %d, on %s", place, count, workers)


@contextmanager
def connected(address: str) -> Iterator[Cluster]:
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except ValueError as error:
        raise InputError(f"{address!r} is no scheduler's address, such as tcp://HOST:8786.") from error
    except OSError as error:
        raise DeviceError(f"No Dask scheduler answers at {address}. Is `dask scheduler` running?") from error
    with client:
        try:
            client.wait_for_workers(1, PATIENCE)
        except TimeoutError as error:
            raise DeviceError(f"The cluster has no worker. Start one: dask worker {address}") from error
        yield Cluster(client)


def _unchanged(argument: Result) -> Result:
    return argument
