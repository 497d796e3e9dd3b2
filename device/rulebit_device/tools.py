"""Running outside programs, with their failures turned into messages."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from rulebit_trainer.errors import DeviceError

HARNESS = Path(__file__).parent / "harness"
TIMEOUT = 600.0  # seconds, for any one run of a tool or of an emulated chip
INSTALL_EXTRA = "install rulebit's `emulate` extra (pip install 'rulebit[emulate]')"
_MOST_OUTPUT = 2000  # characters of a failed tool's output that its message shows


def first_on_path(names: Sequence[str]) -> str | None:
    return next(filter(None, map(shutil.which, names)), None)


def run(what: str, command: Sequence[str | Path], folder: Path | None = None) -> str:
    """Run `command` in `folder` and return its standard output. `what` names the step in messages."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=TIMEOUT,
        )
    except subprocess.TimeoutExpired:
        raise DeviceError(f"{what} did not end within {TIMEOUT:g} seconds.") from None
    except OSError as error:
        raise DeviceError(f"{what} could not start: {error}") from None
    if done.returncode != 0:
        output = (done.stderr + done.stdout).strip()[:_MOST_OUTPUT]
        raise DeviceError(f"{what} failed: {command[0]} ended with status {done.returncode}.\n{output}")
    return done.stdout
