"""A trie as one stream of tokens, in bits or in whole cells. docs/generated-code.md gives the format."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from rulebit_trainer.model import Rule

from .trie import Cut, Node, Test

_WIDEST_TOKEN = 24  # a 32-bit window must hold one, up to 7 more bits, and a marker


class Step(NamedTuple):
    """Make `tests`, let `rule` vote, forget the last `pop` tests, and maybe flip the one before them."""

    tests: list[Test]
    rule: Rule
    pop: int
    flip: bool


class Walk:
    """The steps that visit every rule of a trie."""

    def __init__(self, root: Node) -> None:
        self.steps = _steps(root)[0]
        self.cuts: set[Cut] = {cut for step in self.steps for cut, _ in step.tests}
        self.tests = sum(len(step.tests) for step in self.steps)
        self.pops = Counter(step.pop for step in self.steps)
        self.heaviest = max(step.rule.weight for step in self.steps)


def _steps(node: Node) -> tuple[list[Step], int]:
    """The steps below a node, and the last one's pop. Rules come after children, which keeps pops short."""
    if not node.children:
        return [Step([], rule, 0, False) for rule in node.rules], 0
    forks = [_fork_steps(cut, sides) for cut, sides in node.forks().items()]
    forks.sort(key=lambda steps: -steps[-1].pop)
    steps = [step for fork in forks for step in fork] + [Step([], rule, 0, False) for rule in node.rules]
    return steps, steps[-1].pop


def _fork_steps(cut: Cut, sides: dict[bool, Node]) -> list[Step]:
    walks = sorted(((*_steps(child), side) for side, child in sides.items()), key=lambda walk: -walk[1])
    steps, _, side = walks[0]
    steps[0].tests.insert(0, (cut, side))
    if len(walks) == 2:
        steps[-1] = Step(*steps[-1][:3], True)
        steps += walks[1][0]
    tests, rule, pop, _ = steps[-1]
    steps[-1] = Step(tests, rule, pop + 1, False)
    return steps


def token_of(test: Test, numbers: dict[Cut, int]) -> int:
    """Like a vote, a test ends in a flip bit."""
    cut, passes_if_it_holds = test
    return 2 * numbers[cut] + (not passes_if_it_holds)


@dataclass(frozen=True)
class BitFormat:
    """A vote is rank, weight, pop and flip, from the top bit down. Tests take the values above the votes."""

    test_bits: int
    vote_bits: int
    weight_bits: int
    pop_bits: int
    first_test: int
    token_bits: int  # of all tokens together

    @property
    def widest(self) -> int:
        """The bits that the window is kept filled to: whole bytes, which take least code to test."""
        return 16 if max(self.test_bits, self.vote_bits) <= 16 else _WIDEST_TOKEN

    @property
    def size(self) -> int:
        """Bytes, with the zero vote at the end and the marker."""
        return -(-(self.token_bits + self.widest + 1) // 8)

    def tokens(self, step: Step, rank: int, numbers: dict[Cut, int]) -> Iterator[tuple[int, int]]:
        """The value and width of each token of a step. Votes of no weight finish a long pop."""
        for test in step.tests:
            yield self.first_test + token_of(test, numbers), self.test_bits
        vote, pop, most = rank << self.weight_bits | step.rule.weight, step.pop, 2**self.pop_bits - 1
        while pop > most:
            yield (vote << self.pop_bits | most) << 1, self.vote_bits
            vote, pop = 0, pop - most
        yield (vote << self.pop_bits | pop) << 1 | step.flip, self.vote_bits

    def pack(self, steps: list[list[tuple[int, int]]]) -> list[list[int]]:
        """The bytes that the scorer reads during each step: its window, run backwards from the end."""
        window, held, read = 0, self.widest, []
        for tokens in reversed(steps):
            read.append(list[int]())
            for value, width in reversed(tokens):
                while held + width > self.widest + 7:
                    held -= 8
                    read[-1].insert(0, window >> held)
                    window &= (1 << held) - 1
                window, held = value << held | window, held + width
        size = held // 8 + 1
        read[-1][:0] = ((window << 1 | 1) << 8 * size - held - 1).to_bytes(size, "little")
        return read[::-1]


def bit_format(walk: Walk, classes: int) -> BitFormat | None:
    """The shortest, or None if votes are too wide."""
    formats = (each for pop_bits in (1, 2, 3) for each in _formats(walk, classes, pop_bits))
    return min(formats, key=lambda each: each.size, default=None)


def _formats(walk: Walk, classes: int, pop_bits: int) -> Iterator[BitFormat]:
    weight_bits, most = walk.heaviest.bit_length(), 2**pop_bits - 1
    votes = sum(steps * max(-(-pop // most), 1) for pop, steps in walk.pops.items())
    vote_values = classes << weight_bits + pop_bits + 1
    narrowest = (2 * len(walk.cuts)).bit_length()
    for test_bits in (narrowest, narrowest + 1):
        free = 2**test_bits - 2 * len(walk.cuts)
        vote_bits = next(bits for bits in count() if free << bits >= vote_values << test_bits)
        if max(test_bits, vote_bits) <= _WIDEST_TOKEN:
            token_bits = walk.tests * test_bits + votes * vote_bits
            yield BitFormat(test_bits, vote_bits, weight_bits, pop_bits, free, token_bits)
