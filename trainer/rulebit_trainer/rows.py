"""Users' data as the rows that a model scores: one for each row of a table, or for each window of samples."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .columns import readings_of
from .encoding import encode_readings
from .errors import InputError
from .features import feature_codes, window_ends
from .misfits import warn_of_misfits
from .model import Model


class Data(NamedTuple):
    """Every array has one entry for each row of the frame."""

    frame: pd.DataFrame
    labels: NDArray[Any] | None = None
    groups: NDArray[Any] | None = None  # the name of each row's recording
    files: NDArray[Any] | None = None
    weights: NDArray[np.float64] | None = None

    @property
    def recordings(self) -> NDArray[np.intp]:
        """A number for each unbroken run of samples: a new file or group begins one."""
        begins = np.zeros(len(self.frame), np.bool_)
        for names in (self.groups, self.files):
            if names is not None:
                begins[1:] |= names[1:] != names[:-1]
        return begins.cumsum()

    def ends_of_windows(self, size: int, step: int) -> NDArray[np.intp]:
        ends = window_ends(self.recordings, size, step)
        if not len(ends):
            longest = np.bincount(self.recordings).max()
            raise InputError(f"A window takes {size:,} samples, but the longest recording has {longest:,}.")
        return ends


class Rows(NamedTuple):
    readings: NDArray[np.float32]  # for each row of the data
    missed: NDArray[np.int32]  # how many of those are missing
    codes: NDArray[np.int16]
    labels: NDArray[Any] | None
    numbers: NDArray[np.intp]  # of the row in the data, or of a window's last sample, from 1


def middles(ends: NDArray[np.intp], size: int) -> NDArray[np.intp]:
    """A window takes its middle sample's label, which is that of most of it if the label changes once."""
    return ends - size // 2


def code_rows(model: Model, data: Data, retraining: bool = False) -> Rows:
    """The frame holds `model.columns`, in order."""
    readings = readings_of(model.columns, data.frame)
    codes, missed = encode_readings(model.columns, readings)
    warn_of_misfits(model.columns, data.frame, readings, codes, retraining)
    if model.window is None:
        return Rows(readings, missed, codes, data.labels, np.arange(1, len(codes) + 1))
    ends = data.ends_of_windows(model.window.size, model.window.step)
    labels = None if data.labels is None else data.labels[middles(ends, model.window.size)]
    return Rows(readings, missed, feature_codes(model.window, codes, ends), labels, ends + 1)
