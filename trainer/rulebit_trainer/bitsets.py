"""The rows of each item as bits, and counting on them.

Rows lie class by class, and each class starts a new word. Equal rows may share bits: every bit of a word
stands for the same number of rows, a power of two, so 13 equal rows take three bits (8 + 4 + 1).
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from .items import Items
from .jit import kernel, subkernel

WORD = 64
MAX_SETS = 1 << 16

Words = NDArray[np.uint64]
Itemsets = NDArray[np.uint16]  # itemsets x length; each item is the number of its bitset


class Bitsets(NamedTuple):
    bits: Words  # one set of rows for each chosen item
    occupied: Words  # the set of all rows
    weights: NDArray[np.int64]  # for each word, how many rows one bit stands for
    class_starts: NDArray[np.int64]  # each class's first word, and then the number of words


class Placement(NamedTuple):
    """Row `rows[i]` is bit `slots[i]`, counted from the start of a set."""

    rows: NDArray[np.intp]
    slots: NDArray[np.intp]
    weights: NDArray[np.int64]
    class_starts: NDArray[np.int64]


def place_rows(items: Items, labels: NDArray[np.int32], n_classes: int) -> Placement:
    """Sort the rows, so that a rule's rows fall in few words, and merge equal ones if that saves words."""
    order = np.arange(len(labels))
    columns = [items.cells[column] for column in np.flatnonzero(np.diff(items.starts))]
    for column in [*reversed(columns), labels]:
        order = order[column[order].argsort(kind="stable")]
    differs = np.zeros(len(order), np.bool_)
    differs[0] = True
    for column in [labels, *columns]:
        in_order = column[order]
        differs[1:] |= in_order[1:] != in_order[:-1]
    firsts = np.flatnonzero(differs)
    merged = _place(order[firsts], np.diff(firsts, append=len(order)), labels, n_classes)
    apart = _place(order, np.ones_like(order), labels, n_classes)
    return merged if len(merged.weights) < len(apart.weights) else apart


def _place(
    rows: NDArray[np.intp], copies: NDArray[np.intp], labels: NDArray[np.int32], n_classes: int
) -> Placement:
    planes = int(copies.max()).bit_length()
    members = [rows[copies >> plane & 1 == 1] for plane in range(planes)]
    groups = np.concatenate([labels[each] * planes + plane for plane, each in enumerate(members)])
    order = groups.argsort(kind="stable")
    sizes = np.bincount(groups, minlength=n_classes * planes)
    words = -(-sizes // WORD)
    starts = np.concatenate([[0], words.cumsum()])
    padding = starts[:-1] * WORD - (sizes.cumsum() - sizes)
    slots = np.arange(len(order)) + padding.repeat(sizes)
    weights = np.tile(1 << np.arange(planes), n_classes).repeat(words)
    return Placement(np.concatenate(members)[order], slots, weights, starts[::planes].copy())


def pack(items: Items, chosen: NDArray[np.intp], placement: Placement) -> Bitsets:
    """The bitsets of the `chosen` items, in that order."""
    rows, slots, weights, class_starts = placement
    bits = np.zeros((len(chosen), len(weights)), np.uint64)
    set_of_item = np.full(len(items), -1)
    set_of_item[chosen] = np.arange(len(chosen))
    for column in np.unique(items.inputs[chosen]):
        _set_bits(bits, set_of_item[items.starts[column] :], items.cells[column], rows, slots)
    occupied = np.zeros(len(weights) * WORD, np.bool_)
    occupied[slots] = True
    return Bitsets(bits, as_words(occupied), weights, class_starts)


def as_words(flags: NDArray[np.bool_]) -> Words:
    return np.packbits(flags, bitorder="little").view(np.uint64)


@kernel
def _set_bits(
    bits: Words,
    sets: NDArray[np.intp],
    cells: NDArray[np.int16],
    rows: NDArray[np.intp],
    slots: NDArray[np.intp],
) -> None:
    for entry in range(len(rows)):
        cell, slot = cells[rows[entry]], slots[entry]
        if cell > 0 and sets[cell - 1] >= 0:
            bits[sets[cell - 1], slot >> 6] |= np.uint64(1) << np.uint64(slot & 63)


@intrinsic
def popcount(_context: Any, _word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(_context: Any, _word: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


@subkernel
def common_bits(bits: Words, itemsets: Itemsets, itemset: int, word: int, among: np.uint64) -> np.uint64:
    """The rows of one word that are `among` those given and hold every item of an itemset."""
    for position in range(itemsets.shape[1]):
        among &= bits[itemsets[itemset, position], word]
        if not among:
            break
    return among


@kernel
def add_votes(
    bits: Words,
    words: NDArray[np.intp],
    itemsets: Itemsets,
    votes: NDArray[np.float64],
    totals: NDArray[np.float64],
) -> None:
    """Add each itemset's row of `votes` to the `totals` (words x 64 x votes) of the rows that hold it."""
    for itemset in range(len(itemsets)):
        for place in range(len(words)):
            held = common_bits(bits, itemsets, itemset, words[place], ~np.uint64(0))
            while held:
                for vote in range(votes.shape[1]):
                    totals[place, lowest_bit(held), vote] += votes[itemset, vote]
                held &= held - np.uint64(1)
