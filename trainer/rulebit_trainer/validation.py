"""Judges models on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .calibration import softmax
from .folds import Fold
from .model import Model
from .scoring import Scorer

_SHARPNESS = 1.5
_STANDARD_ERRORS_FROM_CHANCE = 3


class Answers(NamedTuple):
    """One model's answers on its fold's held-out rows."""

    model: Model
    predicted: NDArray[np.intp]
    doubts: NDArray[np.float64]  # each row's error, softened near the boundary so that the mean is less noisy


def answer(model: Model, fold: Fold) -> Answers:
    scorer = Scorer(model)
    scores = scorer.scores(fold.held.codes)
    predicted, rows = scorer.best(scores), np.arange(len(scores))
    chances = softmax(_SHARPNESS * model.calibration.scale * scores.astype(np.float64))[
        rows, fold.held.labels
    ]
    return Answers(model, predicted, (1 - chances) * fold.held.row_weights)


@dataclass(frozen=True)
class Verdict:
    """The answers of one way to train, over all folds."""

    folds: Sequence[Fold]
    answers: Sequence[Answers]

    @property
    def models(self) -> list[Model]:
        return [each.model for each in self.answers]

    @property
    def labels(self) -> NDArray[np.int32]:
        return np.concatenate([fold.held.labels for fold in self.folds])

    @property
    def weights(self) -> NDArray[np.float64]:
        return np.concatenate([fold.held.row_weights for fold in self.folds])

    @property
    def predicted(self) -> NDArray[np.intp]:
        return np.concatenate([each.predicted for each in self.answers])

    @property
    def doubts(self) -> NDArray[np.float64]:
        return np.concatenate([each.doubts for each in self.answers])

    @property
    def accuracy(self) -> float:
        """Each row counts by its weight."""
        return float(self.weights[self.predicted == self.labels].sum() / max(self.weights.sum(), 1e-300))

    def is_as_good_as(self, best: "Verdict", standard_errors: float) -> bool:
        runs = np.unique(np.concatenate([fold.runs for fold in self.folds]), return_inverse=True)[1]
        excess = self.doubts - best.doubts
        by_run = np.bincount(runs, excess - excess.mean())
        half_a_row = 0.5
        return bool(excess.sum() <= standard_errors * np.sqrt((by_run**2).sum()) + half_a_row)

    def beats_guessing(self, commonest: int) -> bool:
        """More accurate than the most common class, and tied to the labels beyond what luck explains."""
        labels, predicted = self.labels, self.predicted
        size = len(self.folds[0].held.classes)
        true, said = (np.bincount(each, minlength=size) / len(labels) for each in (labels, predicted))
        by_luck = true @ said
        variance = (by_luck + by_luck**2 - (true * said) @ (true + said)) / len(
            labels
        )  # as for Cohen's kappa
        needed = _STANDARD_ERRORS_FROM_CHANCE * np.sqrt(max(float(variance), 0))
        is_better = self.weights[predicted == labels].sum() > self.weights[labels == commonest].sum()
        return bool(is_better and (predicted == labels).mean() - by_luck > needed)
