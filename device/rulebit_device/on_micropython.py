"""A real MicroPython interpreter on this computer."""

import ast
import json
import shutil

from rulebit_trainer.errors import InputError
from rulebit_trainer.messages import progress

from .tools import HARNESS, first_on_path, run
from .trial import NAME, Answers, Cost, Trial, read_answers, write_questions

_HEAP = "heapsize=64M"  # room to compile the largest module from source


def run_trial(trial: Trial) -> tuple[Answers, Cost]:
    interpreter = first_on_path(["micropython"])
    if not interpreter:
        raise InputError(
            "Emulating micropython needs the unix port of MicroPython: put micropython on PATH. "
            "Debian, Homebrew and conda-forge each have a package of that name."
        )
    progress.info(f"Running in MicroPython: {len(trial.codes):,} rows and probes")
    script = shutil.copy(HARNESS / "check.py", trial.folder)  # a script imports from its own folder first
    command = [interpreter, "-X", _HEAP, script, *write_questions(trial)]
    report = json.loads(run("Running in MicroPython", command, trial.folder))

    module = ast.parse((trial.folder / f"{NAME}.py").read_bytes())
    for_predict = _globals_used(module, "predict")
    for_encode = _globals_used(module, "encode") - for_predict
    return read_answers(trial), Cost(
        compiler="MicroPython " + ".".join(map(str, report["version"])),
        flash=sum(report["tables"].get(name, 0) for name in for_predict),
        encode_flash=sum(report["tables"].get(name, 0) for name in for_encode),
        heap=report["heap"],
        microseconds=report["microseconds"],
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
