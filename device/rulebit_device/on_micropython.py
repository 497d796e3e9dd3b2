"""A real MicroPython interpreter on this computer."""

import ast
import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from rulebit_codegen.branches import TEST_BYTECODE, VOTE_BYTECODE
from rulebit_codegen.coding import CODING_TABLES
from rulebit_trainer.errors import DeviceError, InputError

from .streams import Fed, Stream, feed_in_batches
from .tools import HARNESS, first_on_path, run
from .trial import NAME, Answers, Cost, Trial, feed_program, in_batches, read_answers, write_questions

_HEAP = "heapsize=64M"  # room to compile the largest module from source


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    """The cost is that of plain bytecode, which every board runs. The viper scorer must agree with it."""
    interpreter = _interpreter()
    answers, reports = _run(interpreter, trial, [f"{NAME}.py"])
    viper_microseconds = None
    if (trial.folder / f"{NAME}_viper.py").exists():
        with_viper, viper_reports = _run(interpreter, trial, [f"{NAME}.py", f"{NAME}_viper.py"])
        if not all(
            np.array_equal(getattr(answers, each), getattr(with_viper, each)) for each in Answers._fields
        ):
            raise DeviceError("MicroPython answers differently with the viper scorer and without it.")
        if viper_reports[0]["viper"]:  # an interpreter without a native emitter falls back on bytecode
            viper_microseconds = _mean_time(trial, viper_reports)
    report = reports[0]
    module = ast.parse((trial.folder / f"{NAME}.py").read_bytes())
    tables = {name: size for name, size in report["tables"].items() if name.startswith("_")}
    for_encode = sum(tables.pop(f"_{name.upper()}", 0) for name in CODING_TABLES)
    return answers, Cost(
        compiler="MicroPython " + ".".join(map(str, report["version"])),
        flash=sum(tables.values()) + _branches_bytes(module),
        encode_flash=for_encode,
        heap=report["heap"],
        microseconds=_mean_time(trial, reports),
        viper_microseconds=viper_microseconds,
    )


def run_stream(trial: Trial, stream: Stream, timed: Stream, cost: Cost) -> tuple[Fed, Cost]:
    """Features take nearly all of the time, and have no viper form."""
    command = [_interpreter(), "-X", _HEAP, _install(trial, "stream.py", [f"{NAME}.py"])]
    fed = feed_in_batches(stream, lambda rows, features: feed_program(trial, command, rows, features)[0])
    microseconds = float(feed_program(trial, command, timed.rows, None)[1])
    return fed, replace(cost, microseconds=microseconds, viper_microseconds=None)


def _interpreter() -> str:
    if interpreter := first_on_path(["micropython"]):
        return interpreter
    raise InputError(
        "Emulating micropython needs the unix port of MicroPython: put micropython on PATH. "
        "Debian, Homebrew and conda-forge each have a package of that name."
    )


def _install(trial: Trial, harness: str, modules: list[str]) -> str:
    """Copy a script to a new folder with the modules, since it imports from its own folder first."""
    board = mkdtemp(dir=trial.folder)
    for each in modules:
        shutil.copy(trial.folder / each, board)
    return shutil.copy(HARNESS / harness, board)


def _mean_time(trial: Trial, reports: list[dict[str, Any]]) -> float:
    return sum(each["microseconds"] for each in reports) / trial.rows


def _run(interpreter: str, trial: Trial, modules: list[str]) -> tuple[Answers, list[dict[str, Any]]]:
    script = _install(trial, "check.py", modules)

    def run_batch(batch: Trial) -> tuple[Answers, dict[str, Any]]:
        batch = replace(batch, folder=Path(mkdtemp(dir=trial.folder)))
        command = [interpreter, "-X", _HEAP, script, *write_questions(batch)]
        report = json.loads(run("Running in MicroPython", command, batch.folder))
        return read_answers(batch), report

    return in_batches(trial, run_batch)


def _branches_bytes(module: ast.Module) -> int:
    """The branches layout has no tables, so its tests and votes count in their place."""
    scorers = [each for each in module.body if getattr(each, "name", "") == "_score_branches"]
    nodes = [node for each in scorers for node in ast.walk(each)]
    tests = sum(isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.Gt) for node in nodes)
    return TEST_BYTECODE * tests + VOTE_BYTECODE * sum(isinstance(node, ast.AugAssign) for node in nodes)
