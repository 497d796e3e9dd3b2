"""Time a generated module in the unix port of MicroPython, and weigh it."""

import shutil
import sys
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_device.tools import run

MAIN = "model.py"
_HARNESS = Path(__file__).with_name("harness")
_CALLS = 20  # timed together, since the clock counts whole microseconds


class Timing(NamedTuple):
    answers: NDArray[np.int64]
    microseconds: float  # for one call
    heap: float  # bytes after import, machine code included
    ran_viper: bool


def time_module(
    files: Mapping[str, str], function: str, rows: NDArray[np.int16], heap: str, precompiled: bool
) -> Timing:
    """`files` maps names to source: MAIN, and the viper file if there is one."""
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(_HARNESS, folder, dirs_exist_ok=True)  # a script imports from its own folder
        _compile(folder / "time_rows.py")
        rows.tofile(folder / "rows.bin")
        for file, source in files.items():
            (folder / file).write_text(source, encoding="utf-8")
        sizes = {file: _compile(folder / file) for file in files} if precompiled else {}
        arguments = ["weigh.py", function, str(rows.shape[1]), str(_CALLS)]
        printed = run("Running in MicroPython", ["micropython", "-X", f"heapsize={heap}", *arguments], folder)
        header, *lines = printed.splitlines()
        used, viper = map(int, header.split())
        if viper:  # the unix port keeps machine code outside its heap; a board does not. The .mpy bounds it.
            used += sum(sizes.get(file) or _compile(folder / file) for file in files if file != MAIN)
    answers, times = np.loadtxt(lines, np.int64, ndmin=2).T
    return Timing(answers, float(times.mean()) / _CALLS, used, bool(viper))


def _compile(path: Path) -> int:
    """Replace a source file by its .mpy, and return the size of that."""
    run(f"Compiling {path.name}", [sys.executable, "-m", "mpy_cross", "-march=x64", path.name], path.parent)
    path.unlink()
    return path.with_suffix(".mpy").stat().st_size
