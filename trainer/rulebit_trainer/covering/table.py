"""The training rows as the covering learners see them, and sparse sets of those rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import MAX_SETS, Bitsets, Words, pack, place_rows, popcount
from ..examples import Examples
from ..items import Items, find_items
from ..jit import subkernel
from ..model import Condition

MAX_TESTS = 30  # in a rule: the most that every layout holds
FULL = MAX_TESTS - 1  # a pattern with this many tests may have no room for an interval's two
MAX_BITSET_BYTES = 1 << 27
MAX_RULES = 100_000  # in one rule set
MAX_WORK = 4_000_000_000  # words read for one rule set

Integers = NDArray[np.int64]


class Pattern(NamedTuple):
    values: tuple[int, ...]  # in the order that they were added
    label: int


class Found(NamedTuple):
    patterns: list[Pattern]
    complete: bool
    ran_out: bool = False  # CMR reached a limit with rows still uncovered


@dataclass(frozen=True)
class Table:
    """A value is an item that has a bitset, and goes by that bitset's number."""

    bitsets: Bitsets
    conditions: list[tuple[Condition, ...]]  # of each value
    class_counts: NDArray[np.intp]
    complete: bool  # every item that occurs is a value

    @property
    def rows(self) -> int:
        return int(self.class_counts.sum())

    @property
    def tests(self) -> Integers:
        return np.array([len(each) for each in self.conditions], np.int64)

    @property
    def word_labels(self) -> Integers:
        return np.arange(len(self.class_counts)).repeat(np.diff(self.bitsets.class_starts))

    def count(self, rows: Words) -> int:
        return int(np.bitwise_count(rows) @ self.bitsets.weights)


def make_table(examples: Examples) -> Table:
    items = find_items(examples)
    placement = place_rows(items, examples.labels, len(examples.classes))
    chosen, complete = _most_frequent(items, min(MAX_SETS, MAX_BITSET_BYTES // (8 * len(placement.weights))))
    conditions = [items.conditions(item) for item in chosen.tolist()]
    return Table(pack(items, chosen, placement), conditions, examples.class_counts, complete)


def _most_frequent(items: Items, most: int) -> tuple[NDArray[np.intp], bool]:
    sizes = items.class_counts.sum(axis=1)
    occurring = int(np.count_nonzero(sizes))
    return np.sort(np.argsort(-sizes, kind="stable")[: min(most, occurring)]), occurring <= most


class RowSets(NamedTuple):
    """Numbered sets of rows. Each lists only its words that are not empty, so long patterns count fast."""

    places: Integers  # sets x words: where each listed word lies in a bitset
    words: Words
    sizes: Integers


def row_sets(table: Table, count: int) -> RowSets:
    shape = (count, len(table.bitsets.weights))
    return RowSets(np.zeros(shape, np.int64), np.zeros(shape, np.uint64), np.zeros(count, np.int64))


def assign(sets: RowSets, which: int, rows: Words) -> None:
    places = np.flatnonzero(rows)
    sets.sizes[which] = len(places)
    sets.places[which, : len(places)] = places
    sets.words[which, : len(places)] = rows[places]


@subkernel
def narrow(sets: RowSets, source: int, target: int, bits: Words, value: int) -> None:
    """Make `target`, which may be `source`, the rows of `source` that hold the value."""
    size = 0
    for entry in range(sets.sizes[source]):
        place = sets.places[source, entry]
        word = sets.words[source, entry] & bits[value, place]
        sets.places[target, size], sets.words[target, size] = place, word
        size += word != 0
    sets.sizes[target] = size


@subkernel
def count_holders(sets: RowSets, which: int, bitsets: Bitsets, value: int) -> int:
    total = 0
    for entry in range(sets.sizes[which]):
        place = sets.places[which, entry]
        total += popcount(sets.words[which, entry] & bitsets.bits[value, place]) * bitsets.weights[place]
    return total
