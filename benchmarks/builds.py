"""One measured build of a model, ours or emlearn's, and how the best is picked from many."""

from pathlib import Path
from typing import Final, NamedTuple

import pandas as pd

TARGET: Final = "cortex-m0plus"
OUTPUT = Path("out/versus_emlearn")
BUDGETS = (512, 1024, 2048, 4096)
EMLEARN_BUDGETS = (*BUDGETS, 8192, 16384)
README_FOREST = "readme forest"
TOLERANCE = 0.5  # points of accuracy below the readme forest's that still count as its equal


class Build(NamedTuple):
    set: str
    model: str
    method: str  # emlearn's method, or our layout
    flash: int
    instructions: float
    accuracy: float  # percent of the test rows
    # Ours alone:
    budget: int | None = None
    rules: int | None = None
    held_out: float | None = None
    disagreements: int = 0


def fastest_model_path(folder: Path, name: str) -> Path:
    return folder / "fastest" / f"{name}.json"


def size_name(size: int) -> str:
    return f"{size / 1024:g}k" if size >= 1024 else str(size)


def readme_forests(emlearn: pd.DataFrame) -> pd.DataFrame:
    """The readme forest's faster build for each set."""
    return emlearn[(emlearn.model == README_FOREST) & (emlearn.method == "inline")].set_index("set")


def best_within(builds: pd.DataFrame, flash: int) -> pd.Series:
    """For each set, the best accuracy of a build that fits; NaN where none does."""
    return builds.accuracy.where(builds.flash <= flash).groupby(builds["set"]).max()


def good_enough(goal: float) -> float:
    """The least accuracy within TOLERANCE of `goal`. Rounding must not decide at exactly that distance."""
    return goal - TOLERANCE - 1e-9


def fastest(builds: pd.DataFrame, goal: float) -> pd.Series:
    """The fastest build that comes within TOLERANCE of `goal`, or failing that, the most accurate."""
    floor = min(good_enough(goal), builds.accuracy.max())
    return builds[builds.accuracy >= floor].sort_values(["instructions", "flash"]).iloc[0]
