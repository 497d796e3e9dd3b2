"""The errors that reach users as a message, never as a traceback."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Bad usage or input. The message says what to do; the command line exits 2."""


class DeviceError(RuntimeError):
    """A tool, emulator or board failed, or a check on one did. The command line exits 1."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(names: Iterable[object], most: int = 12) -> str:
    """Quote names for a message, cut short if there are many."""
    shown = [repr(name) for name in islice(names, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def brief(text: str, most: int = 400) -> str:
    """Text that quotes a user's file, fit for one line of a terminal. Its middle goes if it is long."""
    kept = text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in kept)
