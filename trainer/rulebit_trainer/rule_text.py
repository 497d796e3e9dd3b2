"""Reads one line of the rules' text form, which wording.py writes. docs/editing.md describes it."""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from itertools import chain, groupby, product
from unicodedata import normalize

from .errors import InputError, listing
from .model import MAX_WEIGHT, Condition, Model, Rule
from .typed_cuts import NUMBER, Alternatives, cut_conditions, gap_condition
from .wording import conditions_text, quoted

# No pattern may go back over what it has read, or a long line would take for ever.
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_TOKEN = re.compile(rf'{_STRING.pattern}|["#].*|[<>=!≤≥≠]+|[^\s<>=!≤≥≠"#]+')
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_SPELLINGS = {"=": "==", "is": "==", "≤": "<=", "≥": ">=", "≠": "!=", "<>": "!="} | {o: o for o in _MIRRORED}
_MOST_UNEQUAL = 6  # each != on a number doubles the rules of its line
_LETTERS_TO_COMPARE = 60

Tokens = list[str]


def tokens_of(line: str) -> Tokens:
    """The line's words, signs and quoted names, less its comment."""
    return [token for token in _TOKEN.findall(line) if not token.startswith("#")]


class RuleReader:
    """Reads rules against a model's inputs and classes. A fault is an InputError that suggests a cure."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._inputs = {each.name: index for index, each in enumerate(model.inputs)}
        self._categories = [{name: code for code, name in enumerate(e.categories)} for e in model.inputs]
        self._known_tests = cache(self._test)  # rules share most of their conditions
        self._classes = {str(label): index for index, label in enumerate(model.classes)}

    def read(self, tokens: Tokens) -> list[Rule]:
        """One rule, or several of which at most one holds at a time."""
        if tokens[-1][0] == '"' and not _STRING.fullmatch(tokens[-1]):
            raise InputError("A quote is not closed. Add the closing quote.")
        parts = _split(tokens[1:], "then")
        if tokens[0].lower() != "if" or len(parts) != 2:
            raise InputError(
                f"`{' '.join(tokens)}` is no rule. "
                "Write `if CONDITION then CLASS +WEIGHT`, or # for a comment."
            )
        if len(_split(parts[0], "or")) > 1:
            raise InputError("A rule has no `or`. Write one rule for each case.")
        choices = [each for test in _split(parts[0], "and") for each in self._known_tests(*test)]
        label, weight = self._vote(parts[1])
        if sum(len(each) > 1 for each in choices) > _MOST_UNEQUAL:
            raise InputError("Too many numbers are tested with !=. Use < and > for some.")
        cases = [tuple(dict.fromkeys(chain(*case))) for case in product(*choices)]
        if possible := [case for case in cases if not self._clash(case)]:
            return [Rule(case, label, weight) for case in possible]
        clash = conditions_text(self._model, self._clash(cases[0]))
        raise InputError(f"No reading meets `{clash}`. Change or drop one of these conditions.")

    def _vote(self, tokens: Tokens) -> tuple[int, int]:
        if len(tokens) < 2 or not NUMBER.fullmatch(tokens[-1]):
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

    def _test(self, *tokens: str) -> list[Alternatives]:
        match _operands_and_operators(tokens):
            case [[_, *_] as left, [_, *_] as right], [op]:
                if _text(left) not in self._inputs and NUMBER.fullmatch(_text(left)):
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
        if value == ["missing"] or (value[0].lower() == "missing" and text not in self._categories[index]):
            return [(gap_condition(index, each, op),)]
        if each.kind != "category":
            return cut_conditions(index, each, op, text)
        if op not in ("==", "!="):
            raise InputError(f"{quoted(each.name)} has categories, with no order. Use `is` or `is not`.")
        code = _index("category", text, self._categories[index])
        return [(Condition(index, "==" if op == "==" else "!=", code),)]

    def _clash(self, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        """The conditions on an input that no code meets together, if there are such."""
        for index, group in groupby(sorted(conditions), key=lambda condition: condition.input):
            same_input = tuple(group)
            spans = [condition.span(self._model.inputs[index]) for condition in same_input]
            codes = range(max(span.low for span in spans), min(span.high for span in spans) + 1)
            holes = {span.hole for span in spans if span.has_hole}
            if all(code in holes for code in codes):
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


def _operands_and_operators(tokens: Sequence[str]) -> tuple[list[Tokens], list[str]]:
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
    if name in known:
        return known[name]
    # An accent can be stored in two ways that look the same, and editors differ.
    composed = normalize("NFC", name)
    alike = [index for each, index in known.items() if normalize("NFC", each) == composed]
    if len(alike) != 1:
        raise InputError(f"The model has no {kind} {quoted(name)}. {_suggestion(name, known)}")
    return alike[0]


def _suggestion(name: str, known: Iterable[str]) -> str:
    folded = {each.casefold()[:_LETTERS_TO_COMPARE]: each for each in known}
    close = get_close_matches(name.casefold()[:_LETTERS_TO_COMPARE], folded, 1)
    return f"Did you mean {quoted(folded[close[0]])}?" if close else f"It has {listing(known)}."
