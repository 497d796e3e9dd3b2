"""From users' data to the examples that learners read."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from .channels import fit_channel
from .columns import fit_inputs, readings_of
from .encoding import encode_readings
from .errors import InputError, listing
from .examples import Examples
from .features import fit_window
from .labels import UNKNOWN, find_classes, index_among
from .messages import notes, progress
from .model import Model
from .rows import Data, code_rows, middles
from .window import MAX_SIZE, MAX_STEP, MIN_SIZE


def prepare(
    data: Data,
    categorical: Collection[str] = (),
    window: int | None = None,
    step: int | None = None,
    like: Model | None = None,
) -> Examples:
    """Examples for a new model. Given `like`, the frame holds that model's columns, in order."""
    assert data.labels is not None
    if like is not None:
        if window or step or categorical:
            raise InputError("A model like another takes its columns and windows. Do not give them again.")
        find_classes(data.labels)  # refuses a single class
        return examples_like(like, data, retraining=True)
    if window is not None:
        return _window_examples(data, window, window if step is None else step)
    if step is not None:
        raise InputError("A step is the distance between windows. Give the window's size too.")
    return _with_groups_and_weights(make_examples(data.frame, data.labels, categorical), data, slice(None))


def make_examples(frame: pd.DataFrame, labels: NDArray[Any], categorical: Collection[str] = ()) -> Examples:
    progress.info("Scaling %d columns", frame.shape[1])
    classes, indices = find_classes(labels)
    inputs, readings = fit_inputs(frame, indices, len(classes), categorical)
    return Examples(inputs, classes, encode_readings(inputs, readings)[0], indices)


def examples_like(known: Model, data: Data, retraining: bool = False) -> Examples:
    """Rows coded with inputs and classes that are already fixed."""
    rows = code_rows(known, data, retraining)
    assert rows.labels is not None
    indices = index_among(known.classes, rows.labels)
    if (indices == UNKNOWN).any():
        raise InputError(
            f"The label {str(rows.labels[indices == UNKNOWN][0])!r} is not among the model's classes, "
            f"{listing(known.classes)}. Remove its rows, or train with it."
        )
    examples = Examples(known.inputs, known.classes, rows.codes, indices, window=known.window)
    places = middles(rows.numbers - 1, known.window.size) if known.window else slice(None)
    return _with_groups_and_weights(examples, data, places)


def _window_examples(data: Data, size: int, step: int) -> Examples:
    assert data.labels is not None
    for name, value, least, most in (("window", size, MIN_SIZE, MAX_SIZE), ("step", step, 1, MAX_STEP)):
        if not (isinstance(value, Integral) and least <= value <= most):
            raise InputError(f"The {name} must be from {least} to {most:,} samples, not {value!r}.")
    ends = data.ends_of_windows(size, step)
    classes, labels = find_classes(data.labels[middles(ends, size)])
    if lost := [each for each in pd.unique(data.labels).tolist() if each not in classes]:
        notes.warning(f"No window has the label {listing(lost)}: its stretches are shorter than a window.")
    channels = tuple(fit_channel(str(name), column) for name, column in data.frame.items())
    samples, missed = encode_readings(channels, readings_of(channels, data.frame))
    if missed.any():
        notes.warning(f"{missed.sum():,} samples are missing. Each counts as its channel's median.")
    window, inputs, codes = fit_window(channels, int(size), int(step), samples, ends)
    examples = Examples(inputs, classes, codes, labels, window=window)
    return _with_groups_and_weights(examples, data, middles(ends, size))


def _with_groups_and_weights(examples: Examples, data: Data, places: Any) -> Examples:
    """`places` gives each example's row of the data."""
    groups = None
    if data.groups is not None:
        groups = pd.factorize(data.groups[places], use_na_sentinel=False)[0]
    elif examples.window and data.files is not None:
        files = pd.factorize(data.files[places])[0]
        if replace(examples, groups=files).groups_per_class.min() > 1:
            groups = files
    return replace(examples, groups=groups, weights=None if data.weights is None else data.weights[places])
