"""How a model does on labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import listing
from .labels import UNKNOWN, index_among
from .messages import notes
from .model import Label, Model
from .scoring import Scorer

Counts = tuple[tuple[int, int, int], ...]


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
            f"A label that the model lacks, such as {str(example)!r}, counts as an error. Rows: {unknown:,}."
        )
    predicted, unmatched = answers(model, codes)
    warn_of_silent_classes(model.classes, truth, predicted)
    return summarise(model.classes, truth, predicted, unmatched)


def answers(model: Model, codes: NDArray[np.int16]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each row's class, and whether no rule matches it."""
    scorer = Scorer(model)
    parts = [(scorer.best(scores), ~scores.any(axis=1)) for scores in scorer.batches(codes)]
    return np.concatenate([best for best, _ in parts]), np.concatenate([unmatched for _, unmatched in parts])


def warn_of_silent_classes(
    classes: tuple[Label, ...], truth: NDArray[np.int32], predicted: NDArray[Any]
) -> None:
    counts = zip(classes, class_counts(len(classes), truth, predicted), strict=True)
    if silent := [label for label, (rows, said, _) in counts if rows and not said]:
        notes.warning(f"The model never predicts {listing(silent)} here. Class weights help a rare class.")


def class_counts(size: int, truth: NDArray[np.int32], predicted: NDArray[Any]) -> Counts:
    """For each class: its rows, the times that it was the answer, and the times that was right."""
    parts = truth, predicted, truth[truth == predicted]
    rows, said, hits = (np.bincount(each[each >= 0], minlength=size)[:size].tolist() for each in parts)
    return tuple(zip(rows, said, hits, strict=True))


def class_results(classes: tuple[Label, ...], counts: Counts) -> list[ClassResult]:
    return [
        ClassResult(label, rows, hits / rows if rows else None, hits / said if said else None)
        for label, (rows, said, hits) in zip(classes, counts, strict=False)
    ]


def summarise(
    classes: tuple[Label, ...],
    truth: NDArray[np.int32],
    predicted: NDArray[Any],
    unmatched: NDArray[np.bool_],
) -> Evaluation:
    size, known = len(classes), truth != UNKNOWN
    confusion = np.bincount(truth[known] * size + predicted[known], minlength=size**2).reshape(size, size)
    results = class_results(classes, class_counts(size, truth, predicted))
    recalls = [result.recall for result in results if result.recall is not None]
    return Evaluation(
        rows=len(truth),
        accuracy=float((truth == predicted).mean()),
        balanced_accuracy=sum(recalls) / max(len(recalls), 1),
        unmatched=float(unmatched.mean()),
        classes=results,
        confusion=confusion.tolist(),
    )
