"""Run a model's generated code on a target, compare it with the desktop, and say what it costs."""

from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_codegen import Language, generate
from rulebit_codegen.room import check_chip_has_room
from rulebit_codegen.windowing import channel_model, window_bytes
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError, listing
from rulebit_trainer.messages import notes, progress
from rulebit_trainer.model import Layout, Model, Window

from .comparing import Places, compare_answers, compare_stream, desktop_answers
from .effort import Effort, draw
from .probes import code_probes, reading_probes
from .streams import Stream, probe_stream
from .tools import INSTALL_EXTRA, write_scratch
from .trial import NAME, Cost, Trial


class _Runner(NamedTuple):
    language: Language
    module: str  # has `run_trial` and `run_stream`
    steps: int  # what it gets through in about ten seconds of one core


_RUNNERS = {
    "cortex-m0plus": _Runner("c", "on_core", 150_000_000),
    "cortex-m4": _Runner("c", "on_core", 150_000_000),
    "rv32imc": _Runner("c", "on_core", 150_000_000),
    "atmega328p": _Runner("c", "on_avr", 20_000_000),
    "micropython": _Runner("micropython", "on_micropython", 30_000_000),
    "host": _Runner("c", "on_host", 1_000_000_000),
}
TARGETS = tuple(_RUNNERS)


@dataclass(frozen=True, kw_only=True)
class Emulation(Cost):
    """The cost on a target, and how its answers compare with the desktop's."""

    target: str
    layout: str
    rows: int  # those that were run
    probes: int
    disagreements: int
    first_disagreement: str | None
    chosen: Places = field(repr=False, compare=False)  # the index of each of those rows
    predicted: NDArray[np.int32] = field(repr=False, compare=False)  # the device's class index for each


class _Data(NamedTuple):
    """The part of the user's data that is run. For a model of windows, a row of codes is a window."""

    available: int  # rows of codes in all of it
    codes: NDArray[np.int16]
    code_places: Places
    readings: NDArray[np.float32]
    reading_places: Places
    streams: tuple[Stream, Stream] | None = None  # the samples to check, and those to time


def emulate(
    model: Model,
    readings: NDArray[np.float32],
    target: str,
    layout: Layout | None = None,
    recordings: NDArray[Any] | None = None,
    exhaustive: bool = False,
) -> Emulation:
    """Run `readings` (rows x inputs) and probes through the generated code on `target`.

    If they would take long, a random part of each is run, unless `exhaustive`.
    For a model of windows, `readings` is samples x channels, `recordings` names each sample's recording
    (by default all are of one), and the result's rows are the windows.
    """
    if target not in _RUNNERS:
        raise InputError(f"There is no emulator for {target!r}. Choose from {listing(TARGETS)}.")
    readings = np.asarray(readings, np.float32)
    if readings.shape[1:] != (len(model.columns),) or not len(readings):
        raise InputError(f"Emulating needs at least one row of {len(model.columns)} readings.")
    language, module, steps = _RUNNERS[target]
    runner, layout = _load_runner(module, target), layout or model.layout
    if (target, layout) == ("atmega328p", "lists") and model.target != target:
        steps //= 10  # packed as bits for a 32-bit core, which an AVR shifts one at a time
    effort = Effort(model, None if exhaustive else steps)

    progress.info(f"Building for {target}")
    check_chip_has_room(model, layout, target)
    files = generate(model, format=language, name=NAME, layout=layout)
    if model.window:
        data = _some_windows(model.window, readings, recordings, effort.rows)
    else:
        data = _some_rows(model, readings, effort.rows)
    if len(data.codes) < data.available:
        unit = "windows" if model.window else "rows"
        notes.info(
            f"Emulating {len(data.codes):,} of the {data.available:,} {unit}, "
            "drawn at random. `rulebit emulate --exhaustive` runs them all."
        )
    with TemporaryDirectory(prefix="rulebit-") as folder:
        write_scratch(Path(folder), files)
        asked = _with_probes(model, data, effort)
        trial = Trial(model, layout, target, Path(folder), effort.batch, len(data.codes), *asked)
        result = _run_rows(runner, trial, data)
        return _run_pushes(runner, trial, data, result) if data.streams else result


def _load_runner(module: str, target: str) -> ModuleType:
    try:
        return import_module(f".{module}", __package__)
    except ModuleNotFoundError as error:
        raise InputError(f"Emulating {target} needs {error.name}: {INSTALL_EXTRA}.") from None


def _some_rows(model: Model, readings: NDArray[np.float32], most: int | None) -> _Data:
    places = draw(len(readings), most)
    chosen = readings[places]
    return _Data(len(readings), encode_readings(model.inputs, chosen)[0], places, chosen, places)


def _some_windows(
    window: Window, readings: NDArray[np.float32], recordings: NDArray[Any] | None, most: int | None
) -> _Data:
    recordings = np.zeros(len(readings)) if recordings is None else np.asarray(recordings)
    if recordings.shape != (len(readings),):
        raise InputError(f"Name one recording for each of the {len(readings)} samples.")
    whole = Stream.of(window, encode_readings(window.channels, readings)[0], recordings)
    if not len(whole.ends):
        raise InputError(f"Emulating needs a recording of at least {window.size} samples, one whole window.")
    stream, places = whole.stretches(most)
    numbers = np.searchsorted(whole.ends, places[stream.ends])
    return _Data(len(whole.ends), stream.features, numbers, readings[places], places, (stream, whole.timed))


def _with_probes(model: Model, data: _Data, effort: Effort) -> tuple[NDArray[np.int16], NDArray[np.float32]]:
    codes = np.concatenate([data.codes, code_probes(model, data.codes, effort.code_probes)])
    readings = np.concatenate([data.readings, reading_probes(channel_model(model), effort.reading_probes)])
    codes.flags.writeable = readings.flags.writeable = False
    return codes, readings


def _run_rows(runner: ModuleType, trial: Trial, data: _Data) -> Emulation:
    answers, cost = runner.run_trial(trial)
    desktop = desktop_answers(trial.model, trial.codes, trial.readings)
    asked = (trial.codes, data.code_places), (trial.readings, data.reading_places)
    differences = compare_answers(answers, desktop, trial.target, *asked)
    return Emulation(
        target=trial.target,
        layout=trial.layout,
        rows=trial.rows,
        probes=len(trial.codes) - len(data.codes) + len(trial.readings) - len(data.readings),
        disagreements=differences.wrong,
        first_disagreement=differences.first,
        chosen=data.code_places,
        predicted=answers.predicted[: trial.rows],
        **asdict(cost),
    )


def _run_pushes(runner: ModuleType, trial: Trial, data: _Data, result: Emulation) -> Emulation:
    """Feed the data and probes a sample at a time. The costs and the classes become those of push."""
    assert data.streams
    checked, timed = data.streams
    probes = probe_stream(checked.window)
    stream = checked + probes
    fed, result = runner.run_stream(
        trial, stream, timed, replace(result, state_bytes=window_bytes(trial.model))
    )
    differences = compare_stream(trial.model, stream, fed, data.reading_places, trial.target)
    return replace(
        result,
        probes=result.probes + len(probes.ends),
        disagreements=result.disagreements + differences.wrong,
        first_disagreement=result.first_disagreement or differences.first,
        predicted=fed.labels[checked.ends],
    )
