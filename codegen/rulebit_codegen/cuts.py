"""The cuts of the `lists` layout, as tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_

from rulebit_trainer.model import Model

from .tables import Table, labelled_table
from .trie import AT_LEAST, EQUAL, PRESENT, Cut, cut_text


@dataclass(frozen=True)
class CutTables:
    """Cuts are numbered by kind: those below `first_equal` test `>=`, then come `==` and "not missing"."""

    cuts: list[Cut]
    tables: tuple[Table, ...]
    first_equal: int
    first_present: int
    input_bits: int | None = None  # set if one cell holds both: the threshold, above this many bits of input
    shift: int = 0  # the zero bits that end every threshold, and are not stored

    @property
    def kinds(self) -> list[int]:
        counts = self.first_equal, self.first_present - self.first_equal, len(self.cuts) - self.first_present
        return [kind for kind, count in zip((AT_LEAST, EQUAL, PRESENT), counts, strict=True) if count]


def cut_tables(model: Model, used: Iterable[Cut]) -> Iterator[CutTables]:
    """Each way to store the cuts."""
    cuts = sorted(used)
    yield two_tables(model, cuts)
    # "Not missing" is `>= -32767`, which no narrow cell holds, so here it is a kind of its own.
    codes = [0 if cut.kind == PRESENT else cut.code for cut in cuts]
    input_bits = max(cut.input for cut in cuts).bit_length()
    ends = [sum(cut.kind <= kind for cut in cuts) for kind in (AT_LEAST, EQUAL)]
    all_bits = reduce(or_, codes)
    for shift in sorted({0, max((all_bits & -all_bits).bit_length() - 1, 0)}):
        cells = [code >> shift << input_bits | cut.input for code, cut in zip(codes, cuts, strict=True)]
        if max(cells) < (2**15 if min(cells) < 0 else 2**16) and min(cells) >= -(2**15):
            purpose = (
                f"Each cut: its threshold{f' / {2**shift}' * (shift > 0)} * {2**input_bits} + its input."
            )
            table = labelled_table("cuts", purpose, cells, lambda: (cut_text(model, cut) for cut in cuts))
            yield CutTables(cuts, (table,), ends[0], ends[1], input_bits, shift)


def two_tables(model: Model, used: Iterable[Cut]) -> CutTables:
    """The way that holds any cuts."""
    cuts = sorted(used, key=lambda cut: (cut.kind == EQUAL, cut))
    codes = [cut.code for cut in cuts]
    tables = (
        labelled_table(
            "cuts", "Each cut's threshold.", codes, lambda: (cut_text(model, cut) for cut in cuts)
        ),
        Table("inputs", "Each cut's input.", [cut.input for cut in cuts]),
    )
    return CutTables(cuts, tables, sum(cut.kind != EQUAL for cut in cuts), len(cuts))
