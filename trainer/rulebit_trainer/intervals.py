"""Supervised intervals for a numeric column, by Fayyad and Irani's minimum description length rule."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

MAX_CUTS = 255  # labels that alternate along a column would otherwise take quadratic time

Labels = NDArray[np.int32]


def supervised_splits(sorted_values: NDArray[Any], sorted_labels: Labels, n_classes: int) -> NDArray[np.intp]:
    """Ascending positions i, each a cut between `sorted_values[i - 1]` and `sorted_values[i]`."""
    return mdl_splits(sorted_labels, _boundaries(sorted_values), n_classes)


def mdl_splits(sorted_labels: Labels, allowed: NDArray[np.bool_], n_classes: int) -> NDArray[np.intp]:
    """Split again and again while it pays. `allowed[i]` says whether a cut may lie just before row i."""
    labels = np.ascontiguousarray(sorted_labels, np.int32)
    n_log_n = _n_log_n(len(labels))
    splits: list[int] = []
    spans = [(0, len(labels))]
    for start, stop in spans:  # grows as it is read: breadth first, so MAX_CUTS keeps the coarse cuts
        split, pays = _best_split(labels[start:stop], allowed[start:stop], n_classes, n_log_n)
        if pays and len(splits) < MAX_CUTS:
            splits.append(start + split)
            spans += [(start, start + split), (start + split, stop)]
    return np.array(sorted(splits), np.intp)


def supervised_cuts(sorted_codes: NDArray[np.int16], sorted_labels: Labels, n_classes: int) -> list[int]:
    """The codes at which a new interval begins, each in the middle of its gap."""
    return _mid_gap(sorted_codes, supervised_splits(sorted_codes, sorted_labels, n_classes))


def fallback_cuts(sorted_codes: NDArray[np.int16], sorted_labels: Labels, n_classes: int) -> list[int]:
    """Cuts for a column in which the rule finds none.

    The best split serves a table too small to pay for it; the median serves columns that matter only jointly.
    """
    allowed = _boundaries(sorted_codes)
    places = np.flatnonzero(allowed)
    if not len(places):
        return []
    best, _ = _best_split(sorted_labels, allowed, n_classes, _n_log_n(len(allowed)))
    median = places[np.abs(2 * places - len(allowed)).argmin()]
    return _mid_gap(sorted_codes, np.unique([best, median]))


def _mid_gap(sorted_codes: NDArray[np.int16], splits: NDArray[np.intp]) -> list[int]:
    return ((sorted_codes[splits - 1].astype(np.int32) + sorted_codes[splits] + 1) // 2).tolist()


def _boundaries(sorted_values: NDArray[Any]) -> NDArray[np.bool_]:
    allowed = np.zeros(len(sorted_values), np.bool_)
    allowed[1:] = sorted_values[1:] != sorted_values[:-1]
    return allowed


def _n_log_n(most: int) -> NDArray[np.float64]:
    counts = np.arange(most + 1.0)
    return counts * np.log(np.maximum(counts, 1.0))


def _best_split(
    labels: Labels, allowed: NDArray[np.bool_], n_classes: int, n_log_n: NDArray[np.float64]
) -> tuple[int, bool]:
    """The split that leaves the least entropy, and whether it saves more than it takes to describe."""
    counts = np.zeros((2, n_classes), np.int64)
    split, choices, whole, left, right = _scan(labels, allowed, counts, n_log_n)
    if not split:
        return 0, False
    kinds = [np.count_nonzero(np.bincount(part)) for part in (labels, labels[:split], labels[split:])]
    rows = len(labels)
    cost = math.log(choices) + math.log(3 ** int(kinds[0]) - 2)
    cost -= kinds[0] * whole / rows - kinds[1] * left / split - kinds[2] * right / (rows - split)
    return split, bool(kinds[0] > 1 and whole - left - right > cost)


@kernel
def _scan(
    labels: Labels, allowed: NDArray[np.bool_], counts: NDArray[np.int64], n_log_n: NDArray[np.float64]
) -> tuple[int, int, float, float, float]:
    """The best split (0 if none), the number of choices, and rows x entropy of the whole and of each side."""
    rows = len(labels)
    for row in range(rows):
        counts[1, labels[row]] += 1
    left_sum = right_sum = 0.0
    for label in range(counts.shape[1]):
        right_sum += n_log_n[counts[1, label]]
    whole = n_log_n[rows] - right_sum
    best, choices, best_left, best_right = 0, 0, math.inf, math.inf
    for split in range(1, rows):
        label = labels[split - 1]
        before, after = counts[0, label], counts[1, label]
        counts[0, label], counts[1, label] = before + 1, after - 1
        left_sum += n_log_n[before + 1] - n_log_n[before]
        right_sum += n_log_n[after - 1] - n_log_n[after]
        if allowed[split]:
            choices += 1
            left, right = n_log_n[split] - left_sum, n_log_n[rows - split] - right_sum
            if left + right < best_left + best_right:
                best, best_left, best_right = split, left, right
    return best, choices, whole, best_left, best_right
