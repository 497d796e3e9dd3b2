"""Constant tables, each in the narrowest integer type that holds it."""

import struct
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rulebit_trainer.model import Model

UNSIGNED = {1: "B", 2: "H", 4: "I"}  # struct's letter for each width in bytes

Line = tuple[Sequence[int], str]
"""Values that belong together, and the comment that goes with them."""


def byte_width(low: int, high: int) -> int:
    """The bytes of the narrowest C integer that holds both ends."""
    bits = max(high, ~low).bit_length() + 1 if low < 0 else high.bit_length()
    return next(width for width in (1, 2, 4) if bits <= 8 * width)


@dataclass(frozen=True)
class Table:
    name: str
    purpose: str
    values: Sequence[int]
    # Called only when the table is printed, so that measuring a model's size stays cheap.
    annotate: Callable[[], Iterable[Line]] | None = None
    bit_width: int = 0  # set for bit patterns, which have a fixed type and are shown in hex

    @cached_property
    def signed(self) -> bool:
        return min(self.values, default=0) < 0

    @cached_property
    def width(self) -> int:
        return self.bit_width // 8 or byte_width(min(self.values, default=0), max(self.values, default=0))

    @property
    def size(self) -> int:
        return self.width * len(self.values)

    @property
    def c_type(self) -> str:
        return f"{'' if self.signed else 'u'}int{8 * self.width}_t"

    @property
    def cast_to_int(self) -> str:
        """Where int has 16 bits, a uint16_t stays unsigned, and would make a negative code look large."""
        return "(int)" if self.c_type == "uint16_t" else ""

    @cached_property
    def bias(self) -> int:
        """What MicroPython's tables add to each value, since `bytes` are unsigned."""
        return -min(self.values) if self.signed else 0

    def lines(self, most: int) -> Iterable[Line]:
        """At most `most` values a line. A comment stands on the first line of its values."""
        for values, comment in self.annotate() if self.annotate else [(self.values, "")]:
            for start in range(0, max(len(values), 1), most):
                yield values[start : start + most], "" if start else comment

    def c_values(self, values: Sequence[int]) -> str:
        spec = f"#0{2 + 2 * self.width}x" if self.bit_width else "d"
        return " ".join(f"{value:{spec}}," for value in values)

    def python_bytes(self, values: Sequence[int]) -> str:
        cells = [value + self.bias for value in values] if self.bias else values
        data = struct.pack(f"<{len(cells)}{UNSIGNED[self.width]}", *cells)
        return 'b"\\x' + data.hex(" ").replace(" ", "\\x") + '"'


def labelled_table(
    name: str, purpose: str, values: Sequence[int], labels: Callable[[], Iterable[str]]
) -> Table:
    """A table with one value and its comment on each line."""
    return Table(name, purpose, values, lambda: zip(([value] for value in values), labels(), strict=True))


def by_name(*tables: Table | None) -> dict[str, Table]:
    return {table.name: table for table in tables if table}


def tie_order_table(model: Model) -> Table | None:
    """None where the order is that of the indices, or so short that code can say it."""
    if len(model.classes) == 2 or list(model.tie_order) == sorted(model.tie_order):
        return None
    return Table("tie_order", "The classes, most common in training first.", model.tie_order)
