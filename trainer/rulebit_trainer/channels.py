"""How the columns of a raw log are coded."""

import math

import numpy as np
import pandas as pd

from .columns import number_readings
from .errors import InputError
from .model import MAX_CODE, MAX_EXPONENT, MIN_CODE, Input
from .scales import finest_exponent, fits_as_it_is

_HEADROOM = 4  # the scale spans this many times the range of the training samples
_SPIKES = 0.001  # the share of samples at either end that may saturate, if they are far from the rest
_FAR = 16  # times the range of the rest


def fit_channel(name: str, column: pd.Series) -> Input:
    """A missing sample becomes the median: a window's features have no place for a gap."""
    if column.dtype == "category":
        raise InputError(
            f"{name!r} holds categories, and windows are made of numbers. Drop it, or make it the group."
        )
    readings = number_readings(name, column)
    ordered = np.sort(readings[np.isfinite(readings)]).astype(np.float64)
    if not len(ordered):
        return Input(name, "integer", fill=0)
    median = ordered[len(ordered) // 2]
    if fits_as_it_is(ordered):
        return Input(name, "integer", fill=max(int(median), MIN_CODE + 1))
    low, high = ordered[0], ordered[-1]
    inner_low, inner_high = np.quantile(ordered, [_SPIKES, 1 - _SPIKES])
    if reach := _FAR * (inner_high - inner_low):
        low, high = max(low, inner_low - reach), min(high, inner_high + reach)
    exponent = finest_exponent(max(abs(low), abs(high)))
    if high > low:
        exponent = max(min(exponent, math.floor(math.log2(2**16 / _HEADROOM / (high - low)))), -MAX_EXPONENT)
    offset = math.floor(math.ldexp((low + high) / 2, exponent))
    fill = min(max(math.floor(math.ldexp(median, exponent)) - offset, MIN_CODE + 1), MAX_CODE)
    return Input(name, "float", exponent, offset, fill)
