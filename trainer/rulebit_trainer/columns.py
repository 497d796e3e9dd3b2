"""A table's columns as the model's inputs, and as the float readings that `encode` takes."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import InputError, listing
from .labels import UNKNOWN, find_names
from .limits import check_categories
from .model import Input
from .scales import fit_number
from .spelling import as_number, category_text


def fit_inputs(
    frame: pd.DataFrame, labels: NDArray[np.int32], n_classes: int, categorical: Collection[str] = ()
) -> tuple[tuple[Input, ...], NDArray[np.float32]]:
    """Type and scale each column. Returns the inputs and the frame's readings."""
    names = [str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        repeated = sorted({name for name in names if names.count(name) > 1})
        raise InputError(f"More than one column is called {listing(repeated)}. Give each its own name.")
    if unknown := [name for name in categorical if name not in names]:
        raise InputError(f"There is no column {listing(unknown)}. The columns are {listing(names)}.")
    readings = np.empty(frame.shape, np.float32, order="F")
    categories: dict[str, Input] = {}
    for name, values, (_, column) in zip(names, readings.T, frame.items(), strict=True):
        is_declared = name in categorical or column.dtype == "category" or column.dtype.kind == "b"
        if is_declared or not _is_number_type(column.dtype):
            indices, distinct = _factorize(column)
            if is_declared or not _mostly_numbers(indices, distinct):
                categories[name] = _fit_category(name, distinct)
                values[:] = _category_readings(categories[name], indices, distinct)
                continue
        values[:] = number_readings(name, column)
    # Scaling is the slow part, so it waits until no column can be refused.
    inputs = (
        categories.get(name) or fit_number(name, values, labels, n_classes)
        for name, values in zip(names, readings.T, strict=True)
    )
    return tuple(inputs), readings


def readings_of(inputs: Sequence[Input], frame: pd.DataFrame) -> NDArray[np.float32]:
    """Rows x inputs, from a frame that holds the inputs in order. A category is its index, a gap is NaN."""
    if all(each.kind != "category" for each in inputs) and all(map(_is_number_type, set(frame.dtypes))):
        return _as_float32(frame)
    readings = np.empty(frame.shape, np.float32, order="F")
    for position, (each, (_, column)) in enumerate(zip(inputs, frame.items(), strict=True)):
        if each.kind == "category":
            readings[:, position] = _category_readings(each, *_factorize(column))
        else:
            readings[:, position] = number_readings(each.name, column)
    return readings


def _is_number_type(dtype: Any) -> bool:
    return dtype.kind in "biuf"


def _as_float32(values: pd.DataFrame | pd.Series) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):  # too large for a float32 is infinite, and saturates
        return values.to_numpy(np.float32)


def _factorize(column: pd.Series) -> tuple[NDArray[np.intp], list[object]]:
    if column.dtype.kind in "mMc":
        raise InputError(
            f"Column {column.name!r} holds {column.dtype}. Turn it into real numbers or drop it."
        )
    try:
        indices, distinct = column.array.factorize()
    except TypeError as error:
        raise TypeError(f"Each argument must be a string or a number; in {column.name!r}: {error}") from None
    return indices, distinct.tolist()


def _mostly_numbers(indices: NDArray[np.intp], distinct: list[object]) -> bool:
    """True for numbers held as text or objects, so that a bad cell is reported and makes no categories."""
    is_number = np.array(
        [as_number(each) is not None and not isinstance(each, bool) for each in distinct], bool
    )
    return bool(is_number.any() and is_number[indices[indices >= 0]].mean() > 0.5)


def number_readings(name: str, column: pd.Series) -> NDArray[np.float32]:
    if _is_number_type(column.dtype):
        return _as_float32(column)
    indices, distinct = _factorize(column)
    for index, value in enumerate(distinct):
        if as_number(value) is None:
            row = int(np.argmax(indices == index)) + 1
            raise InputError(
                f"Column {name!r} holds numbers, but row {row} has {value!r}. "
                "Mend that cell, or train with the column as categorical."
            )
    return _as_float32(pd.Series([*distinct, np.nan], dtype=object).astype(float))[indices]


def _fit_category(name: str, distinct: list[object]) -> Input:
    categories = {category_text(value) for value in distinct}
    check_categories(name, len(categories))
    return Input(name, "category", categories=tuple(sorted(categories)))


def _category_readings(each: Input, indices: NDArray[np.intp], distinct: list[object]) -> NDArray[np.float32]:
    found = [np.nan if index == UNKNOWN else index for index in find_names(each.categories, distinct)]
    return np.array([*found, np.nan], np.float32)[indices]
