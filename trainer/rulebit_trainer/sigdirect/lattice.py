"""The kernels of the search: one level of itemsets for one class, and the next level from it.

An itemset's parents are its subsets with one item fewer. Its items ascend, a level is in dictionary order,
and so the children that add a later item to one itemset lie side by side.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Words, popcount
from ..fisher import Table, log_chance, log_p
from ..jit import kernel, subkernel

Indices = NDArray[np.int32]

# Work is counted in words read. These are the costs of the other steps, in that unit.
SIBLING_WORK = 4
CHILD_WORK = 60


class Level(NamedTuple):
    items: Indices  # itemsets x length
    parents: Indices  # itemsets x length: places in the level before; the first lacks the last item
    correct: Indices
    wrong: Indices
    bar: NDArray[np.float64]  # ln p must be below this; once judged, the bar for supersets
    log_p: NDArray[np.float64]  # of a significant, non-redundant rule; else infinite


class Rows(NamedTuple):
    """The training rows, as one class sees them."""

    bits: Words
    weights: NDArray[np.int64]
    open: Words  # rows of the class that a longer rule could still win
    inputs: Indices  # each item's input
    log_p_pure: Table


class Covers(NamedTuple):
    """Row d lists the non-empty words of the first d items of the current itemset, the class's own first."""

    places: NDArray[np.uint32]
    words: Words
    own: NDArray[np.int64]  # how many of the words are the class's
    size: NDArray[np.int64]
    items: Indices  # the current itemset


def empty_level(size: int, length: int) -> Level:
    items, parents = np.empty((size, length), np.int32), np.empty((size, length), np.int32)
    return Level(items, parents, np.empty(size, np.int32), np.empty(size, np.int32), *np.empty((2, size)))


def new_covers(length: int, places: NDArray[np.uint32], occupied: Words, own: int) -> Covers:
    shape = (length + 1, len(places))
    covers = Covers(
        np.empty(shape, np.uint32),
        np.empty(shape, np.uint64),
        np.full(length + 1, own),
        np.full(length + 1, len(places)),
        np.full(length, -1, np.int32),
    )
    covers.places[0], covers.words[0] = places, occupied
    return covers


@kernel
def judge(
    level: Level, start: int, stop: int, table: Table, rows: int, positives: int, margin: float
) -> None:
    """Test itemsets against their bars. One that passes is a rule, and lowers the bar for its supersets."""
    _, _, corrects, wrongs, bars, log_ps = level
    for node in range(start, stop):
        correct = np.int64(corrects[node])
        covered = correct + wrongs[node]
        log_ps[node] = math.inf
        if log_chance(table, rows, positives, covered, correct) < bars[node]:
            exact = log_p(table, rows, positives, covered, correct)
            if exact < bars[node]:
                log_ps[node], bars[node] = exact, exact - margin
        if covered == correct:
            bars[node] = -math.inf  # it makes no mistake, so no superset can do better


@subkernel
def _cover(covers: Covers, bits: Words, items: Indices, node: int) -> int:
    """Make an itemset the current one, reusing what it shares with the last. Returns the work done."""
    places, words, own, size, current = covers
    work = 0
    changed = False
    for depth in range(len(current)):
        item = items[node, depth]
        changed |= item != current[depth]
        if changed:
            current[depth] = item
            kept = own_kept = np.uint64(0)
            for entry in range(size[depth]):
                place = places[depth, entry]
                word = words[depth, entry] & bits[item, place]
                places[depth + 1, kept], words[depth + 1, kept] = place, word
                kept += np.uint64(word != 0)
                own_kept = kept if entry < own[depth] else own_kept
            own[depth + 1], size[depth + 1] = own_kept, kept
            work += size[depth]
    return work


@kernel
def extend(
    rows: Rows,
    covers: Covers,
    level: Level,
    starts: Indices,
    nodes: NDArray[np.intp],
    children: Level,
    child_starts: Indices,
    cursors: Indices,
    made: int,
    allowance: int,
) -> tuple[int, int, int]:
    """Append the children of `nodes` that could be, or lead to, a rule that is wanted.

    `starts[p]` is where the children of itemset p of the level before begin in `level`. Stops when the
    allowance is used up or `children` is full. Returns the nodes done, the children so far, and the work.
    """
    bits, weights, open_rows, inputs, log_p_pure = rows
    items, parents, _, wrongs, bars, _ = level
    new_items, new_parents, new_correct, new_wrong, new_bars, _ = children
    places, words = covers.places, covers.words
    length = items.shape[1]
    last = length - 1
    work = 0
    for done in range(len(nodes)):
        node = nodes[done]
        end = starts[parents[node, 0] + 1]
        if work >= allowance or made + end - node - 1 > len(new_bars):
            return done, made, work
        child_starts[node] = made
        if bars[node] == -math.inf:
            continue
        for side in range(1, length):
            cursors[side] = starts[parents[node, side]]
        work += SIBLING_WORK * (end - node)
        own = size = -1
        for sibling in range(node + 1, end):
            item = items[sibling, last]
            if inputs[item] == inputs[items[node, last]]:
                continue

            # Every other parent is a child of one of this node's parents, and must have survived too.
            bar, fewest_wrong = min(bars[node], bars[sibling]), min(wrongs[node], wrongs[sibling])
            for side in range(1, length):
                cursor, stop = cursors[side], starts[parents[node, side] + 1]
                while cursor < stop and items[cursor, last] < item:
                    cursor += 1
                cursors[side] = cursor
                if cursor == stop or items[cursor, last] != item:
                    bar = -math.inf
                    break
                bar, fewest_wrong = min(bar, bars[cursor]), min(fewest_wrong, wrongs[cursor])
            if bar == -math.inf:
                continue

            if size < 0:
                work += _cover(covers, bits, items, node)
                own, size = covers.own[length], covers.size[length]
            correct, still_open = 0, np.uint64(0)
            for entry in range(own):
                place = places[length, entry]
                word = words[length, entry] & bits[item, place]
                correct += popcount(word) * weights[place]
                still_open |= word & open_rows[place]
            work += own + SIBLING_WORK * length
            if not still_open or log_p_pure[correct] >= bar:  # even with no mistake it could not pass
                continue

            wrong = 0
            for entry in range(np.uint64(own), np.uint64(size)):
                place = places[length, entry]
                wrong += popcount(words[length, entry] & bits[item, place]) * weights[place]
            work += size - own
            if wrong == fewest_wrong:  # one item excludes no mistake, here or in any superset
                continue

            for side in range(length):
                new_items[made, side], new_parents[made, side + 1] = items[node, side], cursors[side]
            new_items[made, length], new_parents[made, 0], new_parents[made, 1] = item, node, sibling
            new_correct[made], new_wrong[made], new_bars[made] = correct, wrong, bar
            made += 1
            work += CHILD_WORK
    return len(nodes), made, work
