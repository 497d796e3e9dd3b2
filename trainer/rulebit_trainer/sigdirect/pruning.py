"""Instance-centric pruning: each row chooses its best rule, as the search goes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, Bitsets, Words, as_words, common_bits, lowest_bit
from ..jit import kernel
from .lattice import Level


class Choices(NamedTuple):
    """The best rule so far for each row of one class: most confident, then shortest, then lowest p."""

    rule: NDArray[np.int64]  # its number among all the itemsets of the search, or -1
    confidence: NDArray[np.float64]
    log_p: NDArray[np.float64]


def no_choices(words: int) -> Choices:
    return Choices(np.full(words * WORD, -1), np.zeros(words * WORD), np.zeros(words * WORD))


def unsettled(choices: Choices) -> Words:
    """A row that has a rule of confidence 1 will choose no longer one."""
    return as_words(choices.confidence < 1)


def count_choices(
    choices: Choices, bitsets: Bitsets, label: int, numbers: NDArray[np.intp]
) -> NDArray[np.intp]:
    """How many rows chose each of the rules with these ascending numbers."""
    weights = bitsets.weights[bitsets.class_starts[label] : bitsets.class_starts[label + 1]].repeat(WORD)
    chose = choices.rule >= 0
    places = np.searchsorted(numbers, choices.rule[chose])
    return np.bincount(places, weights[chose], len(numbers)).astype(np.intp)


@kernel
def offer(
    choices: Choices,
    bits: Words,
    open_rows: Words,
    first_word: int,
    level: Level,
    start: int,
    stop: int,
    base: int,
) -> int:
    """Offer rules to the open rows that they match. The level is numbered from `base`. Returns the work."""
    chosen, best_confidence, best_log_p = choices
    items, _, correct, wrong, log_ps, is_rule = level
    work = 0
    for node in range(start, stop):
        if not is_rule[node]:
            continue
        log_p, confidence = log_ps[node], correct[node] / (correct[node] + wrong[node])
        for word in range(len(chosen) // WORD):
            held = common_bits(bits, items, node, first_word + word, open_rows[first_word + word])
            work += 2
            while held:
                row = np.uint64(word * WORD + lowest_bit(held))
                held &= held - np.uint64(1)
                work += 1
                if confidence > best_confidence[row] or (
                    confidence == best_confidence[row] and chosen[row] >= base and log_p < best_log_p[row]
                ):
                    chosen[row], best_confidence[row], best_log_p[row] = base + node, confidence, log_p
    return work
