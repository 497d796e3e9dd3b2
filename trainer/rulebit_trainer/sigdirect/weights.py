"""A rule's vote under each way to decide, and the integer that stands for it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, add_votes
from ..fisher import log_factorials, tie_margin
from ..model import MAX_SCORE, MAX_WEIGHT, Combination, Decision, Rule
from ..options import Options, Pruning
from .mining import Mined

BYTE = 255
CHECKED_WORDS = 256
TOLERATED_SHARE = 0.0005  # of the checked rows may change their answer for the sake of 8-bit weights
_COMBINATIONS: dict[str, Combination] = {"s": "sum", "b": "best", "a": "mean"}


def combination(decide: Decision) -> Combination:
    return _COMBINATIONS[decide[0]]


def exact_weight(rule: Rule, decide: Decision, prune: Pruning = "instance") -> float:
    """The paper's vote of a rule, before it is scaled and rounded."""
    return float(_vote(rule.count, rule.confidence, rule.log_p, decide, prune))


def _vote(count: Any, confidence: Any, log_p: Any, decide: Decision, prune: Pruning) -> Any:
    measure = {"1": -log_p, "2": confidence, "3": -log_p * confidence}[decide[1]]
    # The paper has counts only from instance-centric pruning, and uses them only in sums.
    return count * measure if prune == "instance" and combination(decide) == "sum" else measure


def integer_weights(mined: Mined, class_counts: NDArray[np.intp], options: Options) -> list[int]:
    """A weight for each rule found. Sums get 8 bits if the training rows hardly notice, else 16."""
    decide, prune, combine = options.decide, options.prune, combination(options.decide)
    sizes = [len(each.log_p) for each in mined.found]
    if not sum(sizes):
        return []
    exact = np.concatenate(
        [
            _vote(each.chosen_by, each.correct / (each.correct + each.wrong), each.log_p, decide, prune)
            for each in mined.found
        ]
    )
    if combine == "best":
        rows = int(class_counts.sum())
        return ranks(exact, 0 if decide == "b2" else tie_margin(log_factorials(rows), rows)).tolist()
    labels = np.repeat([each.label for each in mined.found], sizes)
    if combine == "mean":
        return scale_weights(exact, labels, MAX_WEIGHT).tolist()
    narrow = scale_weights(exact, labels, BYTE)
    if _changed_share(mined, class_counts, np.column_stack([exact, narrow])) <= TOLERATED_SHARE:
        return narrow.tolist()
    return scale_weights(exact, labels, MAX_WEIGHT).tolist()


def ranks(exact: NDArray[np.float64], margin: float = 0) -> NDArray[np.int64]:
    """1 for the lowest value, 2 for the next, and so on. Neighbours share a rank if there are too many."""
    values, places = np.unique(exact, return_inverse=True)
    dense = (np.diff(values, prepend=-np.inf) > margin).cumsum()[places]
    return 1 + (dense - 1) * MAX_WEIGHT // dense.max(initial=MAX_WEIGHT)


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
