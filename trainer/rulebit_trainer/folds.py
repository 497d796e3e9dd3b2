"""Chooses the training rows to hold out.

Neighbours in a log are near copies, so a shuffled split flatters large models; but a file sorted by class
has no usable tail. Short runs of rows, dealt so that each part gets its share of every class, serve both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .examples import Examples

PARTS = 5
_RUNS = 100  # in a log, or in each class of a sorted file
_SMALL, _LARGE = 2500, 12_000  # rows
_FEWEST_ROWS = 15


class Fold(NamedTuple):
    train: Examples
    held: Examples
    runs: NDArray[np.intp]  # of each held row: rows of one run are not independent evidence


def make_folds(examples: Examples, every_part: bool = False) -> list[Fold]:
    """Hold out each of up to five parts: fewer in a large table, and none in a tiny one."""
    if len(examples) < _FEWEST_ROWS:
        return []
    if examples.groups is not None and examples.groups_per_class.max() < 2:
        raise InputError(
            "No class has two recordings, so none can be held out. Record more, give a validation file, "
            "or leave out the group."
        )
    runs = _runs(examples)
    parts = _deal(runs, examples.labels, len(examples.classes))[runs]
    wanted = PARTS if every_part or len(examples) <= _SMALL else 3 if len(examples) <= _LARGE else 1
    splits = [parts == part for part in np.unique(parts)[:wanted]]
    folds = [Fold(examples.take(~_near(held, examples)), examples.take(held), runs[held]) for held in splits]
    return [fold for fold in folds if len(fold.train)]


def _near(held: NDArray[np.bool_], examples: Examples) -> NDArray[np.bool_]:
    """The held rows, and the windows that share samples with them."""
    if examples.window is None or examples.groups is not None:
        return held
    reach, before = _overlapping(examples), np.append(0, held.cumsum())
    rows = np.arange(len(held))
    return before[np.minimum(rows + reach + 1, len(held))] > before[np.maximum(rows - reach, 0)]


def _overlapping(examples: Examples) -> int:
    """How many windows on either side share samples with one."""
    return (examples.window.size - 1) // examples.window.step if examples.window else 0


def given_fold(examples: Examples, held: Examples) -> Fold:
    return Fold(examples, held, _runs(held))


def _runs(examples: Examples) -> NDArray[np.intp]:
    """Each row's run, numbered from 0."""
    if examples.groups is not None:
        return np.unique(examples.groups, return_inverse=True)[1]
    labels, counts = examples.labels, examples.class_counts
    # Runs are long beside the overlap of windows, since training loses the windows at their edges.
    shortest = max(4 * _overlapping(examples), 1)
    changes = labels[1:] != labels[:-1]
    if np.count_nonzero(changes) < np.count_nonzero(counts):  # sorted by class
        firsts = np.flatnonzero(np.append(True, changes))
        how_many = np.clip(counts // shortest, PARTS, _RUNS)[labels]
        block = np.append(0, changes.cumsum())
        runs = block * _RUNS + (np.arange(len(labels)) - firsts[block]) * how_many // counts[labels]
    else:
        runs = np.arange(len(labels)) * min(max(len(labels) // shortest, PARTS), _RUNS) // len(labels)
    return np.unique(runs, return_inverse=True)[1]


def _deal(runs: NDArray[np.intp], labels: NDArray[np.int32], n_classes: int) -> NDArray[np.intp]:
    """Each run's part: the one that has had least of its classes so far."""
    counts = np.bincount(runs * n_classes + labels, minlength=(runs.max() + 1) * n_classes).reshape(
        -1, n_classes
    )
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    dealt, parts = np.zeros((PARTS, n_classes)), np.zeros(len(counts), np.intp)
    # The last part is served first, so that a class with a single run is trained on if that part is unused.
    for run in np.random.default_rng(0).permutation(len(counts)):
        parts[run] = PARTS - 1 - (dealt @ shares[run])[::-1].argmin()
        dealt[parts[run]] += shares[run]
    return parts
