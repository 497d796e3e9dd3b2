"""A real MicroPython interpreter on this computer."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from rulebit_codegen.coding import CODING_TABLES
from rulebit_codegen.layouts import pack
from rulebit_trainer.errors import DeviceError, InputError

from .streams import Fed, Stream, feed_in_batches
from .tools import HARNESS, first_on_path, run
from .trial import NAME, Answers, Cost, Trial, feed_program, in_batches, read_answers, write_questions

_LEAST_HEAP_MB = 64
_HEAP_A_SOURCE_BYTE = 16  # room to compile it


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    """The cost is that of plain bytecode, which every board runs. The viper scorer must agree with it."""
    answers, reports = _run(trial, [f"{NAME}.py"])
    report = reports[0]
    tables = {name: size for name, size in report["tables"].items() if name.startswith("_")}
    for_encode = sum(tables.pop(f"_{name.upper()}", 0) for name in CODING_TABLES)
    return answers, Cost(
        compiler="MicroPython " + ".".join(map(str, report["version"])),
        flash=sum(tables.values()) + _branches_bytes(trial),
        encode_flash=for_encode,
        heap=report["heap"],
        microseconds=_mean_time(trial, reports),
        viper_microseconds=_viper_time(trial, answers),
    )


def run_stream(trial: Trial, stream: Stream, timed: Stream, cost: Cost) -> tuple[Fed, Cost]:
    """Features take nearly all of the time, and have no viper form."""
    command = _install(trial, "stream.py", [f"{NAME}.py"])
    fed = feed_in_batches(stream, lambda rows, features: feed_program(trial, command, rows, features)[0])
    microseconds = float(feed_program(trial, command, timed.rows, None)[1])
    return fed, replace(cost, microseconds=microseconds, viper_microseconds=None)


def _viper_time(trial: Trial, plain: Answers) -> float | None:
    """None without a viper scorer, or if the interpreter has no native emitter and falls back on bytecode."""
    if not (trial.folder / f"{NAME}_viper.py").exists():
        return None
    scoring_alone = replace(trial, readings=trial.readings[:0])
    answers, reports = _run(scoring_alone, [f"{NAME}.py", f"{NAME}_viper.py"])
    if not (
        np.array_equal(answers.predicted, plain.predicted) and np.array_equal(answers.scores, plain.scores)
    ):
        raise DeviceError("MicroPython answers differently with the viper scorer and without it.")
    return _mean_time(trial, reports) if reports[0]["viper"] else None


def _interpreter() -> str:
    if interpreter := first_on_path(["micropython"]):
        return interpreter
    raise InputError(
        "Emulating micropython needs the unix port of MicroPython: put micropython on PATH. "
        "Debian, Homebrew and conda-forge each have a package of that name."
    )


def _install(trial: Trial, harness: str, modules: list[str]) -> list[str]:
    """The command that runs a script. It imports from its own folder first, so it gets a new one."""
    board = mkdtemp(dir=trial.folder)
    source_bytes = sum(Path(shutil.copy(trial.folder / each, board)).stat().st_size for each in modules)
    heap = max(_HEAP_A_SOURCE_BYTE * source_bytes >> 20, _LEAST_HEAP_MB)
    return [_interpreter(), "-X", f"heapsize={heap}M", shutil.copy(HARNESS / harness, board)]


def _mean_time(trial: Trial, reports: list[dict[str, Any]]) -> float:
    return sum(each["microseconds"] for each in reports) / trial.rows


def _run(trial: Trial, modules: list[str]) -> tuple[Answers, list[dict[str, Any]]]:
    command = _install(trial, "check.py", modules)

    def run_batch(batch: Trial) -> tuple[Answers, dict[str, Any]]:
        batch = replace(batch, folder=Path(mkdtemp(dir=trial.folder)))
        report = json.loads(run("Running in MicroPython", [*command, *write_questions(batch)], batch.folder))
        return read_answers(batch), report

    return in_batches(trial, run_batch)


def _branches_bytes(trial: Trial) -> int:
    """The branches layout has no tables, so an estimate of its bytecode counts in their place."""
    return pack(trial.model, "branches", "micropython").flash_bytes if trial.layout == "branches" else 0
