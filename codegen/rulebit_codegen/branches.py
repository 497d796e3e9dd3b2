"""The `branches` layout: the trie as nested `if`s. The fastest."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import NamedTuple

from rulebit_trainer.model import Model, Rule, Target
from rulebit_trainer.prices import BitPrices

from .sizes import Features, code_bytes, code_prices
from .tables import Table, tie_order_table
from .trie import AT_LEAST, Cut, Node, tries
from .ways import surcharge

# What MicroPython's bytecode takes for a typical `if`, a typical vote, and one that is a call.
TEST_BYTECODE, VOTE_BYTECODE, CALL_BYTECODE = 8, 5, 10
# Tests and votes under one `if`. Bytecode jumps reach 16 KB, and viper's on a Cortex-M0+ or an ESP32 2 KB.
_LONGEST_JUMP = {"plain": 600, "viper": 30}
_MOST_LOCALS = 100  # of scores, and of inputs: viper on a Cortex-M0+ reaches 256 words of stack
_TOLL_IN_TESTS = 4  # the flash that is worth spending so that every call makes one test fewer


class Fork(NamedTuple):
    """An `if` on one side of a cut. `otherwise` is its `else`, and may be empty."""

    cut: Cut
    side: bool
    then: list["Fork | Rule"]
    otherwise: list["Fork | Rule"]
    size: int  # tests and votes, itself included


class Copy(NamedTuple):
    """An input that is read once, as `(code >> shift) - bias`, since it is tested often."""

    shift: int = 0
    bias: int = 0

    def threshold(self, code: int) -> int:
        return (code >> self.shift) - self.bias


@dataclass(frozen=True)
class Branches:
    model: Model
    target: Target
    block: list[Fork | Rule]
    tables: Mapping[str, Table] = field(default_factory=dict)
    scorer = "branches"
    table_bytes = 0

    @property
    def size(self) -> int:
        """Tests and votes."""
        return _size(self.block)

    @property
    def scores_in_locals(self) -> bool:
        return self.model.combine == "sum" and len(self.model.classes) <= _MOST_LOCALS

    @property
    def tie_order(self) -> Table | None:
        """For C that searches the scores. A sum's predict has the order in its code."""
        return None if self.model.combine == "sum" else tie_order_table(self.model)

    @property
    def _vote_bytecode(self) -> int:
        return VOTE_BYTECODE if self.model.combine == "sum" else CALL_BYTECODE

    def python_block(self, viper: bool) -> list[Fork | Rule]:
        return _with_short_jumps(self.block, _LONGEST_JUMP["viper" if viper else "plain"])

    @cached_property
    def forks(self) -> list[tuple[Fork, int]]:
        return list(_forks(self.block, 0))

    @cached_property
    def tests_by_input(self) -> Counter[int]:
        return Counter(fork.cut.input for fork, _ in self.forks)

    @cached_property
    def copies(self) -> dict[int, Copy]:
        """The inputs that a call is likely to test several times, if each test passes half of the time."""
        reads: dict[int, float] = defaultdict(float)
        cuts = defaultdict(set)
        for fork, depth in self.forks:
            reads[fork.cut.input] += 0.5**depth
            cuts[fork.cut.input].add(fork.cut)
        least = 1.5 if self.target == "micropython" else 2.5
        often = [index for index, count in Counter(reads).most_common(_MOST_LOCALS) if count >= least]
        return {index: _copy(cuts[index]) for index in sorted(often)}

    @property
    def features(self) -> Features:
        counts: Counter[str] = Counter()
        for fork, _ in self.forks:
            _, index, code = fork.cut
            if copy := self.copies.get(index):
                code = copy.threshold(code)
            counts["tests"] += 1
            counts["tests of x"] += not copy
            counts["tests of x[32] on"] += not copy and index >= 32
            counts["tests of x[128] on"] += not copy and index >= 128
            counts["thresholds beyond 5 bits"] += not 0 <= code < 32
            counts["thresholds beyond 8 bits"] += not 0 <= code < 256
            counts["thresholds beyond 11 bits"] += abs(code) >= 2048
            counts["elses"] += bool(fork.otherwise)
            counts["jumps over 8"] += fork.size > 8
            counts["jumps over 30"] += fork.size > 30
        rules, classes = self.model.rules, len({rule.label for rule in self.model.rules})
        words = classes + len(self.copies)
        return {
            "base": 1,
            **counts,
            "copies": len(self.copies),
            "classes": classes,
            "votes": len(rules),
            "weights beyond 5 bits": sum(rule.weight >= 32 for rule in rules),
            "weights beyond 8 bits": sum(rule.weight >= 256 for rule in rules),
            "32-bit sums": (len(rules) + classes) * (self.model.highest_score > 32767),
            **{
                f"stack over {most} words": (len(rules) + words) * (words > most) for most in (4, 15, 30, 250)
            },
        }

    @property
    def flash_bytes(self) -> int:
        if self.target == "micropython":
            tests = sum(1 for _ in _forks(self.python_block(viper=False), 0))
            return TEST_BYTECODE * tests + self._vote_bytecode * len(self.model.rules)
        extra, order = surcharge(self.model, self.target), self.tie_order
        way = extra.base + extra.vote * len(self.model.rules) + extra.test * len(self.forks)
        return code_bytes(self.scorer, self.target, self.features) + way + (order.size if order else 0)

    @property
    def prices(self) -> BitPrices:
        """Each part bears its share of all that grows with it."""
        if self.target == "micropython":
            toll = _TOLL_IN_TESTS * 8 * TEST_BYTECODE
            return BitPrices(8 * self._vote_bytecode, 8 * TEST_BYTECODE, 0, 0, toll)
        prices = code_prices(self.scorer, self.target)
        bits = {name: 8 * prices.get(name, 0) * amount for name, amount in self.features.items()}
        votes = sum(bits[name] for name in bits if name.startswith(("votes", "weights", "32-bit", "stack")))
        tests = sum(bits[name] for name in bits if name.startswith(("tests", "thresholds", "jumps")))
        extra = surcharge(self.model, self.target)
        vote, test = votes / len(self.model.rules) + 8 * extra.vote, tests / len(self.forks) + 8 * extra.test
        flip, new_class = (8 * prices.get(name, 0) for name in ("elses", "classes"))
        return BitPrices(vote, test, 0, flip, _TOLL_IN_TESTS * test, new_class)


def pack(model: Model, target: Target) -> Branches:
    return Branches(model, target, min(map(_block, tries(model)), key=_size))


def _block(node: Node) -> list[Fork | Rule]:
    block: list[Fork | Rule] = [*node.rules]
    for cut, sides in node.forks().items():
        side = True in sides
        block.append(_fork(cut, side, _block(sides[side]), _block(sides[False]) if len(sides) == 2 else []))
    return block


def _fork(cut: Cut, side: bool, then: list[Fork | Rule], otherwise: list[Fork | Rule]) -> Fork:
    return Fork(cut, side, then, otherwise, 1 + _size(then) + _size(otherwise))


def _size(block: list[Fork | Rule]) -> int:
    return sum(each.size if isinstance(each, Fork) else 1 for each in block)


def _forks(block: list[Fork | Rule], depth: int) -> Iterator[tuple[Fork, int]]:
    for each in block:
        if isinstance(each, Fork):
            yield each, depth
            yield from _forks(each.then + each.otherwise, depth + 1)


def _with_short_jumps(block: list[Fork | Rule], most: int, depth: int = 0) -> list[Fork | Rule]:
    """The same block, in which an `if` that holds too much is repeated, each time with a part of it."""
    result: list[Fork | Rule] = []
    room = max(most - depth, 1)  # each `if` round this one will take a place too
    for each in block:
        if not isinstance(each, Fork) or each.size <= room:
            result.append(each)
            continue
        for side, body in ((each.side, each.then), (not each.side, each.otherwise)):
            parts = _parts(_with_short_jumps(body, most, depth + 1), room - 1)
            result += [_fork(each.cut, side, part, []) for part in parts]
    return result


def _parts(block: list[Fork | Rule], most: int) -> list[list[Fork | Rule]]:
    parts: list[list[Fork | Rule]] = []
    filled = most
    for each in block:
        filled += _size([each])
        if filled > most:
            parts.append([])
            filled = _size([each])
        parts[-1].append(each)
    return parts


def _copy(cuts: set[Cut]) -> Copy:
    """Scaled so that every threshold is a byte, which one instruction compares with, if that can be done."""
    codes = [cut.code for cut in cuts]
    if (min(codes) >= 0 and max(codes) < 256) or any(cut.kind != AT_LEAST for cut in cuts):
        return Copy()
    all_bits = reduce(or_, codes)
    shift = (all_bits & -all_bits).bit_length() - 1
    low, high = min(codes) >> shift, max(codes) >> shift
    if high - low >= 255 or not shift:  # without a shift, the difference could overflow a 16-bit int
        return Copy()
    return Copy(shift, 0 if low >= 0 and high < 256 else low - 1)
