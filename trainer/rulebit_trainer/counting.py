"""Counts the rows that each rule holds for."""

import numpy as np
from numpy.typing import NDArray

from .bitsets import WORD, Words, lowest_bit
from .jit import kernel
from .matching import Matcher
from .messages import progress
from .model import Model


def rule_counts(model: Model, codes: NDArray[np.int16], truth: NDArray[np.int32]) -> list[list[int]]:
    """For each rule: the rows that it holds for, and those of them whose `truth` is its class."""
    return rule_totals(model, codes, truth, np.ones(len(codes))).astype(np.int64).tolist()


def rule_totals(
    model: Model, codes: NDArray[np.int16], truth: NDArray[np.int32], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """As `rule_counts`, but each row counts by its weight."""
    labels = np.array([rule.label for rule in model.rules], np.intp)
    totals = np.zeros((len(labels), 2))
    for rows, held in Matcher(model.inputs, model.rules).batches(codes):
        progress.info("Counting each rule's rows: %d%%", 100 * rows.start // max(len(codes), 1))
        _add_weights(held, truth[rows].astype(np.int32), weights[rows], labels, totals)
    return totals


@kernel
def _add_weights(
    held: Words,
    truth: NDArray[np.int32],
    weights: NDArray[np.float64],
    labels: NDArray[np.intp],
    totals: NDArray[np.float64],
) -> None:
    for rule in range(len(labels)):
        covered = correct = 0.0
        for word in range(held.shape[1]):
            rows = held[rule, word]
            while rows:
                row = np.uint64(word * WORD + lowest_bit(rows))
                rows &= rows - np.uint64(1)
                covered += weights[row]
                correct += weights[row] * (truth[row] == labels[rule])
        totals[rule, 0] += covered
        totals[rule, 1] += correct
