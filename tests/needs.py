"""Skips, with a reason, for tests that need something from outside the project."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


def data(relative):
    """A path in the folder of public data sets, which RULEBIT_DATA names."""
    folder = os.environ.get("RULEBIT_DATA")
    if not folder or not (Path(folder) / relative).exists():
        pytest.skip(f"needs {relative} in the folder that RULEBIT_DATA names")
    return Path(folder) / relative
