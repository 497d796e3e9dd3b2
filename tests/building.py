"""What the tests that build generated files share."""

import subprocess

import numpy as np

import needs
from random_models import random_readings
from rulebit_trainer.encoding import encode_readings

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]


def run(*command, folder, env=None):
    """All that a tool printed. It must succeed, and in bounded time."""
    needs.tool(str(command[0]))
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, printed[-3000:]
    return printed


def random_codes(model, rows):
    return encode_readings(model.inputs, random_readings(model, rows))[0]


def initializer(values):
    """An array of integers as the inside of a C initializer."""
    return str(np.asarray(values).tolist())[1:-1].replace("[", "{").replace("]", "}") + "\n"
