"""The desktop's scorer: the same codes and integer weights as the device's."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .bitsets import WORD, Words, lowest_bit
from .jit import kernel
from .matching import Matcher
from .model import BEST_UNIT, MAX_SCORE, Model


class Scorer:
    """A model's rules as arrays. Keep one to score many batches."""

    def __init__(self, model: Model) -> None:
        # Heaviest first, so that a class's first matches are its best.
        rules = model.rules if model.combine == "sum" else sorted(model.rules, key=lambda rule: -rule.weight)
        self._combine = model.combine
        self._most_votes = {"sum": 0, "best": 1, "mean": model.top or MAX_SCORE}[model.combine]
        self._matcher, self._tie_order = Matcher(model.inputs, rules), np.array(model.tie_order)
        self._votes = np.array([(rule.label, rule.weight) for rule in rules], np.int32).reshape(-1, 2)

    def scores(self, codes: NDArray[np.int16]) -> NDArray[np.int32]:
        """Rows x classes: the combined weights of the rules that each row matches."""
        return np.concatenate(list(self.batches(codes)))

    def predict(self, codes: NDArray[np.int16]) -> NDArray[np.intp]:
        """The index of each row's class."""
        return np.concatenate([self.best(scores) for scores in self.batches(codes)])

    def best(self, scores: NDArray[np.int32]) -> NDArray[np.intp]:
        return self._tie_order[scores[:, self._tie_order].argmax(axis=1)]

    def batches(self, codes: NDArray[np.int16]) -> Iterator[NDArray[np.int32]]:
        """The scores of a few rows at a time, which bounds memory and lets Ctrl-C through."""
        for rows, held in self._matcher.batches(codes):
            yield self._score(held, rows.stop - rows.start).T

    def _score(self, held: Words, rows: int) -> NDArray[np.int32]:
        totals, counts = np.zeros((2, len(self._tie_order), rows), np.int32)
        _add_votes(held, self._votes, self._most_votes, totals, counts)
        if self._combine == "best":
            return totals * BEST_UNIT + np.minimum(counts, BEST_UNIT - 1)
        return totals // counts.clip(1, self._most_votes) if self._combine == "mean" else totals


def scores(model: Model, codes: NDArray[np.int16]) -> NDArray[np.int32]:
    return Scorer(model).scores(codes)


def predict(model: Model, codes: NDArray[np.int16]) -> NDArray[np.intp]:
    return Scorer(model).predict(codes)


def margins(scores: NDArray[np.int32]) -> NDArray[np.int32]:
    """Each row's highest score less its second highest."""
    top = np.partition(scores, -2, axis=1)
    return top[:, -1] - top[:, -2]


@kernel
def _add_votes(
    held: Words,
    votes: NDArray[np.int32],
    most_votes: int,
    totals: NDArray[np.int32],
    counts: NDArray[np.int32],
) -> None:
    """Given `most_votes`, add only that many for each class and row, and count all that match."""
    for rule in range(len(votes)):
        total, count, weight = totals[votes[rule, 0]], counts[votes[rule, 0]], votes[rule, 1]
        for word in range(held.shape[1]):
            rows = held[rule, word]
            while rows:
                row = np.uint64(word * WORD + lowest_bit(rows))
                rows &= rows - np.uint64(1)
                if most_votes:
                    count[row] += 1
                total[row] += weight * (not most_votes or count[row] <= most_votes)
