"""Runs in MicroPython: answers the rows of codes.bin and readings.bin, and prints the cost."""
# ruff: noqa: PTH123, SIM117
# mypy: disable-error-code="attr-defined, import-not-found"

import gc
import json
import sys
import time
from array import array

inputs, classes, timed_rows, code_rows, reading_rows, columns = (int(each) for each in sys.argv[1:])


def heap_in_use() -> int:
    gc.collect()
    return gc.mem_alloc()


def classify() -> int:
    """Return the microseconds that predict took on the timed rows together."""
    x, label, unwritten = array("h", [0] * inputs), array("i", [0]), array("i", [-1] * classes)
    microseconds = 0
    with open("codes.bin", "rb") as codes, open("predicted.bin", "wb") as predicted:
        for row in range(code_rows):
            codes.readinto(x)
            start = time.ticks_us()
            label[0] = model.predict(x)
            if row < timed_rows:
                microseconds += time.ticks_diff(time.ticks_us(), start)
            predicted.write(label)
    with open("codes.bin", "rb") as codes, open("scores.bin", "wb") as scores:
        while codes.readinto(x):
            sums = unwritten[:]
            model.scores(x, sums)
            scores.write(sums)
    return microseconds


def encode() -> None:
    row, count, unwritten = array("f", [0] * columns), array("i", [0]), array("h", [0x5A5A] * columns)
    with open("readings.bin", "rb") as readings, open("encoded.bin", "wb") as encoded:
        with open("missing.bin", "wb") as missing:
            for _ in range(reading_rows):
                readings.readinto(row)
                x = unwritten[:]
                count[0] = model.encode(row, x)
                encoded.write(x)
                missing.write(count)


before = heap_in_use()
import model  # noqa: E402

heap = heap_in_use() - before
encode()
cost = {
    "version": sys.implementation.version[:3],
    "heap": heap,
    "viper": getattr(model, "VIPER", False),
    "microseconds": classify(),
    "tables": {name: len(value) for name, value in model.__dict__.items() if isinstance(value, bytes)},
}
print(json.dumps(cost))
