"""The `masks` layout: each interval of each input has a bitmask of the rules that it lets through."""

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from operator import xor

from rulebit_trainer.model import MAX_CODE, MIN_CODE, Input, Model, Span, Target
from rulebit_trainer.prices import BitPrices
from rulebit_trainer.wording import interval_text, quoted, rule_text

from .sizes import Features, code_bytes
from .tables import UNSIGNED, Line, Table, by_name, labelled_table, tie_order_table
from .ways import surcharge


@dataclass(frozen=True)
class Masks:
    model: Model
    target: Target
    spans: dict[int, list[tuple[int, Span]]]  # by input: each condition's rule, and the codes that pass
    cuts: dict[int, list[int]]  # by input
    scorer = "masks"

    @property
    def word_bits(self) -> int:
        rules = len(self.model.rules)
        return 8 if self.target == "micropython" or rules <= 8 else 16 if rules <= 16 else 32

    @property
    def words(self) -> int:
        """In the mask of one interval."""
        return -(-len(self.model.rules) // self.word_bits)

    @cached_property
    def intervals(self) -> int:
        return sum(len(each) + 1 for each in self.cuts.values())

    @cached_property
    def tables(self) -> dict[str, Table]:
        inputs, cut_counts, cuts, *of_rules = self._small_tables.values()
        return by_name(inputs, cut_counts, cuts, self._mask_table(), *of_rules)

    @property
    def table_bytes(self) -> int:
        """Without making the masks, which may be far too many to hold."""
        masks = self.intervals * self.words * self.word_bits // 8
        return masks + sum(table.size for table in self._small_tables.values())

    @property
    def features(self) -> Features:
        classes, used = len(self.model.classes), len(self.cuts)
        return {
            "base": 1,
            "many classes": classes > 2,
            "3 to 8 classes": 3 <= classes <= 8,
            "over 14 classes": classes > 14,
            "over 120 classes": classes > 120,
            "tie order": "tie_order" in self._small_tables,
            "several inputs": used > 1,
            "2 to 4 inputs": 2 <= used <= 4,
            "over 30 inputs": used > 30,
            "over 250 inputs": used > 250,
            "several words": self.words > 1,
            "over 256 intervals": self.intervals > 256,
            **{f"16-bit {name}": table.width > 1 for name, table in self._small_tables.items()},
            "16-bit masks": self.word_bits > 8,
            "32-bit masks": self.word_bits == 32,
        }

    @property
    def flash_bytes(self) -> int:
        code = code_bytes(self.scorer, self.target, self.features) + surcharge(self.model, self.target).base
        return self.table_bytes + code

    @property
    def prices(self) -> BitPrices:
        cuts, labels, weights = (self._small_tables[name].width for name in ("cuts", "labels", "weights"))
        return BitPrices(
            self.intervals + 8 * (labels + weights), 0, self.words * self.word_bits + 8 * cuts, 0
        )

    @cached_property
    def _small_tables(self) -> dict[str, Table]:
        model, cuts = self.model, self.cuts

        def names() -> Iterator[str]:
            return (quoted(model.inputs[index].name) for index in cuts)

        return by_name(
            labelled_table("inputs", "The inputs that the rules test.", list(cuts), names),
            Table("cut_counts", "How many cuts each of them has.", [len(each) for each in cuts.values()]),
            Table(
                "cuts",
                "The code at which each interval but the first begins.",
                [cut for each in cuts.values() for cut in each],
                lambda: zip(cuts.values(), names(), strict=True),
            ),
            Table("labels", "Each rule's class.", [rule.label for rule in model.rules]),
            labelled_table(
                "weights",
                "Each rule's weight.",
                [rule.weight for rule in model.rules],
                lambda: (f"{number}: {rule_text(model, rule)}" for number, rule in enumerate(model.rules)),
            ),
            tie_order_table(model),
        )

    def _mask_table(self) -> Table:
        row = struct.Struct(f"<{self.words}{UNSIGNED[self.word_bits // 8]}")
        rows = [
            row.unpack(mask.to_bytes(row.size, "little"))
            for index, cuts in self.cuts.items()
            for mask in _interval_masks(self.spans[index], cuts, len(self.model.rules))
        ]

        def lines() -> Iterator[Line]:
            texts = (_interval_texts(self.model.inputs[index], cuts) for index, cuts in self.cuts.items())
            return zip(rows, chain.from_iterable(texts), strict=True)

        purpose = "Bit r is set if the interval lets rule r through."
        return Table("masks", purpose, list(chain.from_iterable(rows)), lines, self.word_bits)


def pack(model: Model, target: Target) -> Masks:
    spans = _spans_by_input(model)
    return Masks(model, target, spans, {index: _cuts(spans[index]) for index in sorted(spans)})


def _spans_by_input(model: Model) -> dict[int, list[tuple[int, Span]]]:
    spans = defaultdict(list)
    for number, rule in enumerate(model.rules):
        for condition in rule.conditions:
            spans[condition.input].append((number, condition.span(model.inputs[condition.input])))
    return spans


def _cuts(spans: list[tuple[int, Span]]) -> list[int]:
    edges = {edge for _, span in spans for edge in (span.low, span.high + 1)}
    edges |= {edge for _, span in spans if span.has_hole for edge in (span.hole, span.hole + 1)}
    return sorted(edges - {MIN_CODE, MAX_CODE + 1})


def _interval_masks(spans: list[tuple[int, Span]], cuts: list[int], n_rules: int) -> list[int]:
    # Bit i of a rule's entry is set if interval i passes all its conditions on this input.
    passing: dict[int, int] = defaultdict(lambda: -1)
    for rule, span in spans:
        first, last = bisect_right(cuts, span.low), bisect_right(cuts, span.high)
        passing[rule] &= (2 << last) - (1 << first) if span.low <= span.high else 0
        if span.has_hole:
            passing[rule] &= ~(1 << bisect_right(cuts, span.hole))
    # Each mask differs from the one before it in few rules, so only the changes are visited.
    changes = [0] * (len(cuts) + 2)
    changes[0] = (1 << n_rules) - 1
    for rule, intervals in passing.items():
        edges = intervals ^ (intervals << 1 | 1)
        while edges:
            edge = edges.bit_length() - 1
            changes[edge] ^= 1 << rule
            edges ^= 1 << edge
    return list(accumulate(changes[:-1], xor))


def _interval_texts(each: Input, cuts: list[int]) -> Iterator[str]:
    for low, end in zip([MIN_CODE, *cuts], [*cuts, MAX_CODE + 1], strict=True):
        yield interval_text(each, low, end)
