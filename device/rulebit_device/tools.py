"""Running outside programs, with their failures turned into messages."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path

from rulebit_trainer.errors import DeviceError

from .stopping import stoppable

HARNESS = Path(__file__).parent / "harness"
INSTALL_EXTRA = "install rulebit's `emulate` extra (pip install 'rulebit[emulate]')"
_MOST_OUTPUT = 2000  # characters of a failed tool's output that its message shows


def first_on_path(names: Sequence[str]) -> str | None:
    return next(filter(None, map(shutil.which, names)), None)


def run(what: str, command: Sequence[str | Path], folder: Path | None = None) -> str:
    """Run `command` in `folder` and return its standard output. `what` names the step in messages."""
    try:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,  # so that one signal reaches all that it starts, as gcc does cc1
        )
    except OSError as error:
        raise DeviceError(f"{what} could not start: {error}") from None
    printed, complaints = stoppable(what, process.communicate, _stopper(process))
    if process.returncode != 0:
        output = (complaints + printed).strip()[:_MOST_OUTPUT]
        raise DeviceError(f"{what} failed: {command[0]} ended with status {process.returncode}.\n{output}")
    return printed


def _stopper(process: subprocess.Popen[str]) -> Callable[[], None]:
    """Its first calls ask, so that a tool can remove its temporary files. Later ones kill."""
    if sys.platform == "win32":
        return process.kill
    signals = chain(repeat(signal.SIGTERM, 5), repeat(signal.SIGKILL))

    def stop() -> None:
        with suppress(OSError):  # it has just ended
            os.killpg(process.pid, next(signals))

    return stop


def write_scratch(folder: Path, files: Mapping[str, str]) -> None:
    """Files for a tool, in a temporary folder. They need none of the care that a user's files get."""
    try:
        for name, text in files.items():
            (folder / name).write_bytes(text.encode())
    except OSError as error:
        raise DeviceError(f"Cannot write to the temporary folder {folder}: {error.strerror}.") from error
