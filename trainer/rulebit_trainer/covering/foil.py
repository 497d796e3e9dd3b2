"""One class against the rest: counts, FOIL gain and greedy extension."""

import math

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Bitsets
from ..jit import kernel, subkernel
from .table import FULL, MAX_TESTS, Integers, RowSets, Table, assign, count_holders, narrow, row_sets

Values = tuple[int, ...]

_POSITIVES, _NEGATIVES, _HITS, _MISSES = range(
    4
)  # the last two: those of the first two that a pattern matches
_LEAST_GAIN = 1e-9  # less is rounding


class Contest:
    """The positives are the rows of the class that are not yet covered. The negatives all stay."""

    def __init__(self, table: Table, label: int, min_confidence: float) -> None:
        self.tests, self.work = table.tests, 0
        self.positives = int(table.class_counts[label])
        self.negatives = table.rows - self.positives
        self._table, self._min_confidence = table, min_confidence
        self._values = np.arange(len(self.tests))
        self._sets = row_sets(table, 4)
        self._left = table.bitsets.occupied * (table.word_labels == label)
        assign(self._sets, _POSITIVES, self._left)
        assign(self._sets, _NEGATIVES, table.bitsets.occupied ^ self._left)

    def counts(self, pattern: Values, values: Integers | None = None) -> Integers:
        """The hits and the misses of the pattern with each value. With no hit, misses are not counted."""
        values = self._values if values is None else values
        counts = np.zeros((2, len(values)), np.int64)
        self.work += _count(self._table.bitsets, self._sets, np.array(pattern, np.int64), values, counts)
        return counts

    def confident(self, hits: Integers, misses: Integers) -> NDArray[np.bool_]:
        return (hits > 0) & (hits / np.maximum(hits + misses, 1) >= self._min_confidence)

    def gains(self, hits: Integers, misses: Integers) -> NDArray[np.float64]:
        before = self.positives / (self.positives + self.negatives)
        return hits * np.log2(np.maximum(hits, 1) / np.maximum(hits + misses, 1) / before)

    def extend(self, seed: Values) -> tuple[Values, bool]:
        """Add the value with the best gain while there is one. Says whether the result is a rule."""
        path = np.zeros(MAX_TESTS, np.int64)
        path[: len(seed)] = seed
        length, is_rule, work = _extend(
            self._table.bitsets, self._sets, self.tests, path, len(seed), self._min_confidence
        )
        self.work += work
        return tuple(path[:length].tolist()), is_rule

    def remove(self, patterns: list[Values]) -> None:
        """Take away the positives that these patterns match."""
        places = np.flatnonzero(self._left)
        bits = self._table.bitsets.bits[:, places[0] : places[-1] + 1]
        left = self._left[places[0] : places[-1] + 1]
        for values in patterns:
            left &= ~np.bitwise_and.reduce(bits[list(values)])
        assign(self._sets, _POSITIVES, self._left)
        self.positives = self._table.count(self._left)


@subkernel
def _match(bitsets: Bitsets, sets: RowSets, pattern: Integers, length: int) -> None:
    """Fill the sets of hits and misses, for a pattern of at least one value."""
    for position in range(length):
        for side in range(2):
            narrow(sets, _HITS + side if position else side, _HITS + side, bitsets.bits, pattern[position])


@kernel
def _count(bitsets: Bitsets, sets: RowSets, pattern: Integers, values: Integers, counts: Integers) -> int:
    """Returns the number of words read."""
    _match(bitsets, sets, pattern, len(pattern))
    hits = _HITS if len(pattern) else _POSITIVES
    work = sets.sizes[_NEGATIVES] + len(values) * sets.sizes[hits]
    for place in range(len(values)):
        counts[0, place] = count_holders(sets, hits, bitsets, values[place])
        if counts[0, place]:
            counts[1, place] = count_holders(sets, hits + 1, bitsets, values[place])
            work += sets.sizes[hits + 1]
    return work


@kernel
def _extend(
    bitsets: Bitsets, sets: RowSets, tests: Integers, path: Integers, length: int, min_confidence: float
) -> tuple[int, bool, int]:
    """Returns the new length of `path`, whether it is a rule, and the number of words read."""
    _match(bitsets, sets, path, length)
    used = work = 0
    for position in range(length):
        used += tests[path[position]]
    while True:
        hits = count_holders(sets, _HITS, bitsets, path[0])
        confidence = hits / (hits + count_holders(sets, _MISSES, bitsets, path[0]))
        if confidence >= min_confidence or used >= FULL:
            return length, confidence >= min_confidence, work
        value, read = _best_value(bitsets, sets, confidence)
        work += read
        if value < 0:
            return length, confidence > 0.5, work  # or classes that overlap would get no rules
        for side in range(_HITS, _MISSES + 1):
            narrow(sets, side, side, bitsets.bits, value)
        path[length] = value
        length, used = length + 1, used + tests[value]


@subkernel
def _best_value(bitsets: Bitsets, sets: RowSets, confidence: float) -> tuple[int, int]:
    """The value with the highest gain (-1 if none gains), and the number of words read."""
    best, best_gain, work = -1, _LEAST_GAIN, len(bitsets.bits) * sets.sizes[_HITS]
    before = math.log2(confidence)
    for value in range(len(bitsets.bits)):
        hits = count_holders(sets, _HITS, bitsets, value)
        if -hits * before > best_gain:  # its gain, were it to have no miss
            misses = count_holders(sets, _MISSES, bitsets, value)
            work += sets.sizes[_MISSES]
            gain = hits * (math.log2(hits / (hits + misses)) - before)
            if gain > best_gain:
                best, best_gain = value, gain
    return best, work
