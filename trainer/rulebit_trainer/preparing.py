"""From a table to the examples that learners read."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import fit_inputs, readings_of
from .encoding import encode_readings
from .errors import InputError, listing
from .examples import Examples
from .labels import UNKNOWN, find_classes, index_among
from .messages import notes, progress
from .model import MAX_CODE, Model

_NOTABLE_SHARE = 0.01


def make_examples(frame: pd.DataFrame, labels: NDArray[Any], categorical: Collection[str] = ()) -> Examples:
    progress.info("Scaling %d columns", frame.shape[1])
    classes, indices = find_classes(labels)
    inputs, readings = fit_inputs(frame, indices, len(classes), categorical)
    return Examples(inputs, classes, encode_readings(inputs, readings)[0], indices)


def examples_like(known: Examples | Model, frame: pd.DataFrame, labels: NDArray[Any]) -> Examples:
    """Rows coded with inputs and classes that are already fixed. The frame holds those inputs in order."""
    if len(labels) != len(frame):
        raise InputError(f"There are {len(frame):,} rows but {len(labels):,} labels.")
    indices = index_among(known.classes, labels)
    if (indices == UNKNOWN).any():
        raise InputError(
            f"The label {str(labels[indices == UNKNOWN][0])!r} is not among the model's classes, "
            f"{listing(known.classes)}. Remove its rows, or train with it."
        )
    codes = encode_readings(known.inputs, readings_of(known.inputs, frame))[0]
    return Examples(known.inputs, known.classes, codes, indices)


def examples_for_retraining(old: Model, frame: pd.DataFrame, labels: NDArray[Any]) -> Examples:
    """Rows coded as `old` codes them, so that the new model fits its firmware. Says what that loses."""
    find_classes(labels)  # refuses a single class
    examples = examples_like(old, frame, labels)
    for each, codes, (_, column) in zip(old.inputs, examples.codes.T, frame.items(), strict=True):
        present = column.notna().to_numpy()
        if each.kind == "category":
            if (new := present & (codes == each.fill)).any():
                values = listing(column[new].unique())
                notes.warning(f"The old model has no {values} in {each.name!r}, so they count as missing.")
        elif each.kind == "float" and np.isin(codes[present], (each.lowest_code, MAX_CODE)).sum() > (
            _NOTABLE_SHARE * len(codes)
        ):
            notes.warning(f"Many readings of {each.name!r} lie beyond the old model's scale, and look alike.")
    return examples
