"""A rule's vote under S1, S2 or S3, and the integer that stands for it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, add_votes
from ..model import MAX_SCORE, MAX_WEIGHT, Decision, Rule
from .mining import Mined

BYTE = 255
CHECKED_WORDS = 256
TOLERATED_SHARE = 0.0005  # of the checked rows may change their answer for the sake of 8-bit weights


def exact_weight(rule: Rule, decide: Decision) -> float:
    """The paper's vote of a rule, before it is scaled and rounded."""
    return float(_vote(rule.count, rule.confidence, rule.log_p, decide))


def _vote(count: Any, confidence: Any, log_p: Any, decide: Decision) -> Any:
    return count * {"s1": -log_p, "s2": confidence, "s3": -log_p * confidence}[decide]


def integer_weights(mined: Mined, class_counts: NDArray[np.intp], decide: Decision) -> list[int]:
    """A weight for each rule found: 8 bits if the training rows hardly notice, else 16."""
    sizes = [len(each.log_p) for each in mined.found]
    if not sum(sizes):
        return []
    exact = np.concatenate(
        [
            _vote(each.chosen_by, each.correct / (each.correct + each.wrong), each.log_p, decide)
            for each in mined.found
        ]
    )
    labels = np.repeat([each.label for each in mined.found], sizes)
    narrow = scale_weights(exact, labels, BYTE)
    if _changed_share(mined, class_counts, np.column_stack([exact, narrow])) <= TOLERATED_SHARE:
        return narrow.tolist()
    return scale_weights(exact, labels, MAX_WEIGHT).tolist()


def scale_weights(exact: NDArray[np.float64], labels: NDArray[np.intp], top: int) -> NDArray[np.int64]:
    """Integers from 1 to `top`, in proportion, whose sum in each class is at most MAX_SCORE."""
    room = MAX_SCORE - len(exact)  # rounding adds at most 1 to each
    scale = min(top / exact.max(), room / np.bincount(labels, exact).max())
    return np.maximum(np.rint(exact * scale), 1).astype(np.int64)


def _changed_share(mined: Mined, class_counts: NDArray[np.intp], votes: NDArray[np.float64]) -> float:
    """The share of training rows, in an even sample, that the two columns of `votes` answer differently."""
    bits, occupied, weights, _ = mined.bitsets
    words = np.arange(0, len(weights), -(-len(weights) // CHECKED_WORDS))
    totals = np.zeros((len(class_counts), len(words), WORD, 2))
    rank = np.argsort(np.argsort(-class_counts, kind="stable"))  # so that the first maximum wins ties
    for each in mined.found:
        its_votes, votes = votes[: len(each.items)], votes[len(each.items) :]
        add_votes(bits, words, each.items, its_votes, totals[rank[each.label]])
    answers = totals.argmax(axis=0)
    changed = (answers[..., 0] != answers[..., 1]).sum(axis=1)
    return float(changed @ weights[words] / (np.bitwise_count(occupied[words]) @ weights[words]))
