"""How a model does on labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .labels import UNKNOWN, index_among
from .messages import notes
from .model import Label, Model
from .scoring import Scorer


@dataclass(frozen=True)
class ClassResult:
    label: Label
    rows: int
    recall: float | None  # None if no row has the class
    precision: float | None  # None if it was never predicted


@dataclass(frozen=True)
class Evaluation:
    rows: int
    accuracy: float
    balanced_accuracy: float
    unmatched: float  # the share of rows that no rule matches
    classes: list[ClassResult]
    confusion: list[list[int]]  # true class x predicted class


def evaluate(model: Model, codes: NDArray[np.int16], labels: NDArray[Any]) -> Evaluation:
    """Rows with a label that the model does not know count as errors."""
    truth = index_among(model.classes, labels)
    if unknown := int((truth == UNKNOWN).sum()):
        example = labels[truth == UNKNOWN][0]
        notes.warning(
            f"{unknown:,} rows have a label that the model lacks, such as {str(example)!r}: errors all."
        )
    scorer = Scorer(model)
    scores = scorer.scores(codes)
    return summarise(model.classes, truth, scorer.best(scores), scores.max(axis=1) == 0)


def summarise(
    classes: tuple[Label, ...],
    truth: NDArray[np.int32],
    predicted: NDArray[Any],
    unmatched: NDArray[np.bool_],
) -> Evaluation:
    size, known = len(classes), truth != UNKNOWN
    confusion = np.bincount(truth[known] * size + predicted[known], minlength=size**2).reshape(size, size)
    hits, rows = confusion.diagonal().tolist(), confusion.sum(axis=1).tolist()
    answers = np.bincount(predicted, minlength=size).tolist()
    results = [
        ClassResult(label, count, hit / count if count else None, hit / answered if answered else None)
        for label, hit, count, answered in zip(classes, hits, rows, answers, strict=True)
    ]
    recalls = [result.recall for result in results if result.recall is not None]
    return Evaluation(
        rows=len(truth),
        accuracy=sum(hits) / len(truth),
        balanced_accuracy=sum(recalls) / max(len(recalls), 1),
        unmatched=float(unmatched.mean()),
        classes=results,
        confusion=confusion.tolist(),
    )
