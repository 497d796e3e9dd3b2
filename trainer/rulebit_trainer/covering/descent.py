"""The depth-first search for cover values.

A pattern *matches* rows, and *owes* a rule to some of them. It ranks the values by the entropy of the rows
that it matches, and hands each row that it owes to the best value that the row holds. So a row is owed by
one pattern at each depth, and there are never more rules than rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from ..bitsets import Bitsets, Words, popcount
from ..jit import kernel, subkernel
from .table import FULL, MAX_TESTS, Integers, RowSets, Table, assign, narrow, row_sets

DEPTH, RANKED, WORK, CUT = range(4)  # the entries of `Descent.status`

_LEVELS = MAX_TESTS + 1
_OWED = _LEVELS  # set `depth` has the rows matched at that depth, and set `_OWED + depth` those owed
_JUDGED = 2 * _LEVELS  # the matched rows on which purity and entropy are taken
_WORK_AT_ONCE = 50_000_000
_ENTROPY_STEPS = 1e8  # entropies that differ by rounding alone must tie
_LAST_RESORT = 1 << 62


class Goal(NamedTuple):
    part: Words  # one bitset: the rows to cover
    allowed: Integers  # the values that may be used
    pure_in_all: bool  # or only within the part
    keep_impure: bool  # rows that no value separates get a rule for their majority
    most_work: int


class Descent(NamedTuple):
    """All state of the search, so that it can pause."""

    sets: RowSets
    path: Integers  # the pattern's values
    choices: Integers  # depths x values: those still worth trying
    keys: Integers  # of each choice; the lowest is the best
    choice_counts: Integers
    majorities: Integers  # at each depth
    status: Integers
    tests: Integers  # of each value
    word_labels: Integers
    n_log_n: NDArray[np.float64]


def start_descent(table: Table, part: Words) -> Descent:
    sets = row_sets(table, _JUDGED + 1)
    assign(sets, 0, table.bitsets.occupied)
    assign(sets, _OWED, part)
    path, choice_counts, majorities = np.zeros((3, _LEVELS), np.int64)
    choices, keys = np.zeros((2, _LEVELS, len(table.conditions)), np.int64)
    counts = np.arange(table.rows + 1)
    facts = (table.tests, table.word_labels, xlogy(counts, counts))
    return Descent(sets, path, choices, keys, choice_counts, majorities, np.zeros(4, np.int64), *facts)


@kernel
def descend(bitsets: Bitsets, goal: Goal, state: Descent, output: Integers) -> int:
    """Search on for a while. Returns the number of rules written, each as label, length and values."""
    status, written = state.status, 0
    pause = status[WORK] + _WORK_AT_ONCE
    while status[DEPTH] >= 0 and written < len(output) and status[WORK] < pause:
        depth = status[DEPTH]
        pure = not status[RANKED] and _enter(bitsets, goal, state, depth)
        value = _best_choice(bitsets.bits, state, depth)
        if value >= 0:
            _hand_down(bitsets.bits, state, depth, value)
            status[DEPTH], status[RANKED] = depth + 1, 0
            continue
        if depth > 0 and (pure or (goal.keep_impure and state.sets.sizes[_OWED + depth] > 0)):
            output[written, 0], output[written, 1] = state.majorities[depth], depth
            for position in range(depth):
                output[written, 2 + position] = state.path[position]
            written += 1
        status[DEPTH], status[RANKED] = depth - 1, 1
    return written


@subkernel
def _enter(bitsets: Bitsets, goal: Goal, state: Descent, depth: int) -> bool:
    """Rank a new pattern's choices, unless it is pure (the result) or a limit is reached."""
    state.choice_counts[depth] = 0
    narrow(state.sets, depth, _JUDGED, goal.part, 0)
    judged = _JUDGED
    if depth > 0 and _is_pure(state, judged) and goal.pure_in_all:
        judged = depth
    rows, state.majorities[depth] = _size_and_majority(bitsets, state, judged)
    if depth > 0 and _is_pure(state, judged):
        return True
    tests = 0
    for position in range(depth):
        tests += state.tests[state.path[position]]
    if depth > 0 and (tests >= FULL or state.status[WORK] >= goal.most_work):
        state.status[CUT] = 1
    else:
        _rank(bitsets, goal.allowed, state, depth, judged, rows)
    return False


@subkernel
def _is_pure(state: Descent, which: int) -> bool:
    """Words lie class by class, so the first and the last tell."""
    places, last = state.sets.places, state.sets.sizes[which] - 1
    return state.word_labels[places[which, 0]] == state.word_labels[places[which, last]]


@subkernel
def _size_and_majority(bitsets: Bitsets, state: Descent, which: int) -> tuple[int, int]:
    total = run = most = 0
    label = majority = -1
    for entry in range(state.sets.sizes[which]):
        place = state.sets.places[which, entry]
        if state.word_labels[place] != label:
            label, run = state.word_labels[place], 0
        rows = popcount(state.sets.words[which, entry]) * bitsets.weights[place]
        total, run = total + rows, run + rows
        if run > most:
            most, majority = run, label
    return total, majority


@subkernel
def _rank(bitsets: Bitsets, allowed: Integers, state: Descent, depth: int, judged: int, rows: int) -> None:
    """Lowest entropy first, then most rows. A value that all rows hold can only serve as a rule's first."""
    count = 0
    for value in allowed:
        if _is_held(state.sets, _OWED + depth, bitsets.bits, value):
            holders, entropy = _entropy(bitsets, state, judged, value)
            state.status[WORK] += state.sets.sizes[judged]
            if holders < rows or depth == 0:
                key = (int(entropy * _ENTROPY_STEPS + 0.5) << 31) - holders
                state.choices[depth, count] = value
                state.keys[depth, count] = key if holders < rows or entropy == 0 else _LAST_RESORT
                count += 1
    state.choice_counts[depth] = count
    state.status[WORK] += len(allowed) * state.sets.sizes[_OWED + depth]


@subkernel
def _entropy(bitsets: Bitsets, state: Descent, which: int, value: int) -> tuple[int, float]:
    """How many rows of a set hold the value, and the entropy of their classes."""
    total = run = 0
    label, within = -1, 0.0
    for entry in range(state.sets.sizes[which]):
        place = state.sets.places[which, entry]
        if state.word_labels[place] != label:
            within += state.n_log_n[run]
            label, total, run = state.word_labels[place], total + run, 0
        run += popcount(state.sets.words[which, entry] & bitsets.bits[value, place]) * bitsets.weights[place]
    total += run
    return total, (state.n_log_n[total] - within - state.n_log_n[run]) / total


@subkernel
def _is_held(sets: RowSets, which: int, bits: Words, value: int) -> bool:
    entry, size = 0, sets.sizes[which]
    while entry < size and not sets.words[which, entry] & bits[value, sets.places[which, entry]]:
        entry += 1
    return entry < size


@subkernel
def _best_choice(bits: Words, state: Descent, depth: int) -> int:
    """The best value that a row still owed holds, or -1. Choices found to be spent are dropped."""
    best, best_key, kept = -1, _LAST_RESORT + 1, 0
    for choice in range(state.choice_counts[depth]):
        value, key = state.choices[depth, choice], state.keys[depth, choice]
        if key < best_key:
            if not _is_held(state.sets, _OWED + depth, bits, value):
                continue
            best, best_key = value, key
        state.choices[depth, kept], state.keys[depth, kept] = value, key
        kept += 1
    state.status[WORK] += kept
    state.choice_counts[depth] = kept
    return best


@subkernel
def _hand_down(bits: Words, state: Descent, depth: int, value: int) -> None:
    sets, owed, size = state.sets, _OWED + depth, 0
    state.path[depth] = value
    narrow(sets, depth, depth + 1, bits, value)
    narrow(sets, owed, owed + 1, bits, value)
    for entry in range(sets.sizes[owed]):
        place = sets.places[owed, entry]
        word = sets.words[owed, entry] & ~bits[value, place]
        sets.places[owed, size], sets.words[owed, size] = place, word
        size += word != 0
    sets.sizes[owed] = size
    state.status[WORK] += sets.sizes[depth]
