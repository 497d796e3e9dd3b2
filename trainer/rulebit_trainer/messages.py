"""Notes and progress. Both go through `logging`, so the caller decides what is shown."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

notes = logging.getLogger("rulebit.notes")
"""`info` for what a user should read once, `warning` for what affects the result."""

progress = logging.getLogger("rulebit.progress")
"""`info` for what is going on now; each message replaces the last, so they may be frequent."""


@contextmanager
def silenced() -> Iterator[None]:
    """No notes from models that are only tried."""
    before, notes.disabled = notes.disabled, True
    try:
        yield
    finally:
        notes.disabled = before
