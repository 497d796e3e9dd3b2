"""Raw samples to windows of features, exactly as the generated code computes them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from .model import MAX_CODE, MIN_CODE, Input, Window
from .totals import Totals, feature_totals
from .window import MAX_SHIFT, Feature, FeatureKind

_MOST_BANDS = 4
_BLOCKS_IN_A_BAND = 4  # at least, so that its average means something
_HEADROOM = 2  # a feature's scale spans this many times its range in training


def window_ends(recordings: NDArray[Any], size: int, step: int) -> NDArray[np.intp]:
    """The index of each window's last sample. `recordings` names each sample's, and no window spans two."""
    firsts = np.flatnonzero(np.append(True, recordings[1:] != recordings[:-1]))
    position = np.arange(len(recordings)) - np.repeat(firsts, np.diff(firsts, append=len(recordings)))
    return np.flatnonzero((position >= size - 1) & ((position - size + 1) % step == 0))


def feature_codes(window: Window, samples: NDArray[np.int16], ends: NDArray[np.intp]) -> NDArray[np.int16]:
    """Windows x inputs, from the channels' codes (samples x channels)."""
    return _as_codes(window.features, feature_totals(window.features, window.size, samples, ends))


def fit_window(
    channels: tuple[Input, ...], size: int, step: int, samples: NDArray[np.int16], ends: NDArray[np.intp]
) -> tuple[Window, tuple[Input, ...], NDArray[np.int16]]:
    """Every feature of every channel, scaled to these windows: the window, the inputs, and their codes."""
    unscaled = [feature for channel in range(len(channels)) for feature in _features_of(channel, size)]
    totals = feature_totals(unscaled, size, samples, ends)
    features = tuple(_scaled(feature, column) for feature, column in zip(unscaled, totals, strict=True))
    inputs = tuple(_as_input(feature, channels[feature.channel], size) for feature in features)
    return Window(size, step, channels, features), inputs, _as_codes(features, totals)


def _features_of(channel: int, size: int) -> Iterator[Feature]:
    yield from (Feature(channel, kind) for kind in get_args(FeatureKind))
    blocks = [2**power for power in range(1, (size // _BLOCKS_IN_A_BAND).bit_length())]
    spacing = math.ceil(len(blocks) / _MOST_BANDS) or 1
    yield from (Feature(channel, "difference", block) for block in blocks[::-spacing][::-1])


def _scaled(feature: Feature, totals: Totals) -> Feature:
    low, high = int(totals.min()), int(totals.max())
    if low >= MIN_CODE // _HEADROOM and high <= MAX_CODE // _HEADROOM:
        return feature
    shift = min((_HEADROOM * (high - low) >> 16).bit_length(), MAX_SHIFT)
    return replace(feature, shift=shift, offset=(low + high) // 2 >> shift)


def _as_input(feature: Feature, channel: Input, size: int) -> Input:
    """Named and shown in the channel's units: the total as an average."""
    half, block = size // 2, feature.block
    divisor = {
        "mean": size,
        "deviation": size,
        "difference": block * (size // block - 1),
        "slope": half * (size - half),
    }.get(feature.kind, 1)
    per_code = 1.0 if feature.kind == "crossings" else math.ldexp(1, -channel.exponent)
    step = per_code * 2**feature.shift / divisor
    level = channel.offset * per_code if feature.kind in ("mean", "min", "max") else 0.0
    name = f"{channel.name}.{feature.kind if block == 1 else f'band{block}'}"
    return Input(name, "integer", fill=0, unit=(level + feature.offset * step, step))


def _as_codes(features: Sequence[Feature], totals: Totals) -> NDArray[np.int16]:
    codes = np.empty(totals.shape, np.int16)
    for feature, row, its_totals in zip(features, codes, totals, strict=True):
        row[:] = ((its_totals.astype(np.int64) >> feature.shift) - feature.offset).clip(MIN_CODE, MAX_CODE)
    return np.ascontiguousarray(codes.T)
