"""What flashing reports."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Flashed:
    """A drive runs nothing for us, so it has no vectors and no figures."""

    port: str
    firmware: str
    form: Literal["viper", "bytecode", "source"]
    files: dict[str, int]  # each one's size in bytes
    vectors: int = 0
    microseconds: float | None = None
    free_heap: int | None = None
