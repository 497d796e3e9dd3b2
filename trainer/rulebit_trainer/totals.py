"""The features of each window before they are scaled, as `window.Feature` defines them."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, subkernel
from .limits import check_size
from .messages import progress
from .window import Feature, FeatureKind

Samples = NDArray[np.int16]
Totals = NDArray[np.int32]  # window.MAX_SIZE keeps them in range

_KINDS = get_args(FeatureKind)
_MEAN, _MIN, _MAX, _RANGE, _DEVIATION, _DIFFERENCE, _CROSSINGS = map(
    _KINDS.index, ("mean", "min", "max", "range", "deviation", "difference", "crossings")
)
_SAMPLES_A_CALL = 1 << 27  # lets Ctrl-C through


def feature_totals(
    features: Sequence[Feature], size: int, samples: Samples, ends: NDArray[np.intp]
) -> Totals:
    """Features x windows, from the channels' codes (samples x channels)."""
    check_size("The table of windows' features", len(ends), len(features))
    totals, at_once = np.empty((len(features), len(ends)), np.int32), _SAMPLES_A_CALL // size
    channels = np.ascontiguousarray(samples.T)
    for number, (feature, row) in enumerate(zip(features, totals, strict=True), 1):
        progress.info("Computing feature %d of %d", number, len(features))
        for start in range(0, len(ends), at_once):
            part = slice(start, start + at_once)
            kind = _KINDS.index(feature.kind)
            _fill(channels[feature.channel], ends[part], size, kind, feature.block, row[part])
    return totals


@kernel
def _fill(channel: Samples, ends: NDArray[np.intp], size: int, kind: int, block: int, totals: Totals) -> None:
    for index in range(len(ends)):
        totals[index] = _total(channel[ends[index] + 1 - size : ends[index] + 1], kind, block)


@subkernel
def _total(window: Samples, kind: int, block: int) -> int:
    if kind == _MEAN:
        return _sum(window)
    if kind in (_MIN, _MAX, _RANGE):
        low, high = _extremes(window)
        return low if kind == _MIN else high if kind == _MAX else high - low
    if kind == _DEVIATION:
        return _deviation(window, _sum(window) // len(window))
    if kind == _CROSSINGS:
        return _crossings(window, _sum(window) // len(window))
    if kind == _DIFFERENCE:
        return _steps(window) if block == 1 else _block_steps(window, block)
    half = len(window) // 2
    return _sum(window[len(window) - half :]) - _sum(window[:half])


@subkernel
def _sum(window: Samples) -> int:
    total = 0
    for index in range(len(window)):
        total += window[index]
    return total


@subkernel
def _extremes(window: Samples) -> tuple[int, int]:
    low = high = window[0]
    for index in range(len(window)):
        low, high = min(low, window[index]), max(high, window[index])
    return low, high


@subkernel
def _deviation(window: Samples, mean: int) -> int:
    total = 0
    for index in range(len(window)):
        total += abs(window[index] - mean)
    return total


@subkernel
def _crossings(window: Samples, mean: int) -> int:
    total = 0
    for index in range(len(window) - 1):
        total += (window[index] > mean) != (window[index + 1] > mean)
    return total


@subkernel
def _steps(window: Samples) -> int:
    """`_block_steps` for blocks of one, in a form that compiles to vector instructions."""
    total = 0
    for index in range(len(window) - 1):
        total += abs(window[index + 1] - window[index])
    return total


@subkernel
def _block_steps(window: Samples, block: int) -> int:
    total, previous = 0, _sum(window[:block])
    for start in range(block, len(window) - block + 1, block):
        current = _sum(window[start : start + block])
        total, previous = total + abs(current - previous), current
    return total
