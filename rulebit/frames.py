"""What Python callers pass as X and y, as frames and arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from rulebit_trainer.errors import InputError, listing
from rulebit_trainer.limits import check_size
from rulebit_trainer.model import Input
from rulebit_trainer.rows import Data


def as_data(columns: Sequence[Input] | None, X: Any, y: Any, groups: Any = None, weights: Any = None) -> Data:
    """With `columns`, the frame holds just those, in order."""
    frame = as_frame(X) if columns is None else input_columns(columns, X)
    data = Data(
        frame,
        labels=None if y is None else as_labels(y),
        groups=None if groups is None else np.asarray(groups),
        weights=None if weights is None else np.asarray(weights, np.float64),
    )
    for name, values in (("y", data.labels), ("groups", data.groups), ("sample_weight", data.weights)):
        if values is not None and values.shape != (len(frame),):
            raise InputError(f"X has {len(frame):,} rows, but {name} has the shape {values.shape}.")
    return data


def name_of(column: Any) -> str | None:
    name = getattr(column, "name", None)
    return name if isinstance(name, str) else None


def input_columns(inputs: Sequence[Input], X: Any) -> pd.DataFrame:
    """The model's inputs in order: by name where both sides have names, else by position."""
    frame = as_frame(X)
    given, wanted = frame.columns.tolist(), [each.name for each in inputs]
    if given == wanted:
        return frame
    named = wanted != placeholder_names(len(wanted)) or set(wanted) <= set(given)
    if named and (given != placeholder_names(len(given)) or _has_names(X)):
        if absent := [name for name in wanted if name not in given]:
            raise InputError(f"X has no column {listing(absent)}. Its columns are {listing(given)}.")
        frame = frame[wanted]
    if frame.shape[1] != len(wanted):
        raise InputError(
            f"X has {frame.shape[1]} features, but RuleClassifier is expecting {len(wanted)} "
            "features as input."
        )
    return frame


def placeholder_names(count: int) -> list[str]:
    return [f"x{index}" for index in range(count)]


def _has_names(X: Any) -> bool:
    return any(isinstance(name, str) for name in getattr(X, "columns", ()))


def as_frame(X: Any) -> pd.DataFrame:
    """X with text column names; a table that has none gets x0, x1 and so on."""
    if not isinstance(X, pd.DataFrame):
        names = getattr(X, "columns", None)
        rows = np.array(X, object) if isinstance(X, list | tuple) else X  # numbers beside text stay numbers
        X = pd.DataFrame(check_array(rows, dtype=None, ensure_all_finite=False), columns=names, copy=False)
    if X.empty:
        raise InputError(f"X is empty: it has {X.shape[0]} rows and {X.shape[1]} columns.")
    check_size("X", *X.shape)
    names = X.columns.tolist()
    if all(isinstance(name, str) for name in names):
        return X
    unnamed = names == list(range(len(names)))
    return X.set_axis(placeholder_names(len(names)) if unnamed else list(map(str, names)), axis=1)


def as_labels(y: Any) -> NDArray[Any]:
    labels = y.to_numpy() if isinstance(y, pd.Series) else np.asarray(y)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind in "fc":
        check_classification_targets(labels)
    return labels
