"""The kernels of the search: one level of itemsets for one class, and the next level from it.

An itemset's parents are its subsets with one item fewer. Its items ascend, a level is in dictionary order,
and so the children that add a later item to one itemset lie side by side: they are siblings.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Itemsets, Words, popcount
from ..fisher import Table, log_chance, log_p
from ..jit import kernel, subkernel

Indices = NDArray[np.uint32]  # unsigned, so that numba does not check each index for a minus sign
Floats = NDArray[np.float64]

# Work is counted in words read. These are the costs of the other steps, in that unit.
SIBLING_WORK = 4
CHILD_WORK = 60


class Level(NamedTuple):
    items: Itemsets
    parents: Indices  # itemsets x length: places in the level before; the first lacks the last item
    correct: Indices
    wrong: Indices
    bar: Floats  # the lowest ln p of the subsets, or of alpha; once judged, of the itemset too
    is_rule: NDArray[np.bool_]  # significant and non-redundant, so `bar` is its own ln p


class Rows(NamedTuple):
    """The training rows, as one class sees them."""

    bits: Words
    weights: NDArray[np.int64]
    open: Words  # rows of the class that a longer rule could still win
    inputs: NDArray[np.int32]  # each item's input
    least_bar: Floats  # by `correct`: what the bar must exceed for even a rule with no mistake to pass


class Cursor(NamedTuple):
    """Where `extend` stands. Row d of the tables has the non-empty words of the first d items."""

    items: NDArray[np.int32]
    places: Indices
    words: Words
    own: Indices  # how many of the words, the first ones, are the class's
    size: Indices
    parents: Indices  # of the child being tried


def empty_level(size: int, length: int) -> Level:
    items, parents = np.empty((size, length), np.uint16), np.empty((size, length), np.uint32)
    correct, wrong = np.empty((2, size), np.uint32)
    return Level(items, parents, correct, wrong, np.empty(size), np.empty(size, np.bool_))


def take(level: Level, nodes: Any) -> Level:
    return Level(*(column[nodes] for column in level))


def itemset_bytes(length: int) -> int:
    return 6 * length + 17


def new_cursor(length: int, occupied: Words, own: slice) -> Cursor:
    places, words = (np.empty((length + 1, len(occupied)), kind) for kind in (np.uint32, np.uint64))
    places[0] = (np.arange(len(occupied)) + own.start) % len(occupied)
    words[0] = occupied[places[0]]
    own_sizes, sizes, parents = np.zeros((3, length + 1), np.uint32)
    own_sizes[0], sizes[0] = own.stop - own.start, len(occupied)
    return Cursor(np.full(length, -1, np.int32), places, words, own_sizes, sizes, parents)


@kernel
def judge(
    level: Level, start: int, stop: int, table: Table, rows: int, positives: int, margin: float
) -> None:
    """Test itemsets against their bars. One that passes is a rule, and lowers the bar for its supersets."""
    _, _, corrects, wrongs, bars, is_rule = level
    for node in range(start, stop):
        correct: Any = np.int64(corrects[node])  # signed, so that Fisher's test is compiled once
        covered = correct + wrongs[node]
        is_rule[node] = False
        if log_chance(table, rows, positives, covered, correct) < bars[node]:
            exact = log_p(table, rows, positives, covered, correct)
            if exact < bars[node] - margin:
                is_rule[node], bars[node] = True, exact


@kernel
def extend(
    rows: Rows,
    cursor: Cursor,
    level: Level,
    starts: Indices,
    nodes: Indices,
    children: Level,
    child_starts: Indices,
    allowance: int,
) -> tuple[int, int, int]:
    """Write the children of `nodes` that could be, or lead to, a rule that is wanted.

    `starts[p]` is where the children of itemset p of the level before begin in `level`. Stops when the
    allowance is used up or `children` is full. Returns the nodes done, the children made, and the work.
    """
    bits, weights, open_rows, inputs, least_bar = rows
    items, parents, _, wrongs, bars, _ = level
    places, words, others = cursor.places, cursor.words, cursor.parents
    length = items.shape[1]
    done = made = work = 0
    while done < len(nodes) and work < allowance:
        node = nodes[done]
        end = starts[parents[node, 0] + 1]
        if made + end - node - 1 > len(children.bar):
            break
        done += 1
        child_starts[node] = made
        if wrongs[node] == 0 or node + 1 == end:  # no superset beats a rule that makes no mistake
            continue
        for side in range(1, length):
            others[side] = starts[parents[node, side]]
        work += SIBLING_WORK * (end - node) + _move(cursor, bits, items, node)
        own, size = np.uint32(cursor.own[length]), np.uint32(cursor.size[length])
        for sibling in range(node + 1, end):
            item = items[sibling, length - 1]
            if inputs[item] == inputs[items[node, length - 1]]:
                continue
            bar, fewest_wrong = _inherit(items, parents, wrongs, bars, starts, others, node, sibling)
            if fewest_wrong == 0:
                continue
            correct, still_open = _count(bits, weights, open_rows, places, words, item, np.uint32(0), own)
            work += own + SIBLING_WORK * length
            if not still_open or bar <= least_bar[correct]:
                continue
            wrong, _ = _count(bits, weights, open_rows, places, words, item, own, size)
            work += size - np.int64(own)
            if wrong == fewest_wrong:  # one of its items excludes no mistake, here or in any superset
                continue
            for side in range(length):
                children.items[made, side], children.parents[made, side + 1] = items[node, side], others[side]
            children.items[made, length] = item
            children.parents[made, 0], children.parents[made, 1] = node, sibling
            children.correct[made], children.wrong[made], children.bar[made] = correct, wrong, bar
            made += 1
            work += CHILD_WORK
    return done, made, work


@subkernel
def _move(cursor: Cursor, bits: Words, items: Itemsets, node: int) -> int:
    """Find the rows of an itemset, reusing the items that it shares with the last. Returns the work."""
    current, places, words, own, size, _ = cursor
    work = 0
    changed = False
    for depth in range(len(current)):
        item = items[node, depth]
        changed |= item != current[depth]
        if changed:
            current[depth] = item
            kept = own_kept = np.uint64(0)
            own_size = own[depth]
            for entry in range(size[depth]):
                place = places[depth, entry]
                word = words[depth, entry] & bits[item, place]
                places[depth + 1, kept], words[depth + 1, kept] = place, word
                kept += np.uint64(word != 0)
                own_kept = kept if entry < own_size else own_kept
            own[depth + 1], size[depth + 1] = own_kept, kept
            work += size[depth]
    return work


@subkernel
def _inherit(
    items: Itemsets,
    parents: Indices,
    wrongs: Indices,
    bars: Floats,
    starts: Indices,
    others: Indices,
    node: int,
    sibling: int,
) -> tuple[float, int]:
    """The lowest bar and the fewest mistakes among a child's parents; no mistakes if one was dropped.

    Each other parent is a child of one of the node's parents. Items ascend, so `others` only advance.
    """
    last = items.shape[1] - 1
    item = items[sibling, last]
    bar, fewest_wrong = min(bars[node], bars[sibling]), min(wrongs[node], wrongs[sibling])
    for side in range(1, last + 1):
        other, stop = np.uint64(others[side]), starts[parents[node, side] + 1]
        while other < stop and items[other, last] < item:
            other += np.uint64(1)
        others[side] = other
        if other == stop or items[other, last] != item:
            fewest_wrong = np.uint32(0)
            break
        bar, fewest_wrong = min(bar, bars[other]), min(fewest_wrong, wrongs[other])
    return bar, fewest_wrong


@subkernel
def _count(
    bits: Words,
    weights: NDArray[np.int64],
    open_rows: Words,
    places: Indices,
    words: Words,
    item: int,
    start: np.uint32,
    stop: np.uint32,
) -> tuple[int, np.uint64]:
    """How many rows in some of the cursor's words hold an item, and whether any of them is open."""
    depth = len(places) - 1
    count, still_open = 0, np.uint64(0)
    for entry in range(start, stop):
        place = places[depth, entry]
        word = words[depth, entry] & bits[item, place]
        count += popcount(word) * weights[place]
        still_open |= word & open_rows[place]
    return count, still_open
