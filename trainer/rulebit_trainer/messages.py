"""Notes and progress. Both go through `logging`, so the caller decides what is shown."""

import logging

notes = logging.getLogger("rulebit.notes")
"""`info` for what a user should read once, `warning` for what affects the result."""

progress = logging.getLogger("rulebit.progress")
"""`info` for what is going on now; each message replaces the last, so they may be frequent."""
