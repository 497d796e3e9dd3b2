"""Each row chooses its best rule as the search goes, which is all of instance-centric pruning."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, Bitsets, Words, as_words, common_bits, lowest_bit
from ..jit import kernel
from .lattice import Level


class Choices(NamedTuple):
    """The best rule so far for each row of one class.

    That is the most confident, then the shortest, then the one with the lowest p; or, for coverage pruning,
    the most confident, then the one with the most support, then the shortest.
    """

    rule: NDArray[np.int64]  # its number among all the itemsets of the search, or -1
    confidence: NDArray[np.float64]
    tiebreak: NDArray[np.float64]  # ln p, or minus the support: the lower wins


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
    by_support: bool,
) -> int:
    """Offer rules to the open rows that they match. The level is numbered from `base`. Returns the work."""
    chosen, best_confidence, best_tiebreak = choices
    items, _, correct, wrong, log_ps, is_rule = level
    first_rival = 0 if by_support else base
    work = 0
    for node in range(start, stop):
        if not is_rule[node]:
            continue
        confidence = correct[node] / (correct[node] + wrong[node])
        tiebreak = -np.float64(correct[node]) if by_support else log_ps[node]
        for word in range(len(chosen) // WORD):
            held = common_bits(bits, items, node, first_word + word, open_rows[first_word + word])
            work += 2
            while held:
                row = np.uint64(word * WORD + lowest_bit(held))
                held &= held - np.uint64(1)
                work += 1
                if confidence > best_confidence[row] or (
                    confidence == best_confidence[row]
                    and chosen[row] >= first_rival
                    and tiebreak < best_tiebreak[row]
                ):
                    chosen[row], best_confidence[row], best_tiebreak[row] = base + node, confidence, tiebreak
    return work


@kernel
def retire_outdone(choices: Choices, bits: Words, open_rows: Words, first_word: int, level: Level) -> int:
    """Stop extending itemsets whose rows all have a rule of confidence 1 and as much support.

    Such an itemset is marked as making no mistake, which ends its line. Returns the work.
    """
    _, best_confidence, best_tiebreak = choices
    items, _, correct, wrong, _, _ = level
    work = 0
    for node in range(len(wrong)):
        outdone, word = wrong[node] > 0, 0
        while outdone and word < len(best_confidence) // WORD:
            held = common_bits(bits, items, node, first_word + word, open_rows[first_word + word])
            work += 2
            while outdone and held:
                row = np.uint64(word * WORD + lowest_bit(held))
                held &= held - np.uint64(1)
                work += 1
                outdone = best_confidence[row] == 1 and -best_tiebreak[row] >= correct[node]
            word += 1
        if outdone:
            wrong[node] = 0
    return work
