"""Stage a model on a MicroPython board, prove it there, and only then replace the old one."""

from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

from rulebit_trainer import scoring
from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.messages import notes, progress
from rulebit_trainer.model import Model

from ..vectors import Push, check_recordings, check_vectors
from .compiling import module_forms, viper_forms
from .link import BoardRaised, Link, LinkLost
from .ownership import HEAD_BYTES, refuse_foreign
from .result import Flashed

_VECTORS = 200
_NUMBERS_A_CALL = 128  # what a small heap can parse and answer at once


class _Vector(NamedTuple):
    x: list[int]
    answer: tuple[int, list[int]]


@dataclass(frozen=True)
class _Stage:
    link: Link
    name: str
    folder: str

    def send(self, file: str, data: bytes) -> None:
        progress.info(f"Sending {file}")
        self.link.put(f"{self.folder}/{file}", data)

    def runs_viper(self) -> bool:
        """Import what is staged, in a fresh interpreter."""
        self.link.reset()
        return bool(self.link.call("load", self.name, True)[0])


def flash_over_serial(model: Model, port: str, name: str, sources: dict[str, str]) -> Flashed:
    vectors = _vectors(model)
    with closing(Link(port)) as link:
        progress.info(f"Connecting to {port}")
        link.reset()
        firmware, mpy = _identify(link, port)
        refuse_foreign(link.call("heads", name, HEAD_BYTES), name)
        try:
            stage = _Stage(link, name, link.call("new_stage"))
            files = _stage_model(stage, sources, mpy)
            microseconds = _check(link, vectors)
            if model.window:
                microseconds = _check_pushes(link, check_recordings(model))
        except DeviceError as error:
            if not isinstance(error, LinkLost):
                with suppress(DeviceError):
                    link.call("drop_stage")
            raise DeviceError(f"{error} The old model is untouched.") from None
        module, viper_file = [*files, ""][:2]
        try:
            link.call("install", name, module, viper_file)
            link.reset()
            viper, free_heap = link.call("load", name, False)
            _check(link, vectors[::10])  # the same bytes, so a sample shows that import finds them
        except DeviceError as error:
            raise DeviceError(f"{error} The board holds either the old model or the new one.") from None
    form = "viper" if viper else "bytecode" if module.endswith(".mpy") else "source"
    return Flashed(port, firmware, form, files, len(vectors), microseconds, free_heap)  # type: ignore[arg-type]


def _vectors(model: Model) -> list[_Vector]:
    rows = check_vectors(model, _VECTORS)
    answers = zip(scoring.predict(model, rows).tolist(), scoring.scores(model, rows).tolist(), strict=True)
    return list(map(_Vector, rows.tolist(), answers))


def _identify(link: Link, port: str) -> tuple[str, int]:
    """The firmware in words, and its sys.implementation._mpy."""
    implementation, version, machine, mpy = link.call("describe")
    if implementation == "circuitpython":
        raise InputError(f"{port} runs CircuitPython. Give the folder of its CIRCUITPY drive as --port.")
    return f"MicroPython {'.'.join(map(str, version))} on {machine}", mpy


def _stage_model(stage: _Stage, sources: dict[str, str], mpy: int) -> dict[str, int]:
    """Leave the best form that loads imported, and return its files' sizes, the module's first."""
    module, viper = f"{stage.name}.py", f"{stage.name}_viper.py"
    files = _stage_module(stage, module_forms(module, sources[module], mpy))
    if viper in sources:
        files |= _stage_viper(stage, viper_forms(viper, sources[viper], mpy))
    return files


def _stage_module(stage: _Stage, forms: Iterable[tuple[str, bytes]]) -> dict[str, int]:
    for file, data in forms:
        stage.send(file, data)
        try:
            stage.runs_viper()
            break
        except BoardRaised as error:
            if error.cause.startswith("MemoryError"):
                raise DeviceError(
                    "The board has too little memory to import the model. Train with a smaller --flash."
                ) from None
            if not (file.endswith(".mpy") and ".mpy" in error.cause):
                raise
            notes.info(f"The board refuses this .mpy version ({error.cause}), so it gets source.")
            stage.link.call("unstage", file)
    return {file: len(data)}


def _stage_viper(stage: _Stage, forms: Iterable[tuple[str, bytes]]) -> dict[str, int]:
    for file, data in forms:
        stage.send(file, data)
        if stage.runs_viper():
            return {file: len(data)}
        stage.link.call("unstage", file)
    notes.info("The board cannot load the viper scorer, so it runs the slower bytecode one.")
    return {}


def _check(link: Link, vectors: list[_Vector]) -> float:
    """Compare the imported model with the desktop, and return its mean microseconds a call."""
    progress.info(f"Checking {len(vectors)} vectors on the board")
    step = max(1, _NUMBERS_A_CALL // (len(vectors[0].x) + len(vectors[0].answer[1])))
    total = 0
    for start in range(0, len(vectors), step):
        batch = vectors[start : start + step]
        answers, microseconds = link.call("answer", [vector.x for vector in batch])
        total += microseconds
        for vector, answer in zip(batch, answers, strict=True):
            if answer != vector.answer:
                raise DeviceError(
                    f"The board disagrees with the desktop: for {vector.x} its class and scores are "
                    f"{answer}, not {vector.answer}."
                )
    return total / len(vectors)


def _check_pushes(link: Link, recordings: list[list[Push]]) -> float:
    """Compare after every sample, and return the mean microseconds of a push that ends a window."""
    progress.info("Pushing samples on the board")
    times = []
    for pushes in recordings:
        step = max(1, _NUMBERS_A_CALL // (len(pushes[0].sample) + 1))
        for start in range(0, len(pushes), step):
            batch = pushes[start : start + step]
            answers, microseconds = link.call("push", [each.sample for each in batch], start == 0)
            times += microseconds
            for push, answer in zip(batch, answers, strict=True):
                if answer != push.answer:
                    raise DeviceError(
                        f"The board disagrees with the desktop: after the sample {push.sample} its class "
                        f"and features are {answer}, not {push.answer}."
                    )
    return fmean(times)
