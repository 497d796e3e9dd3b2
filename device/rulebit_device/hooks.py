"""Hooks that unicorn calls as native code. Python hooks would be a hundred times slower."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite.binding import add_symbol
from numba import carray, cfunc, types
from numpy.typing import NDArray
from unicorn import UC_HOOK_BLOCK, UC_HOOK_CODE, Uc, UcError
from unicorn.unicorn_py3.unicorn import uclib

from .toolchain import FLASH_START

_HOOK = types.void(types.voidptr, types.uint64, types.uint32, types.CPointer(types.int64))

# The counter's state: these fields, each halfword's instruction length, then each call's count.
_RUNNING, _NEXT_COUNT, _LENGTHS = range(3)
# The stack watcher's state.
_REGISTER, _LOWEST, _HIGHEST = range(3)

add_symbol("uc_reg_read", ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p).value)
_read_register = types.ExternalFunction("uc_reg_read", types.intc(types.voidptr, types.intc, types.voidptr))


@cfunc(_HOOK, cache=True)
def _count_block(_engine: Any, address: int, size: int, state: Any) -> None:
    place = (np.int64(address) - FLASH_START) >> 1
    if place >= 0:
        end, count = place + (size >> 1), 0
        while place < end:
            place += state[_LENGTHS + place]
            count += 1
        state[_RUNNING] += count
    elif state[_RUNNING]:  # back in the caller, which lies below flash
        state[state[_NEXT_COUNT]] = state[_RUNNING]
        state[_NEXT_COUNT] += 1
        state[_RUNNING] = 0


@cfunc(_HOOK, cache=True)
def _watch_stack(engine: Any, _address: int, _size: int, state: Any) -> None:
    pointer = carray(state, 4)[3:]
    _read_register(engine, state[_REGISTER], pointer.ctypes.data)
    state[_LOWEST] = min(state[_LOWEST], pointer[0])
    state[_HIGHEST] = max(state[_HIGHEST], pointer[0])


@contextmanager
def counting(engine: Uc, lengths: NDArray[np.int64], calls: int) -> Iterator[NDArray[np.int64]]:
    """Yield an array that fills with the instructions of each of the next `calls` calls.

    `lengths` gives, for each halfword of flash, the halfwords of an instruction that starts there.
    """
    first_count = _LENGTHS + len(lengths)
    state = np.concatenate([[0, first_count], lengths, np.zeros(calls, np.int64)])
    with _hooked(engine, UC_HOOK_BLOCK, _count_block, state, range(FLASH_START + 2 * len(lengths))):
        yield state[first_count:]


@contextmanager
def watching_stack(engine: Uc, register: int, code: range) -> Iterator[NDArray[np.int64]]:
    """Yield an array that holds the lowest and the highest stack pointer at any instruction in `code`."""
    state = np.array([register, 2**32, 0, 0], np.int64)
    with _hooked(engine, UC_HOOK_CODE, _watch_stack, state, code):
        yield state[_LOWEST : _HIGHEST + 1]


@contextmanager
def _hooked(engine: Uc, kind: int, hook: Any, state: NDArray[np.int64], code: range) -> Iterator[None]:
    # Uc.hook_add wraps every hook in Python, so this calls the C function beneath it.
    handle = ctypes.c_size_t()
    pointers = ctypes.c_void_p(hook.address), ctypes.c_void_p(state.ctypes.data)
    bounds = ctypes.c_uint64(code[0]), ctypes.c_uint64(code[-1])
    if status := uclib.uc_hook_add(engine._uch, ctypes.byref(handle), kind, *pointers, *bounds):
        raise UcError(status)
    try:
        yield
    finally:
        uclib.uc_hook_del(engine._uch, handle)
