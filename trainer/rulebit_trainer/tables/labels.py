"""The label and group columns."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import listing
from ..labels import UNKNOWN, find_names
from ..limits import check_classes
from ..messages import notes
from ..model import Label
from ..spelling import NO_CATEGORY, is_number, whole_number
from .cells import Column

_NEVER_A_CLASS = ("", "?")


def training_labels(column: Column) -> NDArray[Any]:
    """`NA` is a gap among numbers, but among names it may be a class. `None` always is one."""
    names = [text for text in column.texts if text not in NO_CATEGORY]
    are_numbers = all(map(is_number, names))
    problems = _gaps(column, "label", NO_CATEGORY if are_numbers else _NEVER_A_CLASS)
    problems = _stray_words(column) | problems
    kept = [text for code, text in enumerate(column.texts) if code not in problems]
    check_classes(len(kept))
    if doubtful := sorted(NO_CATEGORY.intersection(kept)):
        notes.warning(f"Took the label {listing(doubtful)} as a class. If it marks a gap, empty those cells.")
    column.warn_of_lookalikes(kept, "classes")
    return _integers_or_texts(column, problems)


def model_labels(column: Column, classes: Sequence[Label]) -> NDArray[Any]:
    """The labels as a model's classes. One that is none of them stays a number or text."""
    if not classes:
        return training_labels(column)
    are_names = isinstance(classes[0], str)
    problems = _gaps(column, "label", set(_NEVER_A_CLASS if are_names else NO_CATEGORY) - set(classes))
    column.reject(problems)

    def label(text: str, index: int) -> Label:
        if index != UNKNOWN:
            return classes[index]
        return text if are_names or (whole := whole_number(text)) is None else whole

    labels = map(label, column.texts, find_names(classes, column.texts))
    values = [classes[0] if code in problems else each for code, each in enumerate(labels)]
    are_alike = not are_names and len(set(map(type, values))) == 1
    return np.array(values, None if are_alike else object)[column.codes]


def group_ids(column: Column) -> NDArray[Any]:
    return _integers_or_texts(column, _gaps(column, "group", _NEVER_A_CLASS))


def _gaps(column: Column, what: str, marks: Collection[str]) -> dict[int, str]:
    problem = f"column {column.name!r} has no {what}"
    gaps = [code for code, text in enumerate(column.texts) if text in marks]
    if gaps and np.isin(column.codes, gaps).mean() > 0.5:  # such as a last column of remarks
        problem += f", as in most rows (if another column holds the {what}s, name it with --{what})"
    return dict.fromkeys(gaps, problem)


def _stray_words(column: Column) -> dict[int, str]:
    """One-off words among integer labels: damage, which would otherwise turn every label into text."""
    counts = np.bincount(column.codes)
    strays = [
        code for code, text in enumerate(column.texts) if not is_number(text) and text not in NO_CATEGORY
    ]
    if len(column.codes) < 20 or len(strays) > 1 + len(column.codes) // 100 or (counts[strays] > 1).any():
        return {}
    if not strays or not any(map(is_number, column.texts)):
        return {}
    gaps = _gaps(column, "label", NO_CATEGORY)
    where = f"column {column.name!r} holds"
    return gaps | {code: f"{where} {column.texts[code]!r} among labels that are numbers" for code in strays}


def _integers_or_texts(column: Column, problems: dict[int, str]) -> NDArray[Any]:
    column.reject(problems)
    texts = ["0" if code in problems else text for code, text in enumerate(column.texts)]
    wholes = [whole_number(text) for text in texts]
    if all(whole is not None and abs(whole) < 2**63 for whole in wholes):
        return np.array(wholes, np.int64)[column.codes]
    return np.array(texts, object)[column.codes]
