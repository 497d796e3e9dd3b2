"""Warnings about data that a model cannot code well. Other units or spellings give answers that look sure."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .errors import listing
from .messages import notes
from .model import MAX_CODE, Input

_FEWEST_ROWS = 10
_ROWS_FOR_SCORING, _ROWS_FOR_RETRAINING = 100, 10_000
_NOTABLE_SHARE = 0.01


def warn_of_misfits(
    columns: Sequence[Input],
    frame: pd.DataFrame,
    readings: NDArray[np.float32],
    codes: NDArray[np.int16],
    retraining: bool,
) -> None:
    """Scoring warns of a column that is useless; retraining of any loss, which a fresh model would avoid."""
    if retraining:
        _warn_of_new_categories(columns, frame, readings)
    if len(codes) < _FEWEST_ROWS:
        return
    spaced = slice(None, None, 1 + len(codes) // (_ROWS_FOR_RETRAINING if retraining else _ROWS_FOR_SCORING))
    gaps = np.isnan(readings[spaced])
    if empty := [each.name for each in compress(columns, gaps.min(axis=0)) if _was_read(each)]:
        notes.warning(f"Hardly any value of {listing(empty)} is there and known to the model.")
    saturated = ((np.abs(codes[spaced].astype(np.int32)) >= MAX_CODE) & ~gaps).sum(axis=0)
    is_beyond = saturated >= np.maximum((_NOTABLE_SHARE if retraining else 1) * len(gaps), 1)
    if beyond := [each.name for each in compress(columns, is_beyond) if each.kind == "float"]:
        notes.warning(
            f"{'Many' if retraining else 'Nearly all'} readings of {listing(beyond)} lie beyond "
            "the model's scale, and look alike. Check the units."
        )


def _was_read(each: Input) -> bool:
    return bool(each.categories) or not each.reserves_missing


def _warn_of_new_categories(
    columns: Sequence[Input], frame: pd.DataFrame, readings: NDArray[np.float32]
) -> None:
    for each, values, (_, column) in zip(columns, readings.T, frame.items(), strict=True):
        if each.kind == "category" and len(new := column[np.isnan(values)].dropna().unique()):
            notes.warning(f"The old model has no {listing(new)} in {each.name!r}, so they count as missing.")
