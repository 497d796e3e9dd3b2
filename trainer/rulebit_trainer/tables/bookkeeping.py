"""Row numbers, ids and timestamps: columns on which a rule is worthless in the field.

Rising is never enough to condemn a column: a sensor may rise, and a file may be sorted by a reading.
"""

import re

import numpy as np
from numpy.typing import NDArray

from .cells import Column
from .spelling import NO_CATEGORY, place_of

_ENOUGH_ROWS = 20  # for values alone to be evidence
_ID_NAME = re.compile(
    r"(.* )?(id|uid|uuid|udi)|unnamed 0|index|idx|no|nr|n|"
    r"(row|line|sample|record|serial|seq|sequence|frame|packet)( (no|nr|num|number|index))?|"
)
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
    words = " ".join(re.findall(r"[^\W_]+", words))
    if not words and column.name != "#":
        words = column.name
    if not column.is_converted and (kind := _text_kind(column, words)):
        return kind
    if not column.is_numeric:
        return None
    values = column.numbers(strict=False)
    if values.dtype.kind == "f" and np.isnan(values).any():
        values = values[~np.isnan(values)]
    if not len(values):
        return "empty"
    return _number_kind(column, words, values) if len(values) > 1 else None


def _text_kind(column: Column, words: str) -> str | None:
    texts = [text for text in column.texts if text not in NO_CATEGORY]
    sample = texts[:: 1 + len(texts) // 200]
    if sample and sum(bool(_TIMESTAMP.fullmatch(text)) for text in sample) >= 0.8 * len(sample):
        return "timestamps"
    rows = len(column.codes)
    if len(texts) < 0.95 * rows:
        return None
    return "ids" if _ID_NAME.fullmatch(words) or (rows >= _ENOUGH_ROWS and not column.is_numeric) else None


def _number_kind(column: Column, words: str, values: NDArray[np.number]) -> str | None:
    is_nameless_first = place_of(column.name) == 0
    if _STAMP_NAME.fullmatch(words):
        return "timestamps"
    is_id_name, is_clock_name = _ID_NAME.fullmatch(words), _CLOCK_NAME.fullmatch(words)
    if not (is_id_name or is_clock_name or is_nameless_first or values[0] in (0, 1) or values[0] > 1e9):
        return None
    with np.errstate(invalid="ignore"):
        steps = np.diff(values.astype(float))
        is_whole = bool((values % 1 == 0).all())
    is_index = is_nameless_first and column.sheets[0].has_header
    is_long = len(values) >= _ENOUGH_ROWS
    counts = np.count_nonzero(steps != 1) < len(column.sheets) + len(steps) // 100
    if (
        is_whole
        and counts
        and (is_id_name or is_index or (is_long and (values[0] <= 1 or is_nameless_first)))
    ):
        return "row numbers"
    if is_whole and (is_index or (is_id_name and len(words) > 1)) and _nearly_unique(column, values):
        return "ids"
    rises = np.count_nonzero(steps > 0) > max(1, 10 * (np.count_nonzero(steps < 0) - len(column.sheets) + 1))
    if not rises:
        return None
    # Capital T is as likely a temperature, so it needs a clock's even steps as a nameless column does.
    if is_clock_name and column.name != "T":
        return "timestamps"
    is_epoch = any(
        values.min() / scale > 1e9 and values.max() / scale < 2.5e9 for scale in (1, 1e3, 1e6, 1e9)
    )
    if is_epoch and (place_of(column.name) is not None or re.search(r"time|created|\bat$", words)):
        return "timestamps"
    step = np.median(steps)
    is_even = step > 0 and np.mean(abs(steps - step) <= 0.2 * step) > 0.9
    return "timestamps" if is_nameless_first and is_long and is_even else None


def _nearly_unique(column: Column, values: NDArray[np.number]) -> bool:
    return len(np.unique(values)) >= 0.95 * max(map(len, column.sheets))
