"""Rules as paths of two-sided tests, sharing what they have in common. `lists` and `branches` start here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from rulebit_trainer.errors import InputError
from rulebit_trainer.model import MISSING, Condition, Model, Rule
from rulebit_trainer.wording import condition_text, quoted

LONGEST_PATH = 30  # one bit a test, in an integer that 32-bit MicroPython holds without allocating
AT_LEAST, EQUAL, PRESENT = range(3)
PRESENT_CODE = MISSING + 1


class Cut(NamedTuple):
    """`x[input] == code` if its kind is EQUAL, else `x[input] >= code`."""

    kind: int
    input: int
    code: int


Test = tuple[Cut, bool]
"""A cut, and the outcome that passes."""


class Node:
    """The rules whose path ends here, and the tests that lead further."""

    __slots__ = ("children", "rules")

    def __init__(self) -> None:
        self.rules: list[Rule] = []
        self.children: dict[Test, Node] = {}

    def forks(self) -> dict[Cut, dict[bool, "Node"]]:
        """The children by cut: one side of it, or both."""
        forks: dict[Cut, dict[bool, Node]] = {}
        for (cut, side), child in self.children.items():
            forks.setdefault(cut, {})[side] = child
        return forks


def tries(model: Model) -> Iterator[Node]:
    """The root of each trie worth trying. A learner that orders its conditions did so to share them."""
    paths = [rule.conditions for rule in model.rules]
    yield _trie(model, paths)
    if all(list(path) == sorted(path) for path in paths):
        uses = Counter(condition for path in paths for condition in path)
        yield _trie(model, (sorted(path, key=uses.__getitem__, reverse=True) for path in paths))


def numbering(model: Model) -> Callable[[Rule], int]:
    """Gives each rule of a trie its index in the model. Ask once a rule: one object may stand at several."""
    indices = defaultdict(list)
    for index, rule in enumerate(model.rules):
        indices[id(rule)].append(index)
    return lambda rule: indices[id(rule)].pop()


def cut_text(model: Model, cut: Cut) -> str:
    each = model.inputs[cut.input]
    if cut.kind == PRESENT:
        return f"{quoted(each.name)} is not missing"
    return condition_text(each, Condition(cut.input, "==" if cut.kind == EQUAL else ">=", cut.code))


def _trie(model: Model, paths: Iterable[Sequence[Condition]]) -> Node:
    root = Node()
    known: dict[tuple[int, str, int], tuple[Test, Test | None]] = {}
    for number, (rule, path) in enumerate(zip(model.rules, paths, strict=True), 1):
        tests, present = [], set()
        for condition in path:
            key = condition.input, condition.op, condition.code
            test, guard = known.get(key) or known.setdefault(key, _tests(model, condition))
            tests.append(test)
            if guard and condition.input not in present:
                tests.append(guard)
            if condition.op != "missing":
                present.add(condition.input)
        if len(tests) > LONGEST_PATH:
            raise InputError(
                f"Rule {number} takes {len(tests)} tests, and the limit of the lists and branches layouts "
                f"is {LONGEST_PATH}. Use the masks layout."
            )
        node = root
        for test in tests:
            node = node.children.get(test) or node.children.setdefault(test, Node())
        node.rules.append(rule)
    return root


def _tests(model: Model, condition: Condition) -> tuple[Test, Test | None]:
    """The condition's test, and the one that must follow if MISSING would pass the first."""
    has_gaps = model.inputs[condition.input].reserves_missing
    presence = Cut(PRESENT, condition.input, PRESENT_CODE)
    cut = Cut(EQUAL if condition.op in ("==", "!=") else AT_LEAST, condition.input, condition.code)
    if condition.op == "missing" or (cut.kind == AT_LEAST and cut.code == PRESENT_CODE and has_gaps):
        cut = presence
    side = condition.op in (">=", "==")
    guarded = condition.op in ("<", "!=") and has_gaps
    return (cut, side), (presence, True) if guarded else None
