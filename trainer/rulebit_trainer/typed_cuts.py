"""From a comparison that a user typed, in the data's units, to conditions on codes."""

import math
import re
import struct
from decimal import Decimal
from itertools import chain

from .errors import InputError
from .model import MAX_CODE, MIN_CODE, Condition, Input
from .wording import quoted, reading_text, unit_of

NUMBER = re.compile(r"[+-]?(\d++\.?\d*+|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)

Alternatives = list[tuple[Condition, ...]]
"""Sets of conditions that exclude each other. Only `!=` on a number has two: below and above."""


def gap_condition(index: int, each: Input, op: str) -> Condition:
    if op not in ("==", "!="):
        raise InputError("A missing reading has no order. Write `is missing` or `is not missing`.")
    if not each.reserves_missing:
        raise InputError(
            f"{quoted(each.name)} had no gaps in training, so a missing reading counts as "
            f"{reading_text(each, each.fill)}. Drop this condition."
        )
    return Condition(index, "missing") if op == "==" else Condition(index, ">=", each.lowest_code)


def cut_conditions(index: int, each: Input, op: str, number: str) -> Alternatives:
    if not NUMBER.fullmatch(number):
        raise InputError(f"{quoted(number)} is no number. Write one such as 12.5, with a point and no unit.")
    start, end = _codes_of(each, Decimal(number))
    below, at_least = Condition(index, "<", start), Condition(index, ">=", start)
    at_most, above = Condition(index, "<", end), Condition(index, ">=", end)
    sides = {"<": below, ">=": at_least, "<=": at_most, ">": above}
    cases: Alternatives = [(at_least, at_most)] if op == "==" else [(below,), (above,)]
    if op in sides:
        cases = [(sides[op],)]
    if not all(MIN_CODE < condition.code <= MAX_CODE for condition in chain(*cases)):
        raise InputError(
            f"{number} is outside the scale of {quoted(each.name)}. Put the cut between "
            f"{reading_text(each, MIN_CODE + 1)} and {reading_text(each, MAX_CODE)}."
        )
    return cases


def _codes_of(each: Input, value: Decimal) -> tuple[int, int]:
    """The first code that is not below `value`, and the first that is above it."""
    zero, step = unit_of(each)
    near = round(min(max((float(value) - zero) / step, 2 * MIN_CODE), 2 * MAX_CODE))
    code = near - (value < Decimal(zero + near * step))
    if each.kind != "float":
        is_between_whole_numbers = step == 1 and zero % 1 == 0 and value != int(zero) + code
        return code + is_between_whole_numbers, code + 1
    # A reading is rounded to float32 first, which can take it across the edge of a code.
    single = struct.unpack("f", struct.pack("f", min(max(float(value), -3.4e38), 3.4e38)))[0]
    coded = math.floor(math.ldexp(single, each.exponent)) - each.offset
    start = code if value == Decimal(reading_text(each, code)) else coded
    return start, max(start, coded) + 1
