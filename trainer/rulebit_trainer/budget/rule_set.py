"""The rules being grown, and what they cost in bits.

A rule is a path of literals. Paths that begin alike share those tests on the device, and two that part at
the two sides of one cut share that test too, so a rule pays only for what no other has.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, Words, as_words, popcount
from ..examples import Examples
from ..fisher import Table, log_factorials, log_p
from ..jit import kernel, subkernel
from .cuts import Cuts
from .loss import Loss, shift

MOST_RULES = 4000
LONGEST = 15
END: Any = np.int64(-1)  # pads a path. As a plain int, numba would compile each callee twice
_SAMPLED_WORDS = 24

Path = NDArray[np.int64]


class Rules(NamedTuple):
    """Room for rules; the first `size[0]` are in use."""

    size: NDArray[np.int64]
    paths: NDArray[np.int64]
    labels: NDArray[np.int64]
    weights: NDArray[np.float64]
    ridges: NDArray[np.float64]  # the penalty on each weight
    rows: Words
    cut_uses: NDArray[np.int64]


class Candidates(NamedTuple):
    paths: NDArray[np.int64]
    labels: NDArray[np.int64]
    worths: NDArray[np.float64]  # hopeful estimates of their gain per bit


class Prices(NamedTuple):
    """In bits."""

    vote: float
    literals: NDArray[np.float64]
    new_cut: float
    new_class: float
    flip: float  # of taking the other side of a test that another rule has made
    toll: float  # for the time of a test that every call makes
    literal_rows: Words


class Evidence(NamedTuple):
    """For Fisher's test, which counts real rows only."""

    real_rows: Words
    class_rows: Words
    class_counts: NDArray[np.int64]
    log_factorials: Table
    log_alpha: float


def make_evidence(examples: Examples, words: int, alpha: float) -> Evidence:
    labels = np.full(words * WORD, -1)
    labels[: len(examples)] = examples.labels
    class_rows: Words = np.array([as_words(labels == label) for label in range(len(examples.classes))])
    counts = examples.class_counts.astype(np.int64)
    return Evidence(as_words(labels >= 0), class_rows, counts, log_factorials(len(examples)), math.log(alpha))


def room_for_rules(words: int, n_cuts: int) -> Rules:
    return Rules(
        size=np.zeros(1, np.int64),
        paths=np.full((MOST_RULES, LONGEST + 1), END, np.int64),
        labels=np.zeros(MOST_RULES, np.int64),
        weights=np.zeros(MOST_RULES),
        ridges=np.zeros(MOST_RULES),
        rows=np.zeros((MOST_RULES, words), np.uint64),
        cut_uses=np.zeros(n_cuts, np.int64),
    )


@subkernel
def toll_at(prices: Prices, path: Path, depth: int) -> float:
    """The toll of a test at this depth of a path, which only the calls that get there pay."""
    if not prices.toll:
        return 0.0
    words = prices.literal_rows.shape[1]
    reached = sampled = 0
    for word in range(0, words, 1 + words // _SAMPLED_WORDS):
        rows = ~np.uint64(0)
        for literal in path[:depth]:
            if literal != END:
                rows &= prices.literal_rows[literal, word]
        reached, sampled = reached + popcount(rows), sampled + WORD
    return prices.toll * reached / sampled


@subkernel
def _has_other_rule(rules: Rules, label: int, itself: int) -> bool:
    for rule in range(rules.size[0]):  # noqa: SIM110 (numba has no generators)
        if rules.labels[rule] == label and rule != itself:
            return True
    return False


@subkernel
def own_bits(rules: Rules, prices: Prices, path: Path, label: int, itself: int) -> tuple[float, float]:
    """What a path adds to the other rules, in flash and with tolls. `itself` is its place, or -1."""
    shared, flipped = 0, False
    for rule in range(rules.size[0]):
        if rules.paths[rule, 0] >> 1 == path[0] >> 1 and rule != itself:
            depth = 0
            while path[depth] != END and rules.paths[rule, depth] == path[depth]:
                depth += 1
            opposite = path[depth] != END and rules.paths[rule, depth] == path[depth] ^ 1
            if depth > shared or (depth == shared and opposite):
                shared, flipped = depth, opposite
    bits = prices.vote + prices.flip * flipped
    if prices.new_class and not _has_other_rule(rules, label, itself):
        bits += prices.new_class
    toll = 0.5 * toll_at(prices, path, len(path))  # a vote takes half as long as a test
    for depth in range(shared + flipped, LONGEST):
        literal = path[depth]
        if literal != END:
            toll += toll_at(prices, path, depth)
            bits += prices.literals[literal] + prices.new_cut * (
                rules.cut_uses[literal >> 1] == (itself >= 0)
            )
    return bits, bits + toll


@subkernel
def find_rows(cuts: Cuts, path: Path, skipped: int, rows: Words) -> None:
    """The rows that pass every literal of a path but the one at `skipped`."""
    for word in range(len(rows)):
        rows[word] = ~np.uint64(0)
    for depth in range(LONGEST):
        if path[depth] != END and depth != skipped:
            passing = cuts.bits[path[depth]]
            for word in range(len(rows)):
                rows[word] &= passing[word]


@kernel
def weigh_evidence(evidence: Evidence, rows: Words, label: int) -> tuple[int, int, float]:
    """Covered rows, correct rows and ln p."""
    covered = correct = 0
    for word in range(len(rows)):
        covered += popcount(rows[word] & evidence.real_rows[word])
        correct += popcount(rows[word] & evidence.class_rows[label, word])
    table = evidence.log_factorials
    return covered, correct, log_p(table, len(table) - 1, evidence.class_counts[label], covered, correct)


@subkernel
def _count_uses(rules: Rules, path: Path, change: int) -> None:
    for literal in path:
        if literal != END:
            rules.cut_uses[literal >> 1] += change


@kernel
def append(rules: Rules, cuts: Cuts, loss: Loss, path: Path, label: int, weight: float) -> None:
    new = rules.size[0]
    find_rows(cuts, path, END, rules.rows[new])
    shift(loss, rules.rows[new], label, weight)
    for depth in range(LONGEST + 1):
        rules.paths[new, depth] = path[depth]
    rules.labels[new], rules.weights[new] = label, weight
    _count_uses(rules, path, 1)
    rules.size[0] += 1


@subkernel
def remove(rules: Rules, loss: Loss, prices: Prices, rule: int) -> float:
    """Take a rule out; the last one takes its place. Returns the bits freed."""
    freed = own_bits(rules, prices, rules.paths[rule], rules.labels[rule], rule)[0]
    shift(loss, rules.rows[rule], rules.labels[rule], -rules.weights[rule])
    _count_uses(rules, rules.paths[rule], -1)
    rules.size[0] -= 1
    last = rules.size[0]
    for depth in range(LONGEST + 1):
        rules.paths[rule, depth] = rules.paths[last, depth]
    for word in range(rules.rows.shape[1]):
        rules.rows[rule, word] = rules.rows[last, word]
    rules.labels[rule], rules.weights[rule] = rules.labels[last], rules.weights[last]
    rules.ridges[rule] = rules.ridges[last]
    return freed
