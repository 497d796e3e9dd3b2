"""Runs in MicroPython: times a function on each row of rows.bin. Arguments: FUNCTION INPUTS CALLS."""
# ruff: noqa: PTH123
# mypy: disable-error-code="attr-defined"

import sys
import time
from array import array


def main(model: object) -> None:
    """Print each row's class, and the microseconds that the calls took together, at best of three."""
    classify, calls = getattr(model, sys.argv[1]), int(sys.argv[3])
    x = array("h", bytes(2 * int(sys.argv[2])))
    with open("rows.bin", "rb") as rows:
        while rows.readinto(x):
            times = []
            for _ in range(3):
                start = time.ticks_us()
                for _ in range(calls):
                    answer = classify(x)
                times.append(time.ticks_diff(time.ticks_us(), start))
            print(answer if isinstance(answer, int) else answer.index(max(answer)), min(times))
