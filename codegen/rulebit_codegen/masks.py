"""The `masks` layout: each interval of each input has a bitmask of the rules that it lets through."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice
from operator import xor

from rulebit_trainer.model import MAX_CODE, MIN_CODE, Input, Model, Span, Target
from rulebit_trainer.prices import BitPrices
from rulebit_trainer.wording import interval_text, quoted, rule_text

from .sizes import Features, code_bytes
from .tables import Line, Table, by_name, labelled_table, tie_order_table
from .ways import surcharge


@dataclass(frozen=True)
class Masks:
    model: Model
    target: Target
    tables: dict[str, Table]
    word_bits: int
    words: int  # in the mask of one interval
    intervals: int
    scorer = "masks"

    @property
    def table_bytes(self) -> int:
        return sum(table.size for table in self.tables.values())

    @property
    def features(self) -> Features:
        classes, used = len(self.model.classes), len(self.tables["inputs"].values)
        return {
            "base": 1,
            "many classes": classes > 2,
            "3 to 8 classes": 3 <= classes <= 8,
            "over 14 classes": classes > 14,
            "over 120 classes": classes > 120,
            "tie order": "tie_order" in self.tables,
            "several inputs": used > 1,
            "2 to 4 inputs": 2 <= used <= 4,
            "over 30 inputs": used > 30,
            "over 250 inputs": used > 250,
            "several words": self.words > 1,
            "over 256 intervals": self.intervals > 256,
            **{f"16-bit {name}": table.width > 1 for name, table in self.tables.items()},
            "32-bit masks": self.word_bits == 32,
        }

    @property
    def flash_bytes(self) -> int:
        code = code_bytes(self.scorer, self.target, self.features) + surcharge(self.model, self.target).base
        return self.table_bytes + code

    @property
    def prices(self) -> BitPrices:
        vote = self.intervals + 8 * (self.tables["labels"].width + self.tables["weights"].width)
        return BitPrices(vote, 0, self.words * self.word_bits + 8 * self.tables["cuts"].width, 0)


def pack(model: Model, target: Target) -> Masks:
    rules, spans = model.rules, _spans_by_input(model)
    word_bits = 8 if target == "micropython" or len(rules) <= 8 else 16 if len(rules) <= 16 else 32
    words = -(-len(rules) // word_bits)
    cuts = {index: _cuts(spans[index]) for index in sorted(spans)}
    masks = [mask for index in cuts for mask in _interval_masks(spans[index], cuts[index], len(rules))]
    values = [word for mask in masks for word in _split(mask, word_bits, words)]

    def names() -> Iterator[str]:
        return (quoted(model.inputs[index].name) for index in cuts)

    def mask_lines() -> Iterator[Line]:
        remaining = iter(values)
        for index in cuts:
            for text in _interval_texts(model.inputs[index], cuts[index]):
                yield list(islice(remaining, words)), text

    tables = by_name(
        labelled_table("inputs", "The inputs that the rules test.", list(cuts), names),
        Table("cut_counts", "How many cuts each of them has.", [len(each) for each in cuts.values()]),
        Table(
            "cuts",
            "The code at which each interval but the first begins.",
            [cut for each in cuts.values() for cut in each],
            lambda: zip(cuts.values(), names(), strict=True),
        ),
        Table("masks", "Bit r is set if the interval lets rule r through.", values, mask_lines, word_bits),
        Table("labels", "Each rule's class.", [rule.label for rule in rules]),
        labelled_table(
            "weights",
            "Each rule's weight.",
            [rule.weight for rule in rules],
            lambda: (f"{number}: {rule_text(model, rule)}" for number, rule in enumerate(rules)),
        ),
        tie_order_table(model),
    )
    return Masks(model, target, tables, word_bits, words, len(masks))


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


def _split(mask: int, word_bits: int, words: int) -> list[int]:
    size = word_bits // 8
    data = mask.to_bytes(size * words, "little")
    return [int.from_bytes(data[at : at + size], "little") for at in range(0, len(data), size)]


def _interval_texts(each: Input, cuts: list[int]) -> Iterator[str]:
    for low, end in zip([MIN_CODE, *cuts], [*cuts, MAX_CODE + 1], strict=True):
        yield interval_text(each, low, end)
