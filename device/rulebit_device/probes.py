"""Rows made to catch generated code at the edges that data seldom reaches."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from rulebit_trainer.model import MAX_CODE, MIN_CODE, MISSING, Condition, Input, Model, Rule

from .effort import draw

_EXTREME_CODES = (MIN_CODE, MIN_CODE + 1, -1, 0, 256, MAX_CODE - 1, MAX_CODE)
_EDGES = (
    MIN_CODE,
    MIN_CODE + 1,
    MIN_CODE + 2,
    0,
    1,
    MAX_CODE,
    MAX_CODE + 1,
)  # where encode saturates or rounds
_RANDOM_ROWS = 64
_FLOATS_A_CUT = 6
# As bits, without the sign: zero, denormals, the least and the greatest normal, infinity, and NaNs.
_SPECIAL_FLOATS = (0, 1, 0x7F_FFFF, 0x80_0000, 0x7F7F_FFFF, 0x7F80_0000, 0x7F80_0001, 0x7FC0_0000, 2**31 - 1)


def code_probes(model: Model, codes: NDArray[np.int16], most: int | None = None) -> NDArray[np.int16]:
    """Rows of codes on both sides of every condition of every rule, and at the ends of int16.

    Each of the former meets the rule's other conditions, so a misplaced cut changes which rules fire.
    Inputs that the rule does not test take their values from the rows of `codes` in turn.
    For about `most` rows, only some of the rules are probed.
    """
    probes = [np.full(len(model.inputs), code, np.int16) for code in _EXTREME_CODES]
    seen: set[Condition] = set()
    rules = _rules_to_probe(model.rules, most)
    for number, rule in enumerate(rules):
        firing = _firing_row(model, rule, codes[number % len(codes)])
        for condition in rule.conditions:
            for code in _codes_to_try(condition, thoroughly=condition not in seen):
                probes.append(firing.copy())
                probes[-1][condition.input] = code
            seen.add(condition)
    if model.combine != "sum":
        probes += _crowded_rows(model, rules, codes[0])
    mixed = np.random.default_rng(0).choice(_EXTREME_CODES, (_RANDOM_ROWS, len(model.inputs)))
    distinct = dict.fromkeys(row.tobytes() for row in [*probes, *mixed.astype(np.int16)])
    return np.frombuffer(b"".join(distinct), np.int16).reshape(-1, len(model.inputs))


def _rules_to_probe(rules: Sequence[Rule], most: int | None) -> list[Rule]:
    probes = 5 * sum(len(rule.conditions) for rule in rules)  # two for a condition that was seen, else six
    return [rules[at] for at in draw(len(rules), most and 1 + most * len(rules) // max(probes, 1))]


def _crowded_rows(
    model: Model, rules: list[Rule], background: NDArray[np.int16]
) -> Iterator[NDArray[np.int16]]:
    """Rows that meet ever more rules of one class, so that votes have to displace each other."""
    rows = [background] * len(model.classes)
    for rule in rules:
        rows[rule.label] = _firing_row(model, rule, rows[rule.label])
        yield rows[rule.label]


def _codes_to_try(condition: Condition, thoroughly: bool) -> Iterator[int]:
    yield condition.code
    yield condition.code - 1 if condition.op in (">=", "<") else condition.code ^ 1
    if thoroughly:
        yield from (max(condition.code - 1, MIN_CODE), min(condition.code + 1, MAX_CODE))
        yield from (MIN_CODE, MIN_CODE + 1, MAX_CODE)


def _firing_row(model: Model, rule: Rule, background: NDArray[np.int16]) -> NDArray[np.int16]:
    """`background`, changed to meet the rule's conditions unless they contradict each other."""
    row = background.copy()
    for index in {condition.input for condition in rule.conditions}:
        own = [condition for condition in rule.conditions if condition.input == index]
        row[index] = _code_that_meets(own, model.inputs[index])
    return row


def _code_that_meets(conditions: list[Condition], tested: Input) -> int:
    codes = {op: [each.code for each in conditions if each.op == op] for op in (">=", "<", "==", "!=")}
    if codes["=="]:
        return codes["=="][0]
    if codes["!="]:
        return min(set(range(len(codes["!="]) + 1)) - set(codes["!="]))
    if codes[">="]:
        return max(codes[">="])
    return max(min(codes["<"]) - 1, tested.lowest_code) if codes["<"] else MISSING


def cut_codes(model: Model) -> list[list[int]]:
    """For each input, the code of every condition on it."""
    codes: list[list[int]] = [[] for _ in model.inputs]
    for rule in model.rules:
        for condition in rule.conditions:
            codes[condition.input].append(condition.code)
    return codes


def reading_probes(model: Model, most: int | None = None) -> NDArray[np.float32]:
    """Rows of floats that give each input every special value and the neighbours of its cuts.

    For about `most` rows, only some of the cuts are probed.
    """
    cuts = [sorted(set(codes)) for codes in cut_codes(model)]
    columns = [
        _floats_to_try(
            each, {*_EDGES, *(codes[at] for at in draw(len(codes), most and most // _FLOATS_A_CUT))}
        )
        for each, codes in zip(model.inputs, cuts, strict=True)
    ]
    rows = max(map(len, columns))
    # Rolled, so that a row mixes kinds of value, and code that reads the wrong column is caught.
    return np.stack([np.roll(np.resize(each, rows), shift) for shift, each in enumerate(columns)], axis=1)


def _floats_to_try(tested: Input, codes: set[int]) -> NDArray[np.float32]:
    steps = np.array([*sorted(codes), len(tested.categories) - 1, len(tested.categories)], np.float64)
    with np.errstate(over="ignore"):
        edges = np.ldexp(np.append(steps, steps + 0.5) + tested.offset, -tested.exponent).astype(np.float32)
        around = [np.nextafter(edges, np.float32(side)) for side in (-np.inf, np.inf)]
    every_exponent = np.arange(255) << 23 | np.random.default_rng(0).integers(2**23, size=255)
    bits = np.append(_SPECIAL_FLOATS, every_exponent).astype(np.uint32)
    return np.concatenate([edges, *around, bits.view(np.float32), (bits | 2**31).view(np.float32)])
