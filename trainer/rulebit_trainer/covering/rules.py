"""Patterns become rules: counted on all training rows, and weighted for their learner's way to decide."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Bitsets, Itemsets, common_bits, popcount
from ..examples import Examples
from ..fisher import log_factorials, log_p
from ..jit import kernel
from ..model import MAX_SCORE, MAX_WEIGHT, Model, Rule
from ..recounting import counted_rules
from ..workers import stop_if_abandoned
from .table import Integers, Pattern, Table

_AT_ONCE = 2048

Weigh = Callable[[Integers, Integers, Integers, int], Integers]
"""From each rule's covered rows, correct rows and label, and the number of classes, to its weight."""


def make_rules(table: Table, patterns: list[Pattern], weigh: Weigh) -> tuple[Rule, ...]:
    """One rule for each set of values and label, in the order found."""
    distinct: dict[tuple[int, ...], Pattern] = {}
    for pattern in patterns:
        distinct.setdefault((pattern.label, *sorted(pattern.values)), pattern)
    if not distinct:
        return ()
    patterns = list(distinct.values())
    labels = np.array([pattern.label for pattern in patterns], np.int64)
    covered, correct = _counts(table, patterns, labels)
    weights = weigh(covered, correct, labels, len(table.class_counts))
    factorials, rows, sizes = log_factorials(table.rows), table.rows, table.class_counts.tolist()
    return tuple(
        Rule(
            tuple([condition for value in values for condition in table.conditions[value]]),
            label,
            weight,
            matched,
            right,
            min(log_p(factorials, rows, sizes[label], matched, right), 0.0),
        )
        for (values, label), weight, matched, right in zip(
            patterns, weights.tolist(), covered.tolist(), correct.tolist(), strict=True
        )
    )


def weighed_on(examples: Examples, model: Model, weigh: Weigh) -> Model:
    """Rules that were found on some of the rows, with counts and weights from all."""
    if not (rules := counted_rules(model, examples.codes, examples.labels)):
        return model
    covered, correct, labels = np.array([(rule.covered, rule.correct, rule.label) for rule in rules]).T
    weights = weigh(covered, correct, labels, len(model.classes)).tolist()
    return replace(model, rules=tuple(replace(r, weight=w) for r, w in zip(rules, weights, strict=True)))


def by_significance(covered: Integers, correct: Integers, labels: Integers, classes: int) -> Integers:
    """Laplace's expected accuracy, scaled as far as the sum of a class's weights allows."""
    significance = (correct + 1) / (covered + classes)
    room = MAX_SCORE - len(labels)  # rounding adds at most 1 to each
    scale = min(MAX_WEIGHT, room / np.bincount(labels, significance).max())
    return np.maximum(np.rint(significance * scale), 1).astype(np.int64)


def by_confidence_then_support(covered: Integers, correct: Integers, _labels: Integers, _: int) -> Integers:
    """Dense ranks from 1. Among pure rules, which are all that CVCR and CDCR seek, support alone counts."""
    # Complex numbers sort by their real part, then by their imaginary part.
    ranks: NDArray[np.intp] = np.unique(correct / covered + 1j * covered, return_inverse=True)[1]
    return ranks * MAX_WEIGHT // max(int(ranks.max()) + 1, MAX_WEIGHT) + 1


def _counts(table: Table, patterns: list[Pattern], labels: Integers) -> tuple[Integers, Integers]:
    covered, correct = np.zeros((2, len(patterns)), np.int64)
    lengths = np.array([len(pattern.values) for pattern in patterns])
    for length in np.unique(lengths):
        alike = np.flatnonzero(lengths == length)
        for start in range(0, len(alike), _AT_ONCE):
            stop_if_abandoned()
            some = alike[start : start + _AT_ONCE]
            itemsets = np.array([patterns[each].values for each in some.tolist()], np.uint16)
            _count(table.bitsets, itemsets, some, labels, covered, correct)
    return covered, correct


@kernel
def _count(
    bitsets: Bitsets,
    itemsets: Itemsets,
    rules: Integers,
    labels: Integers,
    covered: Integers,
    correct: Integers,
) -> None:
    bits, occupied, weights, class_starts = bitsets
    for itemset in range(len(itemsets)):
        rule = rules[itemset]
        first, end = class_starts[labels[rule]], class_starts[labels[rule] + 1]
        for word in range(len(weights)):
            held = common_bits(bits, itemsets, itemset, word, occupied[word])
            if held:
                rows = popcount(held) * weights[word]
                covered[rule] += rows
                if first <= word < end:
                    correct[rule] += rows
