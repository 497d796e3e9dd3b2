"""Writes files so that a failure leaves the old ones as they were."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from .errors import InputError


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file under a temporary name, and only then move them all into place."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            data = content.encode() if isinstance(content, str) else content
            if path.is_dir():
                raise InputError(f"{path} is a folder. Give the name of a file.")
            if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
                path.write_bytes(data)
                continue
            real = path.resolve()
            if blocking := next((each for each in real.parents if each.is_file()), None):
                raise InputError(f"{blocking} is a file, not a folder. Choose another place.")
            real.parent.mkdir(parents=True, exist_ok=True)
            staged[real] = real.with_name(f".{secrets.token_hex(6)}.part")
            _write_to_disk(staged[real], data)
        for path, temporary in staged.items():
            temporary.replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}. Choose another place or make room."
        ) from error
    finally:
        for temporary in staged.values():
            if temporary.exists():
                temporary.unlink()


def _write_to_disk(path: Path, data: bytes) -> None:
    with path.open("xb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
