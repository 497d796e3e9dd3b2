"""Database-coverage pruning: in rank order, a rule stays if it gets a remaining row right.

Only a rule that is some row's best of its own class can stay: a better one would have taken that row first.
So the search hands over just those, and the result is that of a pass over all significant rules.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Bitsets, Itemsets, Words, common_bits, popcount
from ..jit import kernel
from ..workers import stop_if_abandoned
from .problem import Found


def cover(found: list[Found], bitsets: Bitsets) -> list[Found]:
    """The rules that stay, each with the number of rows that it took and got right as `chosen_by`."""
    bits, remaining, starts = bitsets.bits, bitsets.occupied.copy(), bitsets.class_starts.tolist()
    taken = [np.zeros_like(each.chosen_by) for each in found]
    for *_, group, rule in sorted(_ranking(found)):
        stop_if_abandoned()
        label, items = found[group].label, found[group].items
        taken[group][rule] = _take_rows(
            bits, bitsets.weights, remaining, items, rule, *starts[label : label + 2]
        )
    return [_having_rows(each, rows) for each, rows in zip(found, taken, strict=True)]


def _ranking(found: list[Found]) -> list[tuple[float, int, int, int, int]]:
    """Sort keys: the most confident, then the most support, then the shortest, then the first found."""
    return [
        (-correct / (correct + wrong), -correct, each.items.shape[1], group, rule)
        for group, each in enumerate(found)
        for rule, (correct, wrong) in enumerate(zip(each.correct.tolist(), each.wrong.tolist(), strict=True))
    ]


def _having_rows(found: Found, rows: NDArray[np.intp]) -> Found:
    columns: tuple[Any, ...] = (found.items, found.correct, found.wrong, found.log_p, rows)
    return Found(found.label, *(column[rows > 0] for column in columns))


@kernel
def _take_rows(
    bits: Words,
    weights: NDArray[np.int64],
    remaining: Words,
    items: Itemsets,
    rule: int,
    start: int,
    stop: int,
) -> int:
    """Count a rule's remaining rows in its class's words. If it has any, remove its rows of every class."""
    correct = 0
    for word in range(start, stop):
        correct += popcount(common_bits(bits, items, rule, word, remaining[word])) * weights[word]
    if correct:
        for word in range(len(remaining)):
            remaining[word] &= ~common_bits(bits, items, rule, word, remaining[word])
    return correct
