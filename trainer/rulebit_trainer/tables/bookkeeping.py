"""Row numbers, ids and timestamps: columns on which a rule is worthless in the field.

Rising is never enough to condemn a column: a sensor may rise, and a file may be sorted by a reading.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..spelling import NO_CATEGORY, NO_NUMBER, place_of
from .cells import Column

_ENOUGH_ROWS = 20  # for values alone to be evidence
_COUNTED = "(row|line|sample|record|serial|seq|sequence|frame|packet)"
_ID_NAME = re.compile(rf"(.* )?(id|uid|uuid)|unnamed 0|index|idx|serial|{_COUNTED} (no|nr|num|number|index)")
_COUNTER_NAME = re.compile(rf"{_COUNTED}|no|nr|n|i|#")
_CLOCK_OR_READING = ("t", "ms", "tick", "ticks")  # also a temperature, a speed, an encoder
_UNIT = r"( (in )?(s|sec|secs|seconds|ms|us|µs|ns|min|h|utc|local))?"
_CLOCK_NAME = re.compile(rf"(t|ts|time|elapsed|elapsed time|uptime|millis|micros|ms|seconds|ticks?){_UNIT}")
_STAMP_NAME = re.compile(rf"((.* )?(time ?stamp|date ?time|date)|epoch( time)?|unix( ?time)?){_UNIT}")
_DAY = (
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d?[- ][a-z]{3,9}[- ]\d{2,4})"
)
_TIME = r"\d\d?:\d\d(:\d\d)?([.,]\d+)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?"
_TIMESTAMP = re.compile(rf"{_DAY}|(.*\d,?[ t])?{_TIME}", re.IGNORECASE)


def bookkeeping_kind(column: Column) -> str | None:
    """What the column is, in words, if it is no reading."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", column.name).lower()
    words = " ".join(re.findall(r"[^\W_]+", words)) or column.name
    if not any(map(len, column.parts)):
        return None
    if not column.is_converted and (kind := _text_kind(column, words)):
        return kind
    if not column.is_numeric:
        return None
    values = column.values
    if values.dtype.kind == "f" and np.isnan(values).any():
        values = values[~np.isnan(values)]
    if not len(values) and (column.is_converted or NO_NUMBER.issuperset(column.texts)):
        return "empty"
    return _number_kind(column, words, values) if len(values) > 1 else None


def _text_kind(column: Column, words: str) -> str | None:
    sample = column.sample() - NO_CATEGORY or set(column.texts) - NO_CATEGORY
    if sample and sum(bool(_TIMESTAMP.fullmatch(text)) for text in sample) >= 0.8 * len(sample):
        return "timestamps"
    rows = len(column.codes)
    if sum(text not in NO_CATEGORY for text in column.texts) < 0.95 * rows or column.is_numeric:
        return None
    return "ids" if _ID_NAME.fullmatch(words) or rows >= _ENOUGH_ROWS else None


def _number_kind(column: Column, words: str, values: NDArray[Any]) -> str | None:
    if _STAMP_NAME.fullmatch(words):
        return "timestamps"
    is_named = any(pattern.fullmatch(words) for pattern in (_ID_NAME, _COUNTER_NAME, _CLOCK_NAME))
    if not (is_named or place_of(column.name) == 0 or values[0] in (0, 1) or values[0] > 1e9):
        return None
    values = values[np.isfinite(values)].astype(float)
    if len(values) < 2:
        return None
    if (values == np.floor(values)).all():
        if _counts_rows(column, words, values):
            return "row numbers"
        is_id = _ID_NAME.fullmatch(words) or _is_index(column)
        if is_id and len(np.unique(values)) >= 0.95 * len(values) / len(column.sheets):
            return "ids"
    return "timestamps" if _tells_time(column, words, values) else None


def _is_index(column: Column) -> bool:
    """The first column, where the header names only the others."""
    return place_of(column.name) == 0 and column.sheets[0].has_header


def _counts_rows(column: Column, words: str, values: NDArray[Any]) -> bool:
    jumps = int(np.count_nonzero(np.diff(values) != 1)) - (len(column.sheets) - 1)
    if _ID_NAME.fullmatch(words) or _COUNTER_NAME.fullmatch(words) or _is_index(column):
        return bool(jumps <= len(values) // 10)  # it may start again with each recording
    is_plausible = values[0] in (0, 1) or place_of(column.name) == 0
    return bool(jumps <= 0 and len(values) >= _ENOUGH_ROWS and is_plausible)


def _tells_time(column: Column, words: str, values: NDArray[Any]) -> bool:
    steps = np.diff(values)
    restarts = int(np.count_nonzero(steps < 0)) - (len(column.sheets) - 1)
    if np.count_nonzero(steps > 0) <= max(1, 10 * restarts):
        return False
    if _CLOCK_NAME.fullmatch(words) and words not in _CLOCK_OR_READING:
        return True
    low, high = float(values.min()), float(values.max())
    is_epoch = any(1e9 * scale < low and high < 2.5e9 * scale for scale in (1, 1e3, 1e6, 1e9))
    if is_epoch and (place_of(column.name) is not None or re.search(r"time|created|\bat$", words)):
        return True
    step = np.median(steps)
    is_even = len(values) >= _ENOUGH_ROWS and step > 0 and np.mean(abs(steps - step) <= 0.2 * step) > 0.9
    return bool(is_even) and (words in _CLOCK_OR_READING or place_of(column.name) == 0)
