"""The forms in which a board may take a module, best first."""

import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.messages import notes

from ..ports import INSTALL_FLASH
from ..tools import run
from .ownership import COMPILED_MARK

MPY_VERSION, NEWEST_SUBVERSION = 6, 3
# Numbered as in sys.implementation._mpy, from 1.
_ARCHITECTURES = (
    *("x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp", "armv7emdp"),
    *("xtensa", "xtensawin", "rv32imc", "rv64imc"),
)


def module_forms(file: str, source: str, mpy: int) -> Iterator[tuple[str, bytes]]:
    """File names and contents. `mpy` is the board's sys.implementation._mpy, or 0."""
    if mpy & 0xFF == MPY_VERSION:
        yield from _compiled(file, source, [])
    else:
        theirs = f"loads .mpy version {mpy & 0xFF}" if mpy else "names no .mpy version"
        notes.info(f"The board {theirs} and rulebit writes version {MPY_VERSION}, so it gets source.")
    yield file, source.encode()


def viper_forms(file: str, source: str, mpy: int) -> Iterator[tuple[str, bytes]]:
    """Machine code must match the sub-version and the architecture too."""
    subversion, architecture = mpy >> 8 & 3, mpy >> 10 & 15
    if mpy & 0xFF == MPY_VERSION and 0 < architecture <= len(_ARCHITECTURES):
        options = [f"-march={_ARCHITECTURES[architecture - 1]}"]
        if subversion != NEWEST_SUBVERSION:
            options += ["-b", f"{MPY_VERSION}.{subversion}".removesuffix(".0")]
        yield from _compiled(file, source, options)
    yield file, source.encode()


def _compiled(file: str, source: str, options: list[str]) -> Iterator[tuple[str, bytes]]:
    """Nothing, if mpy-cross cannot compile it."""
    if not find_spec("mpy_cross"):
        raise InputError(f"To compile for a MicroPython board, {INSTALL_FLASH}.")
    with TemporaryDirectory() as folder:
        path = Path(folder, file)
        path.write_text(source, encoding="utf-8")
        compiled = path.with_suffix(".mpy")
        command = [sys.executable, "-m", "mpy_cross", *options, "-X", "heapsize=64M"]
        try:
            run(f"Compiling {file}", [*command, "-s", COMPILED_MARK + file, "-o", compiled, path])
        except DeviceError as error:
            notes.info(f"mpy-cross cannot compile {file} for this board: {str(error).splitlines()[-1]}")
            return
        data = compiled.read_bytes()
    yield compiled.name, data
