"""Run a model's generated code on a target, compare it with the desktop, and say what it costs."""

from dataclasses import asdict, dataclass, field, replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebit_codegen import Language, generate
from rulebit_codegen.windowing import channel_model, window_bytes
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError, listing
from rulebit_trainer.files import write_files
from rulebit_trainer.messages import progress
from rulebit_trainer.model import Layout, Model, Window
from rulebit_trainer.scoring import Scorer

from .probes import code_probes, reading_probes
from .streams import Stream, compare_stream, probe_stream
from .tools import INSTALL_EXTRA
from .trial import NAME, Answers, Cost, Trial

# For each target, the format that it runs and the module whose `run_trial` and `run_stream` run it.
_RUNNERS: dict[str, tuple[Language, str]] = {
    "cortex-m0plus": ("c", "on_core"),
    "cortex-m4": ("c", "on_core"),
    "rv32imc": ("c", "on_core"),
    "atmega328p": ("c", "on_avr"),
    "micropython": ("micropython", "on_micropython"),
    "host": ("c", "on_host"),
}
TARGETS = tuple(_RUNNERS)


@dataclass(frozen=True, kw_only=True)
class Emulation(Cost):
    """The cost on a target, and how its answers compare with the desktop's."""

    target: str
    layout: str
    rows: int
    probes: int
    disagreements: int
    first_disagreement: str | None
    predicted: NDArray[np.int32] = field(repr=False, compare=False)  # the device's class index for each row


def emulate(
    model: Model,
    readings: NDArray[np.float32],
    target: str,
    layout: Layout | None = None,
    recordings: NDArray[Any] | None = None,
) -> Emulation:
    """Run `readings` (rows x inputs) and probes through the generated code on `target`.

    For a model of windows, `readings` is samples x channels, `recordings` names each sample's recording
    (by default all are of one), and the result's rows are the windows.
    """
    if target not in _RUNNERS:
        raise InputError(f"There is no emulator for {target!r}. Choose from {listing(TARGETS)}.")
    readings, sensed = np.asarray(readings, np.float32), channel_model(model)
    if readings.shape[1:] != (len(sensed.inputs),) or not len(readings):
        raise InputError(f"Emulating needs at least one row of {len(sensed.inputs)} readings.")
    code_format, module = _RUNNERS[target]
    runner = _load_runner(module, target)
    layout = layout or model.layout

    progress.info(f"Building for {target}")
    codes, _ = encode_readings(sensed.inputs, readings)
    data = _stream(model.window, codes, recordings) if model.window else None
    codes = data.features if data else codes
    all_codes = np.concatenate([codes, code_probes(model, codes)])
    all_readings = np.concatenate([readings, reading_probes(sensed)])
    all_codes.flags.writeable = all_readings.flags.writeable = False
    with TemporaryDirectory(prefix="rulebit-") as folder:
        trial = Trial(target, Path(folder), len(model.classes), len(codes), all_codes, all_readings)
        files = generate(model, format=code_format, name=NAME, layout=layout)
        write_files({trial.folder / filename: text for filename, text in files.items()})
        answers, cost = runner.run_trial(trial)
        disagreements, first = _compare(model, trial, answers, len(readings))
        result = Emulation(
            target=target,
            layout=layout,
            rows=trial.rows,
            probes=len(all_codes) - len(codes) + len(all_readings) - len(readings),
            disagreements=disagreements,
            first_disagreement=first,
            predicted=answers.predicted[: trial.rows],
            **asdict(cost),
        )
        return _with_pushes(model, runner, trial, data, result) if data else result


def _stream(window: Window, samples: NDArray[np.int16], recordings: NDArray[Any] | None) -> Stream:
    recordings = np.zeros(len(samples)) if recordings is None else np.asarray(recordings)
    if recordings.shape != (len(samples),):
        raise InputError(f"Name one recording for each of the {len(samples)} samples.")
    stream = Stream.of(window, samples, recordings)
    if not len(stream.ends):
        raise InputError(f"Emulating needs a recording of at least {window.size} samples, one whole window.")
    return stream


def _with_pushes(
    model: Model, runner: ModuleType, trial: Trial, data: Stream, result: Emulation
) -> Emulation:
    """Feed the data and probes a sample at a time. The costs and the classes become those of push."""
    probes = probe_stream(data.window)
    stream = data + probes
    fed, result = runner.run_stream(
        trial, stream, data.timed, replace(result, state_bytes=window_bytes(model))
    )
    disagreements, first = compare_stream(model, stream, fed, len(data.samples), trial.target)
    return replace(
        result,
        probes=result.probes + len(probes.ends),
        disagreements=result.disagreements + disagreements,
        first_disagreement=result.first_disagreement or first,
        predicted=fed.labels[data.ends],
    )


def _load_runner(module: str, target: str) -> ModuleType:
    try:
        return import_module(f".{module}", __package__)
    except ModuleNotFoundError as error:
        raise InputError(f"Emulating {target} needs {error.name}: {INSTALL_EXTRA}.") from None


def _compare(model: Model, trial: Trial, device: Answers, data_readings: int) -> tuple[int, str | None]:
    """How many rows and probes the device answers differently, and the first of them in words."""
    encoded, missing = encode_readings(channel_model(model).inputs, trial.readings)
    scorer = Scorer(model)
    scores = scorer.scores(trial.codes)
    checks = (
        ("predict", trial.codes, device.predicted, scorer.best(scores)),
        ("scores", trial.codes, device.scores, scores),
        ("encode", trial.readings, device.encoded, encoded),
        ("encode's count of missing readings", trial.readings, device.missing, missing),
    )
    wrong: set[tuple[int, bool]] = set()
    first = None
    for call, given, got, expected in checks:
        places = np.flatnonzero((got != expected).reshape(len(given), -1).any(axis=1)).tolist()
        rows = trial.rows if given is trial.codes else data_readings
        # A row of data counts once. The probes of codes and those of readings are different probes.
        wrong.update((place, place >= rows and given is trial.codes) for place in places)
        if places and first is None:
            place = places[0]
            where = f"row {place + 1}" if place < rows else "a probe"
            first = (
                f"{call} gives {got[place].tolist()} on {trial.target} and {expected[place].tolist()} "
                f"on the desktop for {where}, {given[place].tolist()}"
            )
    return len(wrong), first
