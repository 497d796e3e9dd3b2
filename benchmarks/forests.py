"""The inputs that the other tools' trees get, and the forest of emlearn's README."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from datasets import Split, one_hot

_INT16 = np.iinfo(np.int16)
_BULK = (0.1, 99.9)  # percentiles, so that a spike costs a column no resolution
_BULK_CODES = 2**14


class Arrays(NamedTuple):
    train: NDArray[Any]
    train_labels: NDArray[np.intp]
    test: NDArray[Any]
    test_labels: NDArray[np.intp]  # -1 for a class that training never saw


def as_floats(split: Split) -> Arrays:
    """One column a category, the training median in gaps, and classes as indices."""
    split = one_hot(split)
    train, test = (
        part.fillna(split.train.median()).fillna(0).to_numpy(np.float64) for part in (split.train, split.test)
    )
    labels, classes = split.train_labels.factorize(sort=True)
    return Arrays(train, labels, test, classes.get_indexer(split.test_labels))


def as_int16(floats: Arrays) -> Arrays:
    """Integers stay as they are, which keeps their cuts cheap. Other columns are spread over int16."""
    train = floats.train
    whole = ((train == train.round()) & (np.abs(train) < _INT16.max)).all(axis=0)
    low, high = np.percentile(train, _BULK, axis=0)
    spread = np.where(high > low, high - low, np.ptp(train, axis=0))
    offset = np.where(whole, 0, low)
    scale = np.where(whole | (spread == 0), 1, _BULK_CODES / np.where(spread == 0, 1, spread))

    def codes(rows: NDArray[np.float64]) -> NDArray[np.int16]:
        return ((rows - offset) * scale).round().clip(_INT16.min, _INT16.max).astype(np.int16, order="C")

    return floats._replace(train=codes(train), test=codes(floats.test))


def readme_forest() -> RandomForestClassifier:
    return RandomForestClassifier(n_estimators=10, max_depth=10, random_state=0)
