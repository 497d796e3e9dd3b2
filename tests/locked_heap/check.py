"""Runs in MicroPython: calls model.predict on rows.json while any allocation raises MemoryError."""
# ruff: noqa: PTH123

import json
from array import array

import micropython
import model


def locked(function, argument):
    micropython.heap_lock()
    try:
        return function(argument)
    except MemoryError:
        return "allocated"
    finally:
        micropython.heap_unlock()


with open("rows.json") as file:
    rows = json.load(file)
report = {
    "lock_stops_31_bits": locked(lambda bits: 1 << bits, 30) == "allocated",
    "predicted": [locked(model.predict, array("h", row)) for row in rows],
}
print(json.dumps(report))
