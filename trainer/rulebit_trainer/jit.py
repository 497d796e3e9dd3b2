"""The one way that hot loops are compiled."""

import threading
import time
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .messages import notes

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which are slow to compile and to run.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    # numba names the cache after the function, and would miss a change to a subkernel in another file.
    function.__qualname__ += f"_{_checksum_of_kernels():08x}"
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


@cache
def _checksum_of_kernels() -> int:
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    return zlib.crc32(b"".join(source for source in sources if b"jit import" in source))


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call.

    It is inlined, since passing arrays is slow, and has no Python wrapper, which shortens the first run.
    """
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


@cache
def _announce_once() -> None:
    notes.info("Compiling the inner loops for this machine. This takes some seconds, on the first run only.")


class _CompileNotice(event.Listener):
    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith(__package__):
            _announce_once()

    def on_end(self, ended: event.Event) -> None:
        """Required by numba's interface."""


class _LoadingClock(event.Listener, threading.local):
    """Each thread's CPU time under numba's lock, which it holds to compile a kernel or to load one."""

    seconds, _depth, _since = 0.0, 0, 0.0

    def on_start(self, started: event.Event) -> None:
        if not self._depth:
            self._since = time.thread_time()
        self._depth += 1

    def on_end(self, ended: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            self.seconds += time.thread_time() - self._since


_loading = _LoadingClock()
event.register("numba:compile", _CompileNotice())
event.register("numba:compiler_lock", _loading)


def running_time() -> float:
    """This thread's CPU seconds, less those spent on getting kernels ready."""
    return time.thread_time() - _loading.seconds
