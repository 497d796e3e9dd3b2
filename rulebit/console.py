"""Standard error: notes, progress, and errors as one message with an exit code."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rulebit_trainer.errors import DeviceError, InputError

_ERASE_LINE = "\r\x1b[K"
_SECONDS_BETWEEN_LOGGED_STEPS = 3


class _Messages(logging.Handler):
    """On a terminal, progress rewrites one line. In a log, it appears only when work drags on."""

    def __init__(self) -> None:
        super().__init__()
        self._terminal = sys.stderr.isatty()
        self._last_shown = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if record.name != "rulebit.progress":
            self.say(f"{'Warning' if record.levelno >= logging.WARNING else 'Note'}: {message}")
        elif self._terminal:
            print(f"{_ERASE_LINE}{message[:76]}...", end="", file=sys.stderr, flush=True)
        elif time.monotonic() - self._last_shown > _SECONDS_BETWEEN_LOGGED_STEPS:
            self.say(f"{message}...")

    def say(self, message: str) -> None:
        self.erase_progress()
        print(message, file=sys.stderr, flush=True)
        self._last_shown = time.monotonic()

    def erase_progress(self) -> None:
        if self._terminal:
            print(_ERASE_LINE, end="", file=sys.stderr, flush=True)


@contextmanager
def working() -> Iterator[None]:
    """Show notes and progress while the block runs, and end the program on a user's or a device's error."""
    logger, messages = logging.getLogger("rulebit"), _Messages()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(messages)
    try:
        yield
    except (InputError, DeviceError) as error:
        messages.say(f"Error: {error}")
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        messages.erase_progress()
        logger.removeHandler(messages)
        logger.setLevel(level)
