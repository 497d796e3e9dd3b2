"""Runs in MicroPython: feeds the rows of rows.bin, and prints the microseconds of a window's last push."""
# ruff: noqa: PTH123, SIM117
# mypy: disable-error-code="attr-defined, import-not-found"

import time
from array import array

import model


def feed() -> float:
    row, x = array("h", [0] * (1 + model.N_CHANNELS)), array("h", [0] * model.N_INPUTS)
    window, sample, label = model.Window(), memoryview(row)[1:], array("i", [0])
    microseconds = windows = 0
    with open("rows.bin", "rb") as rows, open("labels.bin", "wb") as labels:
        with open("features.bin", "wb") as features:
            while rows.readinto(row):
                if row[0]:
                    model.start(window)
                start = time.ticks_us()
                label[0] = model.push(window, sample)
                if label[0] != model.WAITING:
                    microseconds += time.ticks_diff(time.ticks_us(), start)
                    windows += 1
                    model.features(window, x)
                labels.write(label)
                features.write(x)
    return microseconds / max(windows, 1)


print(feed())
