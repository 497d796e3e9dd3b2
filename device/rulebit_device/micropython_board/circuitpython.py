"""CircuitPython takes plain source on its USB drive, which the board itself cannot write."""

import os
from pathlib import Path
from string import ascii_uppercase

from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.files import write_files

from .ownership import HEAD_BYTES, refuse_foreign
from .result import Flashed

_BOOT_LOG = "boot_out.txt"
_MOUNTS = ("Volumes/CIRCUITPY*", "media/CIRCUITPY*", "media/*/CIRCUITPY*", "run/media/*/CIRCUITPY*")


def drives() -> dict[str, str]:
    """Each mounted CircuitPython drive and its firmware."""
    if os.name == "nt":
        places = [Path(f"{letter}:/") for letter in ascii_uppercase]
    else:
        places = [place for pattern in _MOUNTS for place in Path("/").glob(pattern)]
    return {str(place): firmware for place in places if (firmware := _firmware(place))}


def _firmware(drive: Path) -> str | None:
    try:
        first_line = (drive / _BOOT_LOG).read_text(encoding="utf-8", errors="replace").partition("\n")[0]
    except OSError:
        return None
    return first_line if "CircuitPython" in first_line else None


def copy_to_drive(drive: Path, name: str, source: str) -> Flashed:
    firmware = _firmware(drive)
    if not firmware:
        raise InputError(
            f"{drive} is a folder, but no CircuitPython drive: it has no {_BOOT_LOG} that says so. "
            "To write the module to a folder, use `rulebit compile --format micropython`."
        )
    module, data = drive / f"{name}.py", source.encode()
    rivals = [
        path
        for folder in (drive, drive / "lib")
        for ending in ("", ".py", ".mpy", "_viper.py")
        if (path := folder / f"{name}{ending}").is_dir() or (ending and path.exists())
    ]
    try:
        refuse_foreign({str(path.relative_to(drive)): _head(path) for path in rivals}, name)
        _write(module, data)
        for stale in set(rivals) - {module}:
            stale.unlink()
    except OSError as error:
        raise DeviceError(f"The drive {drive} failed: {error.strerror}.") from None
    return Flashed(str(drive), firmware, "source", {module.name: len(data)})


def _head(path: Path) -> bytes:
    return b"" if path.is_dir() else path.read_bytes()[:HEAD_BYTES]


def _write(module: Path, data: bytes) -> None:
    try:
        write_files({module: data})
    except InputError as error:
        raise DeviceError(str(error)) from None
    with module.open("r+b") as file:  # the rename must reach the board before its cable is pulled
        os.fsync(file.fileno())
