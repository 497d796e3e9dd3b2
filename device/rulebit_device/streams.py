"""Samples for a model of windows, and what the desktop answers to each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_codegen.windowing import WAITING, used_inputs
from rulebit_trainer import scoring
from rulebit_trainer.features import feature_codes, window_ends
from rulebit_trainer.model import MAX_CODE, MIN_CODE, Model, Window

from .effort import draw
from .stopping import on_every_core

_BATCH = 16384  # samples, rounded up to whole recordings
_TIMED_WINDOWS = 100
_WINDOWS_A_STRETCH = 50


class Fed(NamedTuple):
    labels: NDArray[np.int32]  # for each sample
    features: NDArray[np.int16]  # for each window


@dataclass(frozen=True)
class Stream:
    window: Window
    samples: NDArray[np.int16]
    starts: NDArray[np.bool_]  # true at the first sample of each recording

    @staticmethod
    def of(window: Window, samples: NDArray[np.int16], recordings: NDArray[Any]) -> "Stream":
        return Stream(window, samples, np.append(True, recordings[1:] != recordings[:-1]))

    def __add__(self, other: "Stream") -> "Stream":
        return Stream(
            self.window, np.vstack([self.samples, other.samples]), np.append(self.starts, other.starts)
        )

    def __getitem__(self, part: slice) -> "Stream":
        return Stream(self.window, self.samples[part], self.starts[part])

    @cached_property
    def ends(self) -> NDArray[np.intp]:
        return window_ends(self.starts.cumsum(), self.window.size, self.window.step)

    @cached_property
    def features(self) -> NDArray[np.int16]:
        return feature_codes(self.window, self.samples, self.ends)

    @property
    def recordings(self) -> list[slice]:
        return [slice(*each) for each in pairwise([*np.flatnonzero(self.starts), len(self.starts)])]

    def stretches(self, most_windows: int | None) -> tuple["Stream", NDArray[np.intp]]:
        """The same windows in short recordings, or about `most_windows` of them, and where each sample was.

        One long recording would keep one core busy, and could only be cut short.
        """
        size, step = self.window.size, self.window.step
        stride = _WINDOWS_A_STRETCH * step
        spans = [
            range(first, min(first + stride + max(size - step, 0), each.stop))
            for each in self.recordings
            for first in range(each.start, max(each.stop - size, each.start) + 1, stride)
        ]
        if most_windows and len(self.ends) > most_windows:
            spans = [span for span in spans if len(span) >= size]
            spans = [spans[at] for at in draw(len(spans), 1 + len(spans) * most_windows // len(self.ends))]
        places = np.concatenate([np.arange(span.start, span.stop) for span in spans])
        numbers = np.repeat(np.arange(len(spans)), [len(span) for span in spans])
        return Stream.of(self.window, self.samples[places], numbers), places

    @property
    def timed(self) -> "Stream":
        """What costs are measured on: the first windows of the longest recording."""
        longest = self[max(self.recordings, key=lambda each: each.stop - each.start)]
        return longest[: longest.ends[:_TIMED_WINDOWS][-1] + 1]

    @property
    def rows(self) -> NDArray[np.int16]:
        """For a harness: 1 to call start, then the sample. The first relies on a fresh state instead."""
        return np.column_stack([np.append(False, self.starts[1:]), self.samples]).astype(np.int16)

    def expected(self, model: Model) -> Fed:
        """Features that no rule uses are 0."""
        labels = np.full(len(self.samples), WAITING, np.int32)
        labels[self.ends] = scoring.predict(model, self.features)
        return Fed(labels, only_used(model, self.features))


def only_used(model: Model, features: NDArray[np.int16]) -> NDArray[np.int16]:
    return features * np.isin(np.arange(len(model.inputs)), used_inputs(model))


def feed_in_batches(stream: Stream, feed: Callable[[NDArray[np.int16], NDArray[np.int16]], Any]) -> Fed:
    """`feed` takes a stream's `rows` and room for features after each, and returns what push did."""

    def run(batch: Stream) -> Fed:
        features = np.full((len(batch.samples), len(stream.window.features)), 0x5A5A, np.int16)
        return Fed(feed(batch.rows, features), features[batch.ends])

    firsts = np.flatnonzero(stream.starts)
    edges = [*firsts[np.unique(firsts // _BATCH, return_index=True)[1]], len(stream.samples)]
    done = on_every_core("Pushing samples", run, [stream[start:end] for start, end in pairwise(edges)])
    return Fed._make(map(np.concatenate, zip(*done, strict=True)))


def probe_stream(window: Window, most: int | None = None) -> Stream:
    """Recordings that drive every total to its ends. With `most`, none starts after that many samples."""
    recordings = list(_probe_recordings(window))
    lengths = np.array([len(each) for each in recordings])
    count = int((lengths.cumsum() - lengths < (most or np.inf)).sum())
    samples = np.concatenate(recordings[:count]).astype(np.int16)
    return Stream.of(window, samples, np.repeat(np.arange(count), lengths[:count]))


def _probe_recordings(window: Window) -> Iterator[NDArray[Any]]:
    size, channels = window.size, len(window.channels)
    random, time = np.random.default_rng(0), np.arange(size)[:, None]

    def noise(length: int, bits: int) -> NDArray[Any]:
        return random.integers(-(2**bits), 2**bits, (length, channels))

    def square(run: int, phase: int) -> NDArray[Any]:
        return np.where((time // run + np.arange(channels) + phase) % 2, MAX_CODE, MIN_CODE)

    yield noise(3, 15)  # too short for a window, so start has something to forget
    yield noise(size + min(window.step, 2 * size), 9)
    for phase in (0, 1):
        for run in dict.fromkeys([1, size, size // 2, *sorted(each.block for each in window.features)]):
            yield square(run, phase)
    yield from (noise(size, bits) for bits in (0, 3, 6, 12, 15))
