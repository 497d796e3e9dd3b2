"""The one way that hot loops are compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from .messages import notes

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts, which are slow to compile and to run.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and runs without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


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


event.register("numba:compile", _CompileNotice())
