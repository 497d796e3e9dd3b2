"""The softmax loss of the summed weights, and how one rule's weight changes it."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, Words, lowest_bit
from ..jit import kernel, subkernel

_ONE = np.uint64(1)


class Loss(NamedTuple):
    labels: NDArray[np.int32]
    importance: NDArray[np.float64]  # of each row
    odds: NDArray[np.float64]  # classes x rows: e to the power of the score
    totals: NDArray[np.float64]  # each row's sum of odds
    heaviest: float


@subkernel
def slope(loss: Loss, rows: Words, label: int, change: float) -> tuple[float, float]:
    """The downhill gradient and the curvature, were `change` added to the class's score on these rows."""
    odds, rise = loss.odds[label], math.exp(change) - 1.0
    gradient = curvature = 0.0
    for word in range(len(rows)):
        held = rows[word]
        while held:
            row = np.uint64(word * WORD + lowest_bit(held))
            held &= held - _ONE
            added = odds[row] * rise
            chance = (odds[row] + added) / (loss.totals[row] + added)
            gradient += loss.importance[row] * ((loss.labels[row] == label) - chance)
            curvature += loss.importance[row] * chance * (1.0 - chance)
    return gradient, curvature


@subkernel
def log_one_plus(value: float) -> float:
    """Most rows are already sure of their class, and for them a short series is enough."""
    return value * (1.0 - 0.5 * value) if abs(value) < 0.03 else math.log(1.0 + value)


@subkernel
def gain(loss: Loss, rows: Words, label: int, ridge: float, old: float, new: float) -> float:
    """How much the loss falls if a rule's weight w goes from `old` to `new`. It costs ridge * w^2 / 2."""
    odds, rise = loss.odds[label], math.exp(new - old) - 1.0
    fall = 0.5 * ridge * (old * old - new * new)
    for word in range(len(rows)):
        held = rows[word]
        while held:
            row = np.uint64(word * WORD + lowest_bit(held))
            held &= held - _ONE
            own = (new - old) * (loss.labels[row] == label)
            fall += loss.importance[row] * (own - log_one_plus(rise * odds[row] / loss.totals[row]))
    return fall


@subkernel
def shift(loss: Loss, rows: Words, label: int, change: float) -> None:
    odds, rise = loss.odds[label], math.exp(change) - 1.0
    for word in range(len(rows)):
        held = rows[word]
        while held:
            row = np.uint64(word * WORD + lowest_bit(held))
            held &= held - _ONE
            added = odds[row] * rise
            odds[row] += added
            loss.totals[row] += added


@subkernel
def newton_step(loss: Loss, rows: Words, label: int, ridge: float, applied: float, weight: float) -> float:
    """A better value than `weight`, for a rule that now adds `applied` to the scores."""
    gradient, curvature = slope(loss, rows, label, weight - applied)
    step = (gradient - ridge * weight) / (curvature + ridge)
    return min(max(weight + min(max(step, -1.5), 1.5), 0.0), loss.heaviest)


@kernel
def refit(
    loss: Loss,
    rows: Words,
    labels: NDArray[np.int64],
    ridges: NDArray[np.float64],
    weights: NDArray[np.float64],
    unit: float,
) -> None:
    """One sweep of coordinate descent. Given a `unit`, each weight becomes a multiple of it."""
    for rule in range(len(weights)):
        weight = newton_step(loss, rows[rule], labels[rule], ridges[rule], weights[rule], weights[rule])
        if unit:
            weight = unit * math.floor(weight / unit + 0.5)
        if unit or abs(weight - weights[rule]) > 0.02:
            shift(loss, rows[rule], labels[rule], weight - weights[rule])
            weights[rule] = weight
