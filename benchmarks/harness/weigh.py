"""Runs in MicroPython: prints the heap that `model` takes. Short, so as to leave the heap to the import."""
# ruff: noqa: E402
# mypy: disable-error-code="attr-defined, import-not-found"

import gc

gc.collect()
before = gc.mem_alloc()
import model

gc.collect()
print(gc.mem_alloc() - before, int(getattr(model, "VIPER", False)))

import time_rows

time_rows.main(model)
