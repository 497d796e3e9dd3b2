"""Building C functions for the ATmega328P, and calling them in simavr."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rulebit_codegen.room import ATMEGA328P_FLASH
from rulebit_trainer.errors import DeviceError, InputError

from .compilers import Compiler
from .elf import Linked, read_elf
from .toolchain import FIRMWARE_FLAGS
from .tools import HARNESS, first_on_path, run

_RAM_START = 0x100
_RAM_IN_ELF = 0x80_0000 + _RAM_START
_CHIP = "-mmcu=atmega328p"
_RETURN_ADDRESS = 2  # bytes


class Chip(NamedTuple):
    name: str
    flash: int
    ram: int


ATMEGA328P = Chip("ATmega328P", ATMEGA328P_FLASH, 2048)


class Calls(NamedTuple):
    """One entry a row."""

    results: NDArray[np.int32]
    cycles: NDArray[np.int32]
    stack: NDArray[np.int32]


def find_avr_gcc() -> Compiler:
    if gcc := first_on_path(["avr-gcc"]):
        return Compiler("gcc", (gcc,))
    raise InputError("There is no C compiler for atmega328p: put avr-gcc on PATH (Debian: gcc-avr avr-libc).")


def compile_source(source: Path, include_dirs: Sequence[Path] = ()) -> Path:
    """Write an object file beside `source`."""
    output = source.with_suffix(".o")
    flags = [_CHIP, *FIRMWARE_FLAGS, *(f"-I{each}" for each in include_dirs)]
    _run_gcc(f"Compiling {source.name} for atmega328p", [*flags, "-c", source, "-o", output])
    return output


def link(built: Path, entries: Sequence[str], *others: Path) -> Linked:
    """Link `entries` and all that they need. A program too large to run can still be weighed."""
    options = ["--gc-sections", "--defsym=__TEXT_REGION_LENGTH__=0x100000", f"--entry={entries[0]}"]
    options += [f"--require-defined={each}" for each in entries]
    output = built.with_suffix(".elf")
    flags = [_CHIP, "-nostartfiles", *(f"-Wl,{each}" for each in options)]
    _run_gcc("Linking for atmega328p", [*flags, built, *others, "-o", output])
    return read_elf(output)


def _run_gcc(what: str, arguments: Sequence[str | Path]) -> None:
    try:
        run(what, [*find_avr_gcc().command, *arguments])
    except DeviceError as error:
        if re.search(r"is too large|relocation truncated", str(error)):
            raise _too_much_flash(ATMEGA328P, "The model needs more") from None
        raise


def _too_much_flash(chip: Chip, need: str) -> InputError:
    return InputError(
        f"The {chip.name} has {chip.flash:,} bytes of flash. {need}. "
        "Use --layout lists, or train with --target atmega328p and a --flash budget."
    )


class AvrFunction:
    """A function of `linked` that takes a pointer to a row, then an integer or a pointer to its output."""

    def __init__(self, linked: Linked, name: str, chip: Chip = ATMEGA328P) -> None:
        if linked.flash > chip.flash:
            raise _too_much_flash(chip, f"{name} needs {linked.flash:,}")
        self._linked, self._name, self._chip = linked, name, chip
        self._command = _simulator()[0], chip.name.lower()

    def call(self, rows: NDArray[Any], second: int | NDArray[Any] = 0, state: int = 0) -> Calls:
        """Call it on each row. If `second` is an array, its rows receive the outputs.

        With `state`, it takes a pointer to that many bytes, which start at 0 and last, and then the row.
        """
        output = np.empty((len(rows), 0), np.uint8) if isinstance(second, int) else second
        row_size, output_size = (each.itemsize * each.shape[1] for each in (rows, output))
        lasting = self._linked.ram + state
        data = lasting + row_size + output_size
        self._check_ram(data, _RETURN_ADDRESS, lasting > 0)
        value = second if isinstance(second, int) else _RAM_START + data - output_size
        row = _RAM_START + lasting
        arguments = (row - state, row) if state else (row, value)
        numbers = self._linked.symbols[self._name], *arguments, lasting, row_size, output_size
        with TemporaryDirectory(prefix="rulebit-") as temporary:
            folder = Path(temporary)
            (folder / "flash.bin").write_bytes(self._memory(0, self._chip.flash))
            (folder / "ram.bin").write_bytes(self._memory(_RAM_IN_ELF, self._chip.ram))
            rows.tofile(folder / "rows.bin")
            run(f"Running {self._name} in simavr", [*self._command, *map(str, numbers)], folder)
            calls = Calls(*np.fromfile(folder / "calls.bin", np.int32).reshape(-1, 3).T)
            self._check_ram(data, int(calls.stack.max(initial=0)), lasting > 0)
            output[...] = np.fromfile(folder / "written.bin", output.dtype).reshape(output.shape)
        return calls

    def _check_ram(self, data: int, stack: int, has_window: bool) -> None:
        if data + stack > self._chip.ram:
            raise InputError(
                f"The {self._chip.name} has {self._chip.ram:,} bytes of RAM. {self._name} needs at least "
                f"{data + stack:,} with its arguments and stack. Train on fewer inputs or classes"
                + (", or with a shorter --window." if has_window else ".")
            )

    def _memory(self, start: int, size: int) -> bytearray:
        memory = bytearray(size)
        for address, contents in self._linked.contents.items():
            if 0 <= (at := address - start) < size:
                memory[at : at + len(contents)] = contents
        return memory


def build_on_simavr(source: Path, program: Path) -> None:
    """Compile a program for this computer that uses libsimavr."""
    advice = "Emulating atmega328p needs a C compiler and libsimavr (Debian: gcc libsimavr-dev libelf-dev)."
    compiler = first_on_path(["cc", "gcc", "clang"])
    if not compiler:
        raise InputError(advice)
    try:
        run("Compiling the simulator", [compiler, "-O2", source, "-lsimavr", "-o", program])
    except DeviceError as error:
        raise InputError(f"{advice}\n{error}") from None


@cache
def _simulator() -> tuple[Path, TemporaryDirectory[str]]:
    """The program, and its folder, which lasts as long as the cache holds it."""
    folder = TemporaryDirectory(prefix="rulebit-")
    program = Path(folder.name) / "avr_calls"
    build_on_simavr(HARNESS / "avr_calls.c", program)
    return program, folder
