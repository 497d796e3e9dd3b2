"""The desktop's scorer: the same codes and integer weights as the device's."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .model import BEST_UNIT, MAX_SCORE, Model
from .workers import stop_if_abandoned

_BLOCK = 512  # rows scored together, so that each test is a few vector instructions
_MOST_BLOCKS, _MOST_TESTS = 16, 1 << 30  # in one call of the kernel


class Scorer:
    """A model's rules as arrays. Keep one to score many batches."""

    def __init__(self, model: Model) -> None:
        # Heaviest first, so that a class's first matches are its best.
        rules = model.rules if model.combine == "sum" else sorted(model.rules, key=lambda rule: -rule.weight)
        self._combine = model.combine
        self._most_votes = {"sum": 0, "best": 1, "mean": model.top or MAX_SCORE}[model.combine]
        conditions = [condition for rule in rules for condition in rule.conditions]
        spans = [condition.span(model.inputs[condition.input]) for condition in conditions]
        self._width = len(model.inputs)
        self._tie_order = np.array(model.tie_order)
        self._tested = np.array([condition.input for condition in conditions], np.int32)
        self._spans = np.array(spans, np.int16).reshape(-1, 4)
        votes = [(len(rule.conditions), rule.label, rule.weight) for rule in rules]
        self._votes = np.array(votes, np.int32).reshape(-1, 3)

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
        if codes.ndim != 2 or codes.shape[1] != self._width:
            raise ValueError(f"Expected rows of {self._width} codes, not shape {codes.shape}.")
        rows = _BLOCK * max(1, min(_MOST_BLOCKS, _MOST_TESTS // (_BLOCK * (len(self._tested) + 1))))
        for start in range(0, max(len(codes), 1), rows):
            stop_if_abandoned()
            yield self._score(codes[start : start + rows]).T

    def _score(self, codes: NDArray[np.int16]) -> NDArray[np.int32]:
        totals, counts = (np.zeros((len(self._tie_order), len(codes)), np.int32) for _ in range(2))
        columns = np.require(codes.T, np.int16, ["C", "W"])
        rules = self._tested, self._spans, self._votes
        _add_votes(columns, *rules, self._most_votes, np.empty(_BLOCK, np.bool_), totals, counts)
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
    columns: NDArray[np.int16],
    tested: NDArray[np.int32],
    spans: NDArray[np.int16],
    votes: NDArray[np.int32],
    most_votes: int,
    matches: NDArray[np.bool_],
    totals: NDArray[np.int32],
    counts: NDArray[np.int32],
) -> None:
    """Given `most_votes`, add only that many for each class and row, and count all that match."""
    for start in range(0, columns.shape[1], _BLOCK):
        size = min(_BLOCK, columns.shape[1] - start)
        first = 0
        for rule in range(len(votes)):
            for row in range(size):
                matches[row] = True
            for condition in range(first, first + votes[rule, 0]):
                codes = columns[tested[condition], start : start + size]
                low, high = spans[condition, 0], spans[condition, 1]
                excluded, excludes = spans[condition, 2], spans[condition, 3] != 0
                for row in range(size):
                    code = codes[row]
                    matches[row] &= (code >= low) & (code <= high) & ((code != excluded) | (not excludes))
            first += votes[rule, 0]
            total, weight = totals[votes[rule, 1], start : start + size], votes[rule, 2]
            if most_votes:
                count = counts[votes[rule, 1], start : start + size]
                for row in range(size):
                    count[row] += matches[row]
                    matches[row] &= count[row] <= most_votes
            for row in range(size):
                total[row] += weight * matches[row]
