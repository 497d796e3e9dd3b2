"""Writes a set of files so that neither a failure nor a kill leaves a part of it."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from . import file_swap
from .errors import InputError


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Replace every file or none. Other files in their folders are not touched."""
    files = {}
    for path, content in contents.items():
        data = content.encode() if isinstance(content, str) else content
        try:
            _check_place(path)
            if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
                path.write_bytes(data)
            else:
                files[path.resolve()] = data
        except OSError as error:
            raise _cannot_write(f"{path}: {error.strerror}") from error
    _swap_in(files)


def _check_place(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    if blocking := next((each for each in path.resolve().parents if each.is_file()), None):
        raise InputError(f"{blocking} is a file, not a folder. Choose another place.")


def _swap_in(files: dict[Path, bytes]) -> None:
    """No system call renames several files, so a process that outlives a kill of this one does the work."""
    command, pipe = [sys.executable, "-I", "-S", file_swap.__file__], subprocess.PIPE
    # Not subprocess.run, which kills its child on Ctrl-C.
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, start_new_session=True) as writer:
        _, problem = writer.communicate(pickle.dumps(files))
    if writer.returncode:
        raise _cannot_write(os.fsdecode(problem) or "the files: the process that wrote them was killed")


def _cannot_write(problem: str) -> InputError:
    return InputError(f"Cannot write {problem}. Choose another place or make room.")
