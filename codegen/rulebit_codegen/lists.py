"""The `lists` layout: a small scorer walks one stream of tests and votes. The smallest."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from rulebit_trainer.model import Model, Target
from rulebit_trainer.prices import BitPrices
from rulebit_trainer.wording import rule_text

from .cuts import CutTables, cut_tables
from .sizes import Features, code_bytes
from .tables import Line, Table, by_name, byte_width, tie_order_table
from .tokens import BitFormat, Walk, bit_format, token_of
from .trie import Cut, numbering, tries
from .ways import surcharge

_SLOW_AT_SHIFTS: tuple[Target, ...] = ("atmega328p", "micropython")


@dataclass(frozen=True)
class Lists:
    model: Model
    target: Target
    walk: Walk
    cuts: CutTables
    bits: BitFormat | None  # None: each token is a cell, and votes have a table of their own
    ranked: bool = False  # votes name places in the tie order, even where that has no table here

    @cached_property
    def ranks(self) -> dict[int, int]:
        """What votes call each class. With a table of the tie order, its place there."""
        order = self.model.tie_order if self.ranked or self._tie_order else range(len(self.model.classes))
        return {label: rank for rank, label in enumerate(order)}

    @property
    def rank_bits(self) -> int:
        return (len(self.model.classes) - 1).bit_length()

    @property
    def rank_mask(self) -> int:
        return (1 << self.rank_bits) - 1

    @property
    def key_bits(self) -> int:
        """The width of a signed integer that holds a score above a rank."""
        needed = self.model.highest_score.bit_length() + self.rank_bits + 1
        return next(bits for bits in (16, 32, 64) if needed <= bits)

    @property
    def first_vote(self) -> int:
        return 2 * len(self.cuts.cuts)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """In C they are the members of one struct, so that the code needs one address."""
        stream = [self._bit_table(self.bits)] if self.bits else self._cell_tables()
        return by_name(self._tie_order, *self.cuts.tables, *stream)

    @cached_property
    def rule_numbers(self) -> Table:
        """Only `fired` reads it."""
        numbers = list(map(numbering(self.model), (step.rule for step in self.walk.steps)))
        return Table("rule_numbers", "The index of each vote's rule.", numbers)

    @cached_property
    def table_bytes(self) -> int:
        """Without packing the stream, which takes most of the time."""
        shapes = [(table.width, len(table.values)) for table in (self._tie_order, *self.cuts.tables) if table]
        if self.bits:
            shapes.append((1, self.bits.size))
        else:
            votes = len(self.walk.steps)
            shapes += [(self._vote_width, votes), (self._token_width, self.walk.tests + votes)]
        size = 0
        for width, length in [*shapes, (max(shapes)[0], 0)]:
            size += (0 if self.target in _SLOW_AT_SHIFTS else -size % width) + width * length
        return size

    @property
    def features(self) -> Features:
        classes, cuts = len(self.model.classes), self.cuts
        key_bits = self.key_bits if self.model.combine == "sum" else 32  # the other ways have int32 scores
        shared = {
            "base": 1,
            "many classes": classes > 2,
            "3 or 4 classes": classes in (3, 4),
            "5 to 8 classes": 5 <= classes <= 8,
            "over 16 classes": classes > 16,
            "over 60 classes": classes > 60,
            "tie order": bool(self._tie_order),
            "32-bit keys": key_bits == 32,
            "64-bit keys": key_bits == 64 and classes > 2,
            "two cut tables": cuts.input_bits is None,
            "wide cuts": cuts.tables[0].width > 1,
            "signed cuts": cuts.tables[0].signed,
            "shifted cuts": cuts.shift > 0,
            "over 50 cuts": len(cuts.cuts) > 50,
            "over 120 cuts": len(cuts.cuts) > 120,
            "over 256 inputs": len(self.model.inputs) > 256,
            "two kinds": len(cuts.kinds) > 1,
            "three kinds": len(cuts.kinds) > 2,
            "over 2 KB": self.table_bytes > 2000,
        }
        if self.bits:
            wide = self.bits.weight_bits + self.rank_bits > 8
            return shared | {"wide votes": wide, "over 16 bits": self.bits.widest > 16}
        return shared | {
            "wide tokens": self._token_width > 1,
            "wide votes": self._vote_width > 1,
            "32-bit votes": self._vote_width > 2,
        }

    @property
    def scorer(self) -> str:
        return "lists in bits" if self.bits else "lists in cells"

    @cached_property
    def flash_bytes(self) -> int:
        code = code_bytes(self.scorer, self.target, self.features) + surcharge(self.model, self.target).base
        return self.table_bytes + code

    @property
    def prices(self) -> BitPrices:
        cut = 8 * sum(table.width for table in self.cuts.tables)
        if not self.bits:
            return BitPrices(8 * (self._token_width + self._vote_width), 8 * self._token_width, cut, 0)
        return BitPrices(self.bits.vote_bits, self.bits.test_bits, cut, 0)

    @cached_property
    def _tie_order(self) -> Table | None:
        return tie_order_table(self.model)

    @property
    def _vote_width(self) -> int:
        return byte_width(0, self.walk.heaviest << self.rank_bits)

    @property
    def _token_width(self) -> int:
        return byte_width(0, self.first_vote + 2 * max(self.walk.pops))

    @property
    def _numbers(self) -> dict[Cut, int]:
        return {cut: number for number, cut in enumerate(self.cuts.cuts)}

    def _bit_table(self, bits: BitFormat) -> Table:
        numbers, ranks = self._numbers, self.ranks
        tokens = [list(bits.tokens(step, ranks[step.rule.label], numbers)) for step in self.walk.steps]
        purpose = "Tests and votes, packed as bits. Each rule stands beside the bytes that are read for it."
        return self._token_table(purpose, bits.pack(tokens), bit_width=8)

    def _cell_tables(self) -> list[Table]:
        numbers, steps = self._numbers, self.walk.steps
        votes = [step.rule.weight << self.rank_bits | self.ranks[step.rule.label] for step in steps]
        tokens = [
            [*(token_of(test, numbers) for test in step.tests), self.first_vote + 2 * step.pop + step.flip]
            for step in steps
        ]
        return [
            Table("votes", f"Each vote: its weight * {2**self.rank_bits} + its class's rank.", votes),
            self._token_table(
                f"A test is 2 * cut + flip, and a vote {self.first_vote} + 2 * pop + flip.",
                tokens,
            ),
        ]

    def _token_table(self, purpose: str, by_step: list[list[int]], bit_width: int = 0) -> Table:
        def lines() -> Iterator[Line]:
            return zip(by_step, (rule_text(self.model, step.rule) for step in self.walk.steps), strict=True)

        return Table("tokens", purpose, list(chain.from_iterable(by_step)), lines, bit_width)


def _candidates(model: Model, target: Target) -> Iterator[Lists]:
    for walk in map(Walk, tries(model)):
        bits = None if target in _SLOW_AT_SHIFTS else bit_format(walk, len(model.classes))
        for cuts in cut_tables(model, walk.cuts):
            yield Lists(model, target, walk, cuts, bits)


def pack(model: Model, target: Target) -> Lists:
    return min(_candidates(model, target), key=lambda each: each.flash_bytes)
