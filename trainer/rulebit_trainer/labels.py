"""Classes and categories: the values that name something."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import InputError
from .model import Label

UNKNOWN = -1
MAX_CLASSES = 1000
_MANY_CLASSES = 40


def category_text(value: object) -> str:
    """One spelling for each category, so that 2, 2.0 and "2" are the same one."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def find_classes(labels: NDArray[Any]) -> tuple[tuple[Label, ...], NDArray[np.int32]]:
    """The distinct labels in order, and each row's index among them."""
    indices, distinct = pd.factorize(labels, sort=True)
    if (indices < 0).any():
        raise InputError(f"Row {int(np.argmin(indices)) + 1} has no label. Label it or remove it.")
    classes = tuple(each.item() if isinstance(each, np.generic) else each for each in distinct)
    if len(classes) < 2:
        raise InputError(
            f"Every row has the label {classes[0]!r}: one class. Training needs rows of two classes or more; "
            "check that the right column is the label."
        )
    if len(classes) > min(MAX_CLASSES, max(_MANY_CLASSES, len(labels) // 2)):
        raise InputError(
            f"The label has {len(classes):,} different values in {len(labels):,} rows, which looks like a "
            f"measurement or an id. Make the label a column of up to {MAX_CLASSES:,} classes; "
            "unless one is named, it is the last."
        )
    if {type(each) for each in classes} not in ({bool}, {int}, {float}, {str}):
        raise InputError("Unknown label type: labels must be all text, all integers or all booleans.")
    return classes, indices.astype(np.int32)


def index_among(names: Sequence[object], values: Any) -> NDArray[np.int32]:
    """Each value's index in `names`; UNKNOWN for a gap or a value that is not listed."""
    indices, distinct = pd.factorize(values)
    return np.array([*find_names(names, distinct.tolist()), UNKNOWN], np.int32)[indices]


def find_names(names: Sequence[object], values: Sequence[object]) -> list[int]:
    """A number also finds the one name that spells it: 7 finds "007", and 1 finds "True"."""
    position = {category_text(name): index for index, name in enumerate(names)}
    found = [position.get(category_text(value), UNKNOWN) for value in values]
    if UNKNOWN not in found:
        return found
    by_number: dict[object, int] = {}
    for index, number in enumerate(map(as_number, names)):
        if number is not None:
            by_number[number] = UNKNOWN if number in by_number else index
    return [
        by_number.get(v, UNKNOWN) if index == UNKNOWN else index
        for v, index in zip(values, found, strict=True)
    ]


def as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return {"true": 1.0, "false": 0.0}.get(str(value).lower())
