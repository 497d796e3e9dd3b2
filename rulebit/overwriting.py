"""Keeps a command from writing over a file that it reads."""

from collections.abc import Iterable
from pathlib import Path

from rulebit_trainer.errors import InputError


def is_among(file: Path, paths: Iterable[Path]) -> bool:
    return file.exists() and any(path.exists() and file.samefile(path) for path in paths)


def check_apart(output: Path, inputs: Iterable[Path]) -> None:
    if is_among(output, inputs):
        raise InputError(f"{output} is one of the files to read. Give another name for the output.")
