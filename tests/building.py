"""What the tests that build generated files share."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import needs
from random_models import random_readings
from rulebit_trainer.encoding import encode_readings

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
SANITIZE = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_LOCKED_HEAP = Path(__file__).parent / "locked_heap"


def run(*command, folder, env=None):
    """All that a tool printed. It must succeed, and in bounded time."""
    needs.tool(str(command[0]))
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, printed[:1500] + printed[1500:][-3000:]
    return printed


def in_32_bit_micropython(folder, script=_LOCKED_HEAP / "check.py"):
    """What a script prints there. By default: model.predict on rows.json, with the heap locked."""
    interpreter = Path(os.environ.get("RULEBIT_MICROPYTHON_WASM", ""), "micropython.mjs").resolve()
    if not interpreter.exists():
        pytest.skip("needs the WebAssembly MicroPython in the folder that RULEBIT_MICROPYTHON_WASM names")
    return run("node", _LOCKED_HEAP / "run.mjs", interpreter, script, folder=folder)


def run_sanitized(*command, folder):
    """The leak check needs ptrace, and generated code has no heap."""
    return run(*command, folder=folder, env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"})


def random_codes(model, rows):
    return encode_readings(model.inputs, random_readings(model, rows))[0]


def initializer(values):
    """An array of integers as the inside of a C initializer."""
    return str(np.asarray(values).tolist())[1:-1].replace("[", "{").replace("]", "}") + "\n"
