"""Classes and categories: the values that name something."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import InputError
from .limits import check_classes
from .model import Label
from .spelling import as_number, category_text, meaning

UNKNOWN = -1
_MANY_CLASSES = 40


def find_classes(labels: NDArray[Any]) -> tuple[tuple[Label, ...], NDArray[np.int32]]:
    """The distinct labels in order, and each row's index among them."""
    indices, distinct = pd.factorize(labels, sort=True)
    check_classes(len(distinct))
    if (indices < 0).any():
        raise InputError(f"Row {int(np.argmin(indices)) + 1} has no label. Label it or remove it.")
    classes = tuple(each.item() if isinstance(each, np.generic) else each for each in distinct)
    if len(classes) < 2:
        raise InputError(
            f"Every row has the label {classes[0]!r}: one class. Training needs rows of two classes or more; "
            "check that the right column is the label."
        )
    if len(classes) > max(_MANY_CLASSES, len(labels) // 2):
        raise InputError(
            f"The label has {len(classes):,} different values in {len(labels):,} rows, which looks like a "
            "measurement or an id. Make the label a column of classes; unless one is named, it is the last."
        )
    if {type(each) for each in classes} not in ({bool}, {int}, {float}, {str}):
        raise InputError("Unknown label type: labels must be all text, all integers or all booleans.")
    return classes, indices.astype(np.int32)


def index_among(names: Sequence[object], values: Any) -> NDArray[np.int32]:
    """Each value's index in `names`; UNKNOWN for a gap or a value that is not listed."""
    indices, distinct = pd.factorize(values)
    return np.array([*find_names(names, distinct.tolist()), UNKNOWN], np.int32)[indices]


def find_names(names: Sequence[object], values: Sequence[object]) -> list[int]:
    """Each value's index in `names`: of the name that it spells, or else of the only one that means the same.

    A number has lost its spelling, so 7 also finds "007", which the text "7" does not.
    """
    texts = [category_text(name) for name in names]
    position = {text: index for index, text in enumerate(texts)}
    found = [position.get(category_text(value), UNKNOWN) for value in values]
    if UNKNOWN not in found:
        return found
    meanings = [meaning(text) for text in texts]
    by_meaning = _only_places(meanings)
    by_number = _only_places(as_number(each) if isinstance(each, str) else each for each in meanings)

    def loosely(value: object) -> int:
        return (
            by_meaning.get(meaning(value), UNKNOWN)
            if isinstance(value, str)
            else by_number.get(value, UNKNOWN)
        )

    return [loosely(value) if index == UNKNOWN else index for value, index in zip(values, found, strict=True)]


def _only_places(keys: Iterable[object]) -> dict[object, int]:
    places: dict[object, int] = {}
    for index, key in enumerate(keys):
        if key is not None:
            places[key] = UNKNOWN if key in places else index
    return places
