"""The public data sets that the benchmarks run on, read from a folder that the caller names.

The folder holds `paper/NAME.csv` with `paper/expected.csv`, and `sensors/NAME/train.csv` with `test.csv`.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

FOLDS = 10


class Split(NamedTuple):
    train: pd.DataFrame
    train_labels: pd.Series
    test: pd.DataFrame
    test_labels: pd.Series


def paper_expected(data: Path) -> pd.DataFrame:
    """The published figures, indexed by the name of the set."""
    return pd.read_csv(data / "paper" / "expected.csv", index_col="set")


def paper_names(data: Path) -> list[str]:
    return list(paper_expected(data).index)


def paper_folds(data: Path, name: str, folds: int = FOLDS) -> Iterator[Split]:
    """The first `folds` of the published folds. Every input is a category; an empty cell is missing."""
    table = pd.read_csv(data / "paper" / f"{name}.csv")
    labels, fold = table.pop("label"), table.pop("fold")
    table = table.astype("category")
    for number in range(1, folds + 1):
        held_out = fold == number
        yield Split(table[~held_out], labels[~held_out], table[held_out], labels[held_out])


def sensor_names(data: Path) -> list[str]:
    return sorted(path.parent.name for path in (data / "sensors").glob("*/train.csv"))


def sensor_split(data: Path, name: str) -> Split:
    train, test = (pd.read_csv(data / "sensors" / name / f"{part}.csv") for part in ("train", "test"))
    return Split(train.iloc[:, :-1], train.iloc[:, -1], test.iloc[:, :-1], test.iloc[:, -1])


def one_hot(split: Split) -> Split:
    """The same rows with a column for each category, as a forest needs them."""
    both = pd.get_dummies(pd.concat([split.train, split.test])).astype("float32")
    return split._replace(train=both.iloc[: len(split.train)], test=both.iloc[len(split.train) :])
