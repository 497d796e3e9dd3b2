"""A real MicroPython interpreter on this computer."""

import ast
import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from rulebit_trainer.errors import InputError

from .tools import HARNESS, first_on_path, run
from .trial import NAME, Answers, Cost, Trial, in_batches, read_answers, write_questions

_HEAP = "heapsize=64M"  # room to compile the largest module from source


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    interpreter = first_on_path(["micropython"])
    if not interpreter:
        raise InputError(
            "Emulating micropython needs the unix port of MicroPython: put micropython on PATH. "
            "Debian, Homebrew and conda-forge each have a package of that name."
        )
    script = shutil.copy(HARNESS / "check.py", trial.folder)  # a script imports from its own folder first

    def run_batch(batch: Trial) -> tuple[Answers, dict[str, Any]]:
        batch = replace(batch, folder=Path(mkdtemp(dir=trial.folder)))
        command = [interpreter, "-X", _HEAP, script, *write_questions(batch)]
        report = json.loads(run("Running in MicroPython", command, batch.folder))
        return read_answers(batch), report

    answers, reports = in_batches(trial, run_batch)
    report = reports[0]
    module = ast.parse((trial.folder / f"{NAME}.py").read_bytes())
    for_predict = _globals_used(module, "predict")
    for_encode = _globals_used(module, "encode") - for_predict
    return answers, Cost(
        compiler="MicroPython " + ".".join(map(str, report["version"])),
        flash=sum(report["tables"].get(name, 0) for name in for_predict),
        encode_flash=sum(report["tables"].get(name, 0) for name in for_encode),
        heap=report["heap"],
        microseconds=sum(each["microseconds"] for each in reports) / trial.rows,
    )


def _globals_used(module: ast.Module, function: str) -> set[str]:
    """The names that `function` mentions, itself or through the functions that it calls."""
    mentions: dict[str, set[str]] = {}
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}
            mentions.setdefault(node.name, set()).update(names)
    used: set[str] = set()
    found = {function}
    while found:
        used |= found
        found = {name for each in found for name in mentions.get(each, ())} - used
    return used
