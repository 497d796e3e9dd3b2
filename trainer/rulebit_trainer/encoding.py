"""Readings to int16 codes, exactly as the generated `encode` does it."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .model import MAX_CODE, MIN_CODE, MISSING, Input

_NOT_A_CATEGORY = -1
_CELLS_A_CALL = 1 << 20  # bounds the transposed copy, and lets Ctrl-C through
_BLOCK = 256  # rows whose codes stay in cache while each column is walked


def encode_readings(
    inputs: Sequence[Input], readings: NDArray[np.float32]
) -> tuple[NDArray[np.int16], NDArray[np.int32]]:
    """The codes of `readings` (rows x inputs; a category is its index), and how many each row missed."""
    if readings.ndim != 2 or readings.shape[1] != len(inputs):
        raise ValueError(f"Expected rows of {len(inputs)} readings, not shape {readings.shape}.")
    coding = np.array(
        [
            (e.exponent, e.offset, e.fill, len(e.categories) if e.kind == "category" else _NOT_A_CATEGORY)
            for e in inputs
        ],
        dtype=np.int64,
    )
    codes = np.empty(readings.shape, np.int16)
    missed = np.zeros(len(readings), np.int32)
    at_once = _CELLS_A_CALL // len(inputs)
    for start in range(0, len(readings), at_once):
        rows = slice(start, start + at_once)
        _encode(np.require(readings[rows].T, np.float32, ["C", "W"]), coding, codes[rows], missed[rows])
    return codes, missed


@kernel
def _encode(
    columns: NDArray[np.float32],
    coding: NDArray[np.int64],
    codes: NDArray[np.int16],
    missed: NDArray[np.int32],
) -> None:
    for start in range(0, len(codes), _BLOCK):
        for column in range(len(columns)):
            scale = math.ldexp(1.0, coding[column, 0])
            offset, fill, categories = coding[column, 1], coding[column, 2], coding[column, 3]
            lowest = MIN_CODE + 1.0 if fill == MISSING else MIN_CODE + 0.0
            for row in range(start, min(start + _BLOCK, len(codes))):
                # A float32 times a power of two is exact in a float64.
                code = np.floor(np.float64(columns[column, row]) * scale) - offset
                if code != code or (categories != _NOT_A_CATEGORY and not 0 <= code < categories):
                    codes[row, column] = fill
                    missed[row] += 1
                else:
                    codes[row, column] = min(max(code, lowest), MAX_CODE + 0.0)
