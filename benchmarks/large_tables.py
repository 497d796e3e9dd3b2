"""Made-up tables of awkward sizes. Each ends with its label, and a seed gives other rows of the same task."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

_INFORMATIVE = 12
_SAMPLE_RATE, _RECORDING = 1_000, 60_000  # a second, and in one recording


def blobs(rows: int, seed: int, columns: int = 50, classes: int = 4) -> pd.DataFrame:
    """Three overlapping clusters for each class, in twelve of the columns. The rest is noise."""
    task, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    centres = task.normal(scale=1.2, size=(3 * classes, _INFORMATIVE))
    cluster = random.integers(len(centres), size=rows)
    readings = random.normal(size=(rows, columns)).astype(np.float32)
    readings[:, task.choice(columns, _INFORMATIVE, replace=False)] += centres[cluster]
    table = pd.DataFrame(readings.round(3), columns=[f"x{index}" for index in range(columns)])
    return table.assign(label=np.char.add("c", (cluster % classes).astype(str)))


def parts(rows: int, seed: int, values: int = 10_000) -> pd.DataFrame:
    """One part number in ten fails when warm, and any fails when hot. Some are far commoner than others."""
    task, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    is_weak, popularity = task.random(values) < 0.1, np.arange(1, values + 1) ** -0.5
    part = random.choice(values, rows, p=popularity / popularity.sum())
    table = blobs(rows, seed, columns=_INFORMATIVE).drop(columns="label")
    heat = random.normal(60, 10, rows).round(1)
    label = np.where(heat > np.where(is_weak[part], 55, 72), "fails", "holds")
    return table.assign(part=np.char.add("P", part.astype(str)), heat=heat, label=label)


def vibration(rows: int, seed: int) -> pd.DataFrame:
    """Six channels at 1 kHz, in recordings of a minute. Each state has its own pitch and strengths."""
    task, random = np.random.default_rng(0), np.random.default_rng([1, seed])
    recording = np.arange(rows) // min(_RECORDING, rows // 12)
    state = recording % 4
    pitch, strength = task.uniform(10, 120, (4, 6)), task.uniform(200, 400, (4, 6))
    gain = random.uniform(0.7, 1.3, (recording[-1] + 1, 6))[recording]
    waves = np.sin(2 * np.pi * pitch[state] * np.arange(rows)[:, None] / _SAMPLE_RATE)
    samples = gain * strength[state] * waves + random.normal(scale=300, size=waves.shape)
    table = pd.DataFrame(samples.astype(np.int16), columns=["ax", "ay", "az", "gx", "gy", "gz"])
    return table.assign(take=recording, label=np.char.add("state", state.astype(str)))


class Shape(NamedTuple):
    make: Callable[[int, int], pd.DataFrame]
    rows: int
    window: int | None = None


SHAPES = {
    "small": Shape(blobs, 1_000),
    "tenth": Shape(blobs, 100_000),
    "million": Shape(blobs, 1_000_000),
    "wide": Shape(lambda rows, seed: blobs(rows, seed, columns=1_000), 5_000),
    "classes": Shape(lambda rows, seed: blobs(rows, seed, classes=100), 50_000),
    "categories": Shape(parts, 200_000),
    "hour": Shape(vibration, 3_600 * _SAMPLE_RATE, window=250),
}
