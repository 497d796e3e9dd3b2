"""Columns that seem to give the label away. They are only named, because a good sensor looks the same."""

import math
import shlex
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import listing
from ..messages import notes

_MOST_ROWS = 10_000
_FEWEST_ROWS = 20
_CHANCE = 1e-4


def warn_of_leaks(frame: pd.DataFrame, labels: NDArray[Any], after_label: Collection[str]) -> None:
    if len(labels) > _MOST_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(len(labels), _MOST_ROWS, replace=False))
        frame, labels = frame.iloc[rows], labels[rows]
    classes = pd.factorize(labels)[0]
    if len(labels) < _FEWEST_ROWS or not 0 < classes.max() < min(256, len(labels) // 4):
        return
    suspects, flags = set(), set()
    for name, column in frame.items():
        counts = _cross_counts(column, classes)
        if len(counts) <= 2:
            flags.add(name)
        if _decides_label(counts, column.dtype != "category") or _flags_a_class(counts):
            suspects.add(name)
    # Outcomes are written together after the label, and one may be too rare to show itself.
    outcomes = flags.intersection(after_label)
    if len(outcomes & suspects) > 1:
        suspects |= outcomes
    if frame.shape[1] > 1 and (names := [name for name in frame if name in suspects]):
        arguments = " ".join(f"--drop{'=' if name[0] == '-' else ' '}{shlex.quote(name)}" for name in names)
        notes.warning(
            f"{listing(names)} may give the label away. "
            f"Leave out what the device will not know when it predicts: {arguments}"
        )


def _cross_counts(column: pd.Series, classes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Rows by value, in rising order, and class."""
    codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
    width = classes.max() + 1
    return np.bincount(codes * width + classes, minlength=len(values) * width).reshape(-1, width)


def _decides_label(counts: NDArray[np.intp], is_ordered: bool) -> bool:
    """Whether the column alone removes 98 % of the errors of guessing the commonest class."""
    rows = counts.sum()
    errors = rows - counts.max(axis=1).sum()
    if is_ordered and len(counts) > 2 * counts.shape[1]:
        errors += max(0, np.count_nonzero(np.diff(counts.argmax(axis=1))) - counts.shape[1] + 1)
    elif len(counts) > rows / 4:
        return False
    guessing = rows - counts.sum(axis=0).max()
    return bool(guessing >= 5 and errors <= 0.02 * guessing)


def _flags_a_class(counts: NDArray[np.intp]) -> bool:
    """Whether a two-valued column's rarer value always comes with one of the rarer classes."""
    if len(counts) != 2:
        return False
    raised, totals = counts[counts.sum(axis=1).argmin()], counts.sum(axis=0)
    label = raised.argmax()
    if raised[label] < raised.sum() or label == totals.argmax():
        return False
    return bool(raised[label] * math.log(totals[label] / totals.sum()) < math.log(_CHANCE))
