"""A model with edited rules: what stays as it was stored, and what no longer holds."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from io import StringIO
from itertools import islice
from operator import eq

from .errors import InputError, brief
from .limits import MAX_RULES
from .model import Condition, Model, Rule
from .rule_text import RuleReader, tokens_of
from .wording import rule_text, shown

Conditions = tuple[Condition, ...]

_MOST_FAULTS = 20
_LONGEST_TO_SEARCH = 16


def edited(model: Model, text: str) -> Model:
    """The model with the rules of `text`. The InputError lists the faulty lines."""
    rules = _read(model, text.removeprefix("\ufeff"))
    if rules == model.rules:
        return model
    if Counter(rules) != Counter(model.rules):
        model = replace(model, held_out_accuracy=None, held_out_counts=(), trials=())
    try:
        return replace(model, rules=rules)
    except InputError as error:
        raise InputError(f"These rules make no model: {error}. Use smaller weights.") from None


def _read(model: Model, text: str) -> tuple[Rule, ...]:
    lines = _rule_lines(text)
    reader, stored = RuleReader(model), _Stored(model)
    rules: list[Rule] = []
    faults: list[str] = []
    for number, line in lines:
        tokens = tokens_of(line)
        try:
            rules += stored.printed_as(tokens) or map(stored.adapted, reader.read(tokens))
        except InputError as error:
            if len(faults) == _MOST_FAULTS:
                faults.append(f"  Line {number} is faulty too, and the rest was not read.")
                break
            faults.append(f"  line {number}: {brief(str(error))}")
        _check_count(len(rules))
    if faults:
        raise InputError("\n".join(["The rules cannot be read.", *faults]))
    return tuple(rules)


def _rule_lines(text: str) -> list[tuple[int, str]]:
    """Those that are neither blank nor a comment, each with its number."""
    if not text.strip():
        raise InputError("The text is empty. `rulebit rules` writes the rules to start from.")
    numbered = enumerate(StringIO(text, newline=None), 1)
    filled = ((number, line) for number, line in numbered if line.lstrip()[:1] not in ("", "#"))
    lines = list(islice(filled, MAX_RULES + 1))
    _check_count(len(lines))
    return lines


def _check_count(rules: int) -> None:
    if rules > MAX_RULES:
        raise InputError(f"The text has more than {MAX_RULES:,} rules, the limit for a model. Drop some.")


class _Stored:
    """The model's own rules. The device shares code by their order of conditions, which the text hides."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._by_text = defaultdict[tuple[str, ...], deque[Rule]](deque)
        for rule in model.rules:
            self._by_text[tuple(tokens_of(rule_text(model, rule)))].append(rule)

    @cached_property
    def _by_trait(self) -> dict[Hashable, tuple[Conditions, Rule]]:
        """The first rule with each trait: comparing all pairs would take hours in a large model."""
        found: dict[Hashable, tuple[Conditions, Rule]] = {}
        for rule in reversed(self._model.rules):
            visible = shown(self._model, rule.conditions)
            found.update(dict.fromkeys(_traits(visible, rule), (visible, rule)))
        return found

    def printed_as(self, tokens: list[str]) -> list[Rule]:
        """The stored rule with this text, if any. Rules that print alike take turns."""
        if not (alike := self._by_text.get(tuple(tokens))):
            return []
        alike.rotate(-1)
        return [alike[-1]]

    def adapted(self, typed: Rule) -> Rule:
        """`typed`, laid out like the nearest stored rule, whose statistics it keeps if they still hold."""
        wanted = shown(self._model, typed.conditions)
        similar = list(filter(None, map(self._by_trait.get, _traits(wanted, typed))))
        if not similar:
            return replace(typed, conditions=wanted)
        visible, nearest = max(
            similar,
            key=lambda pair: (
                sum(map(eq, pair[0], wanted)),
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


def _traits(visible: Conditions, rule: Rule) -> list[Hashable]:
    """What an edit may leave as it was. Rules that share a trait differ in no input or operator."""
    shape = " ".join(f"{each.input}{each.op}" for each in visible)
    codes = tuple(each.code for each in visible)
    traits: list[Hashable] = [
        (shape, codes, rule.label, rule.weight),
        (shape, codes, rule.label),
        (shape, codes),
        (shape, rule.label, rule.weight),
        shape,
    ]
    if len(codes) <= _LONGEST_TO_SEARCH:  # one cut may have moved
        traits += [(shape, codes[:place], codes[place + 1 :]) for place in range(len(codes))]
    return traits
