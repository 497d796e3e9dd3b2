"""From C sources to a linked program for a bare 32-bit core."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from rulebit_trainer.errors import DeviceError, InputError, listing

from .compilers import ZIG, Compiler, find_compiler
from .elf import Linked, read_elf
from .tools import HARNESS, first_on_path, run

FLASH_START, RAM_START = 0x0800_0000, 0x2000_0000


@dataclass(frozen=True)
class Core:
    name: str
    instruction_set: Literal["thumb", "riscv"]
    gcc_names: tuple[str, ...]
    gcc_flags: str
    clang_triple: str  # clang takes gcc's flags after it
    zig_flags: str


_ARM_GCC = ("arm-none-eabi-gcc",)
_RISCV_GCC = (
    "riscv64-unknown-elf-gcc",
    "riscv32-unknown-elf-gcc",
    "riscv64-elf-gcc",
    "riscv-none-elf-gcc",
    "riscv-none-embed-gcc",
    "riscv32-esp-elf-gcc",
)
CORES = {
    core.name: core
    for core in (
        Core(
            name="cortex-m0plus",
            instruction_set="thumb",
            gcc_names=_ARM_GCC,
            gcc_flags="-mcpu=cortex-m0plus -mthumb -mfloat-abi=soft",
            clang_triple="thumbv6m-none-eabi",
            zig_flags="-target thumb-freestanding-eabi -mcpu=cortex_m0plus",
        ),
        Core(
            name="cortex-m4",
            instruction_set="thumb",
            gcc_names=_ARM_GCC,
            gcc_flags="-mcpu=cortex-m4 -mthumb -mfloat-abi=soft",
            clang_triple="thumbv7em-none-eabi",
            zig_flags="-target thumb-freestanding-eabi -mcpu=cortex_m4",
        ),
        Core(
            name="rv32imc",
            instruction_set="riscv",
            gcc_names=_RISCV_GCC,
            gcc_flags="-march=rv32imc -mabi=ilp32",
            clang_triple="riscv32-unknown-elf",
            zig_flags="-target riscv32-freestanding-none -mcpu=generic_rv32+m+c",
        ),
    )
}

FIRMWARE_FLAGS = (
    "-Os",
    "-g0",
    "-ffunction-sections",
    "-fdata-sections",
    "-fomit-frame-pointer",
    "-fno-unwind-tables",
)


@dataclass(frozen=True)
class Toolchain:
    core: Core
    compiler: Compiler

    def build(
        self,
        sources: Sequence[Path],
        entries: Sequence[str],
        *,
        flags: Sequence[str] = (),
        include_dirs: Sequence[Path] = (),
        libraries: Sequence[str] = (),
        start: int = FLASH_START,
    ) -> Linked:
        """Compile and link in one step."""
        with TemporaryDirectory() as folder:
            objects = self.compile(sources, Path(folder), flags=flags, include_dirs=include_dirs)
            return self.link(objects, entries, libraries=libraries, start=start)

    def compile(
        self,
        sources: Sequence[Path],
        folder: Path,
        *,
        flags: Sequence[str] = (),
        include_dirs: Sequence[Path] = (),
    ) -> list[Path]:
        """Write one object file a source into `folder`. `flags` override the usual ones."""
        command = [*self.compiler.command, *self._core_flags(), *FIRMWARE_FLAGS, *flags]
        command += [f"-I{each}" for each in include_dirs]
        objects = [folder / f"{number}-{source.stem}.o" for number, source in enumerate(sources)]
        for source, output in zip(sources, objects, strict=True):
            run(f"Compiling {source.name} for {self.core.name}", [*command, "-c", source, "-o", output])
        return objects

    def link(
        self,
        objects: Sequence[Path],
        entries: Sequence[str],
        *,
        libraries: Sequence[str] = (),
        start: int = FLASH_START,
    ) -> Linked:
        """Link `entries` and all that they need, and nothing else.

        A call of libc or of the compiler's runtime is an error unless `libraries` has it: "c", "m", "gcc".
        """
        if libraries and self.compiler.family != "gcc":
            raise InputError(f"Linking {listing(libraries)} needs {self.core.gcc_names[0]}.")
        options = ["--gc-sections", f"--defsym=flash_start={start}", f"--defsym=ram_start={RAM_START}"]
        options += [f"--entry={entries[0]}", *(f"--undefined={each}" for each in entries)]
        archives = ["--start-group", *(f"-l{each}" for each in libraries), "--end-group"]
        if self.compiler.family == "gcc":
            linker = [*self.compiler.command, *self.core.gcc_flags.split(), "-nostdlib"]
            options, archives = ([f"-Wl,{each}" for each in part] for part in (options, archives))
        else:
            linker = self._lld()
        with TemporaryDirectory() as folder:
            output = Path(folder) / "linked.elf"
            command: list[str | Path] = [*linker, *options, "-T", HARNESS / "bare.ld", *objects, *archives]
            run(f"Linking for {self.core.name}", [*command, "-o", output])
            linked = read_elf(output)
        if absent := [each for each in entries if each not in linked.symbols]:
            raise DeviceError(f"Linking for {self.core.name} failed: nothing defines {listing(absent)}.")
        return linked

    def _core_flags(self) -> list[str]:
        if self.compiler.family == "zig":
            return self.core.zig_flags.split()
        if self.compiler.family == "clang":
            return [f"--target={self.core.clang_triple}", *self.core.gcc_flags.split(), "-nostdlibinc"]
        # A gcc that ships no libc has <stdint.h> only when freestanding. -fbuiltin lets it go on
        # turning loops into calls of memset, as it would in firmware, so that the link shows them.
        return [*self.core.gcc_flags.split(), "-ffreestanding", "-fbuiltin"]

    def _lld(self) -> list[str]:
        if self.compiler.family == "zig":
            return [*ZIG, "ld.lld"]
        if lld := first_on_path(["ld.lld"]):
            return [lld]
        raise InputError(f"clang needs a linker for {self.core.name}: put ld.lld on PATH (Debian: lld).")


def find_toolchain(target: str, family: str | None = None) -> Toolchain:
    """The toolchain for one of CORES. `family` is "gcc", "zig" or "clang"; None takes what is installed."""
    core = CORES[target]
    return Toolchain(core, find_compiler(target, core.gcc_names, family))
