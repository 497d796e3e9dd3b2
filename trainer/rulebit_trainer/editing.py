"""A model with edited rules: what stays as it was stored, and what no longer holds."""

import re
from collections import Counter, defaultdict, deque
from dataclasses import replace

from .errors import InputError
from .model import Condition, Model, Rule
from .rule_text import RuleReader, tokens_of
from .wording import rule_text, shown

Conditions = tuple[Condition, ...]


def edited(model: Model, text: str) -> Model:
    """The model with the rules of `text`. The InputError lists every faulty line."""
    rules = _read(model, text.removeprefix("\ufeff"))
    if Counter(rules) != Counter(model.rules):
        model = replace(model, held_out_accuracy=None, held_out_counts=(), trials=())
    try:
        return replace(model, rules=rules)
    except InputError as error:
        raise InputError(f"These rules make no model: {error}. Use smaller weights.") from None


def _read(model: Model, text: str) -> tuple[Rule, ...]:
    if not text.strip():
        raise InputError("The text is empty. `rulebit rules` writes the rules to start from.")
    reader, stored = RuleReader(model), _Stored(model)
    rules: list[Rule] = []
    faults = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if not (tokens := tokens_of(line)):
            continue
        try:
            rules += stored.printed_as(tokens) or map(stored.adapted, reader.read(tokens))
        except InputError as error:
            faults.append(f"  line {number}: {error}")
    if faults:
        raise InputError("\n".join(["The rules cannot be read.", *faults]))
    return tuple(rules)


class _Stored:
    """The model's own rules. The device shares code by their order of conditions, which the text hides."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._by_text = defaultdict[tuple[str, ...], deque[Rule]](deque)
        self._by_shape = defaultdict[object, list[tuple[Conditions, Rule]]](list)
        for rule in model.rules:
            self._by_text[tuple(tokens_of(rule_text(model, rule)))].append(rule)
            visible = shown(model, rule.conditions)
            self._by_shape[_shape(visible)].append((visible, rule))

    def printed_as(self, tokens: list[str]) -> list[Rule]:
        """The stored rule with this text, if any. Rules that print alike take turns."""
        if not (alike := self._by_text.get(tuple(tokens))):
            return []
        alike.rotate(-1)
        return [alike[-1]]

    def adapted(self, typed: Rule) -> Rule:
        """`typed`, laid out like the nearest stored rule, whose statistics it keeps if they still hold."""
        wanted = shown(self._model, typed.conditions)
        if not (similar := self._by_shape.get(_shape(wanted))):
            return replace(typed, conditions=wanted)
        visible, nearest = max(
            similar,
            key=lambda pair: (
                len(set(pair[0]) & set(wanted)),
                pair[1].label == typed.label,
                pair[1].weight == typed.weight,
            ),
        )
        if (visible, nearest.label) == (wanted, typed.label):
            return replace(nearest, weight=typed.weight)
        moved = dict(zip(visible, wanted, strict=True))
        ordered = tuple(dict.fromkeys(moved.get(each, each) for each in nearest.conditions))
        if shown(self._model, ordered) != wanted:  # a hidden condition is no longer implied
            ordered = tuple(dict.fromkeys(moved[each] for each in nearest.conditions if each in moved))
        return replace(typed, conditions=ordered)


def _shape(conditions: Conditions) -> object:
    return tuple((each.input, each.op) for each in conditions)
