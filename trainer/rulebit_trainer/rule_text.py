"""Reads one line of the rules' text form, which wording.py writes. docs/editing.md describes it."""

import json
import math
import re
import struct
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from itertools import chain, product

from .errors import InputError, listing
from .model import MAX_CODE, MAX_WEIGHT, MIN_CODE, Condition, Input, Model, Rule
from .wording import conditions_text, quoted, reading_text, unit_of

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf'{_STRING}|#.*|[<>=!≤≥≠]+|[^\s<>=!≤≥≠"#]+|"')
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.IGNORECASE)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_SPELLINGS = {"=": "==", "is": "==", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!="} | {o: o for o in _MIRRORED}
_MOST_ALTERNATIVES = 64

Tokens = list[str]
Alternatives = list[tuple[Condition, ...]]
"""Sets of conditions that exclude each other. Only `!=` on a number has two: below and above."""


def tokens_of(line: str) -> Tokens:
    """The line's words, signs and quoted names, less its comment."""
    return [token for token in _TOKEN.findall(line) if not token.startswith("#")]


class RuleReader:
    """Reads rules against a model's inputs and classes. A fault is an InputError that suggests a cure."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._inputs = {each.name: index for index, each in enumerate(model.inputs)}
        self._classes = {str(label): index for index, label in enumerate(model.classes)}

    def read(self, tokens: Tokens) -> list[Rule]:
        """One rule, or several of which at most one holds at a time."""
        if '"' in tokens:
            raise InputError("A quote is not closed. Add the closing quote.")
        parts = _split(tokens[1:], "then")
        if tokens[0].lower() != "if" or len(parts) != 2:
            raise InputError("This is no rule. Write `if CONDITION then CLASS +WEIGHT`, or # for a comment.")
        if len(_split(parts[0], "or")) > 1:
            raise InputError("A rule has no `or`. Write one rule for each case.")
        choices = [each for test in _split(parts[0], "and") for each in self._test(test)]
        label, weight = self._vote(parts[1])
        if math.prod(map(len, choices)) > _MOST_ALTERNATIVES:
            raise InputError("Too many numbers are tested with !=. Use < and > for some.")
        cases = [tuple(dict.fromkeys(chain(*case))) for case in product(*choices)]
        if possible := [case for case in cases if not self._clash(case)]:
            return [Rule(case, label, weight) for case in possible]
        clash = conditions_text(self._model, self._clash(cases[0]))
        raise InputError(f"No reading meets `{clash}`. Change or drop one of these conditions.")

    def _vote(self, tokens: Tokens) -> tuple[int, int]:
        if len(tokens) < 2 or not _NUMBER.fullmatch(tokens[-1]):
            usual = sorted(rule.weight for rule in self._model.rules) or [1]
            example = f"{'+' if self._model.combine == 'sum' else 'weight '}{usual[len(usual) // 2]}"
            raise InputError(f"Put a class and a weight after `then`, such as `then CLASS {example}`.")
        *name, number = tokens
        if len(name) > 1 and name[-1].lower() in ("+", "weight"):
            name.pop()
        label, weight = _index("class", _text(name), self._classes), Decimal(number)
        if not 1 <= weight <= MAX_WEIGHT or weight != int(weight):
            raise InputError(
                f"The weight {number} is not allowed. Use a whole number from 1 to {MAX_WEIGHT}; "
                "to count against a class, vote for the others."
            )
        return label, int(weight)

    def _test(self, tokens: Tokens) -> list[Alternatives]:
        match _operands_and_operators(tokens):
            case [[_, *_] as left, [_, *_] as right], [op]:
                if _text(left) not in self._inputs and _NUMBER.fullmatch(_text(left)):
                    left, op, right = right, _MIRRORED[op], left
                return [self._comparison(left, op, right)]
            case [[_, *_] as low, [_, *_] as name, [_, *_] as high], [first, second]:
                return [self._comparison(name, _MIRRORED[first], low), self._comparison(name, second, high)]
        raise InputError(
            f"`{' '.join(tokens)}` is no condition. Write `NAME >= 5`, `1 <= NAME < 5` or `NAME is X`, "
            "with `and` between conditions."
        )

    def _comparison(self, name: Tokens, op: str, value: Tokens) -> Alternatives:
        index = _index("input", _text(name), self._inputs)
        each, text = self._model.inputs[index], _text(value)
        if value == ["missing"] or (value[0].lower() == "missing" and text not in each.categories):
            return [(_gap(index, each, op),)]
        if each.kind != "category":
            return _cuts(index, each, op, text)
        if op not in ("==", "!="):
            raise InputError(f"{quoted(each.name)} has categories, with no order. Use `is` or `is not`.")
        codes = {category: code for code, category in enumerate(each.categories)}
        return [(Condition(index, "==" if op == "==" else "!=", _index("category", text, codes)),)]

    def _clash(self, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        """The conditions on an input that no code meets together, if there are such."""
        for index in dict.fromkeys(condition.input for condition in conditions):
            same_input = tuple(condition for condition in conditions if condition.input == index)
            spans = [condition.span(self._model.inputs[index]) for condition in same_input]
            codes = range(max(span.low for span in spans), min(span.high for span in spans) + 1)
            if not any(all(span.holds(code) for span in spans) for code in codes):
                return same_input
        return ()


def _split(tokens: Tokens, keyword: str) -> list[Tokens]:
    parts: list[Tokens] = [[]]
    for token in tokens:
        if token.lower() == keyword:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _operands_and_operators(tokens: Tokens) -> tuple[list[Tokens], list[str]]:
    operands: list[Tokens] = [[]]
    operators: list[str] = []
    for previous, token in zip(["", *tokens], tokens, strict=False):
        if (previous.lower(), token.lower()) == ("is", "not"):
            operators[-1] = "!="
        elif token.lower() in _SPELLINGS:
            operators.append(_SPELLINGS[token.lower()])
            operands.append([])
        elif token[0] in "<>=!≤≥≠":
            raise InputError(f"{token} is no comparison. Use one of {' '.join(_MIRRORED)}.")
        else:
            operands[-1].append(token)
    return operands, operators


def _text(tokens: Tokens) -> str:
    try:
        return " ".join(json.loads(token, strict=False) if token[0] == '"' else token for token in tokens)
    except ValueError:
        raise InputError(f"{' '.join(tokens)} has a stray backslash. Write \\\\ for a backslash.") from None


def _index(kind: str, name: str, known: dict[str, int]) -> int:
    if name not in known:
        raise InputError(f"The model has no {kind} {quoted(name)}. {_suggestion(name, known)}")
    return known[name]


def _suggestion(name: str, known: Iterable[str]) -> str:
    folded = {each.casefold(): each for each in known}
    close: Sequence[str] = get_close_matches(name.casefold(), folded, 1)
    return f"Did you mean {quoted(folded[close[0]])}?" if close else f"It has {listing(known)}."


def _gap(index: int, each: Input, op: str) -> Condition:
    if op not in ("==", "!="):
        raise InputError("A missing reading has no order. Write `is missing` or `is not missing`.")
    if not each.reserves_missing:
        raise InputError(
            f"{quoted(each.name)} had no gaps in training, so a missing reading counts as "
            f"{reading_text(each, each.fill)}. Drop this condition."
        )
    return Condition(index, "missing") if op == "==" else Condition(index, ">=", each.lowest_code)


def _cuts(index: int, each: Input, op: str, number: str) -> Alternatives:
    if not _NUMBER.fullmatch(number):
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
