"""The rows that a board must answer as the desktop does."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_trainer.model import MAX_CODE, MIN_CODE, Model

from .probes import code_probes, cut_codes
from .streams import probe_stream

_BACKGROUNDS = 32
_PROBES = 5000  # about the most to choose from
_SAMPLES = 700  # about; each is a trip over a serial line


class Push(NamedTuple):
    """A sample and its answer: WAITING, or the class and the features, with 0 for those not in use."""

    sample: list[int]
    answer: list[int]


def check_recordings(model: Model) -> list[list[Push]]:
    """Recordings for a board to push. A model without a window has none."""
    if not model.window:
        return []
    stream = probe_stream(model.window, _SAMPLES)
    labels, features = stream.expected(model)
    pushes = [
        Push(sample, [label]) for sample, label in zip(stream.samples.tolist(), labels.tolist(), strict=True)
    ]
    for end, row in zip(stream.ends, features.tolist(), strict=True):
        pushes[end].answer.extend(row)
    return [pushes[each] for each in stream.recordings]


def check_vectors(model: Model, most: int) -> NDArray[np.int16]:
    """Up to `most` distinct rows of codes, spread evenly over the rules' edges and the ends of int16."""
    probes = code_probes(model, _rows_beside_cuts(model), _PROBES)
    return probes[np.linspace(0, len(probes) - 1, min(most, len(probes))).astype(int)]


def _rows_beside_cuts(model: Model) -> NDArray[np.int16]:
    """They stand in for data: cuts lie where the readings do, so these rows make many rules fire."""
    random = np.random.default_rng(0)
    rows = np.stack([random.choice(codes or [0], _BACKGROUNDS) for codes in cut_codes(model)], axis=1)
    return np.clip(rows + random.integers(-1, 2, rows.shape), MIN_CODE, MAX_CODE).astype(np.int16)
