"""What every target is given, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rulebit_trainer.model import Layout, Model

from .stopping import on_every_core
from .tools import run

NAME = "model"  # of the generated code; the harnesses call it by this name
PREDICT, SCORES, ENCODE = (f"{NAME}_{each}" for each in ("predict", "scores", "encode"))
PUSH, FEED = f"{NAME}_push", f"{NAME}_feed"
Figures = TypeVar("Figures")


@dataclass(frozen=True)
class Trial:
    model: Model
    layout: Layout
    target: str
    folder: Path  # holds the generated code; a target may write there
    batch: int  # rows of codes for one run of a chip
    rows: int  # the first `rows` of `codes` are the user's data, and only they count towards the cost
    codes: NDArray[np.int16]  # for predict and scores
    readings: NDArray[np.float32]  # for encode

    @property
    def classes(self) -> int:
        return len(self.model.classes)


class Answers(NamedTuple):
    predicted: NDArray[np.int32]
    scores: NDArray[np.int32]
    encoded: NDArray[np.int16]
    missing: NDArray[np.int32]


@dataclass(frozen=True, kw_only=True)
class Cost:
    """Sizes are in bytes, and times are for one call of predict. None: the target cannot tell.

    For a model of windows, flash and stack are those of push, and times are for a push that ends a window.
    """

    compiler: str
    flash: int | None = None
    encode_flash: int | None = None
    ram: int | None = None
    state_bytes: int | None = None  # of the C struct that holds a window
    stack: int | None = None
    mean_instructions: float | None = None
    worst_instructions: int | None = None
    mean_cycles: float | None = None
    worst_cycles: int | None = None
    heap: int | None = None
    microseconds: float | None = None
    viper_microseconds: float | None = None
    nanoseconds: float | None = None


def in_batches(
    trial: Trial, run_batch: Callable[[Trial], tuple[Answers, Figures]]
) -> tuple[Answers, list[Figures]]:
    """Call `run_batch` on parts of the trial, on every core. Join the answers; list the figures."""
    starts = range(0, len(trial.codes), trial.batch)
    batches = [
        replace(
            trial,
            rows=min(max(trial.rows - start, 0), trial.batch),
            codes=trial.codes[start : start + trial.batch],
            readings=readings,
        )
        for start, readings in zip(starts, np.array_split(trial.readings, len(starts)), strict=True)
    ]
    done = on_every_core(f"Running on {trial.target}", run_batch, batches)
    answers, figures = zip(*done, strict=True)
    return Answers._make(map(np.concatenate, zip(*answers, strict=True))), list(figures)


def blank_answers(trial: Trial) -> Answers:
    """Room for the answers, filled with values that show where code wrote nothing."""
    rows = len(trial.codes)
    return Answers(
        predicted=np.full(rows, -1, np.int32),
        scores=np.full((rows, trial.classes), -1, np.int32),
        encoded=np.full(trial.readings.shape, 0x5A5A, np.int16),
        missing=np.full(len(trial.readings), -1, np.int32),
    )


def write_questions(trial: Trial) -> list[str]:
    """Write the files that a harness program reads, and return its arguments."""
    trial.codes.tofile(trial.folder / "codes.bin")
    trial.readings.tofile(trial.folder / "readings.bin")
    sizes = trial.codes.shape[1], trial.classes, trial.rows, len(trial.codes), *trial.readings.shape
    return [str(size) for size in sizes]


def read_answers(trial: Trial) -> Answers:
    """Read the files that a harness program wrote, one for each field of Answers."""
    answers = blank_answers(trial)
    for field, array in answers._asdict().items():
        array[...] = np.fromfile(trial.folder / f"{field}.bin", array.dtype).reshape(array.shape)
    return answers


def feed_program(
    trial: Trial, command: Sequence[str | Path], rows: NDArray[np.int16], features: NDArray[np.int16] | None
) -> tuple[NDArray[np.int32], str]:
    """Run a stream harness on this computer, and fill `features`. Return the labels, and what it printed."""
    folder = Path(mkdtemp(dir=trial.folder))
    rows.tofile(folder / "rows.bin")
    printed = run(f"Pushing samples on {trial.target}", command, folder)
    if features is not None:
        features[...] = np.fromfile(folder / "features.bin", np.int16).reshape(features.shape)
    return np.fromfile(folder / "labels.bin", np.int32), printed
