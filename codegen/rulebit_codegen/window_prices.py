"""The bytes of code that push and features compile to, without a compiler.

The prices are the tightest sum that no compiler exceeded on 82 models of all shapes, and `base` has a margin
for padding and for other shapes. tests/test_windows_on_device.py checks them against real links.
"""

from collections.abc import Mapping

from rulebit_trainer.model import Target

_TARGETS = ("cortex-m0plus", "cortex-m4", "rv32imc", "atmega328p", "host")
_PRICES = {
    "base": (58, 50, 70, 82, 78),
    "features": (96, 72, 87, 172, 76),
    "table": (32, 42, 38, 135, 52),
    "channels": (4, 4, 6, 12, 8),
    "several channels": (38, 38, 60, 76, 60),
    "far channels": (2, 5, 7, 0, 6),
    "over 120 cells": (22, 12, 18, 7, 13),
    "over 2000 cells": (10, 4, 14, 13, 11),
    "over 30 inputs": (14, 0, 0, 7, 9),
    "over 200 inputs": (0, 0, 2, 0, 0),
    "levels": (11, 34, 28, 16, 31),
    "centred": (42, 65, 93, 101, 83),
    "range": (0, 2, 2, 8, 3),
    "mean": (16, 18, 33, 51, 19),
    "max": (22, 20, 43, 55, 15),
    "min": (19, 21, 45, 47, 17),
    "crossings": (85, 52, 50, 53, 45),
    "slope": (25, 24, 26, 75, 38),
    "deviation": (45, 23, 38, 26, 26),
    "difference": (83, 94, 108, 234, 125),
}


def window_code_bytes(parts: Mapping[str, int], target: Target) -> int:
    """0 for MicroPython, where only tables count."""
    if target == "micropython":
        return 0
    column = _TARGETS.index(target)
    return sum(_PRICES[name][column] * amount for name, amount in parts.items())
