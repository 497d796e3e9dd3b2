"""Rules in the user's names and units."""

import json
import math
import re
from decimal import ROUND_CEILING, Context, Decimal
from functools import cache, lru_cache
from itertools import count, groupby
from operator import attrgetter

from .model import MAX_CODE, MISSING, Condition, Input, Model, Rule

KEYWORDS = frozenset({"if", "and", "or", "then", "is", "not", "missing"})

_REMEMBERED = 1 << 17  # names, and cuts: the rules of a large model keep coming back to them
_input_of = attrgetter("input")


@lru_cache(_REMEMBERED, typed=True)
def quoted(name: object) -> str:
    """A name as it is if it is one plain word, else as a JSON string with nothing unprintable in it."""
    text = str(name)
    if re.fullmatch(r"\w[\w.\-]*|-\d+", text) and text.lower() not in KEYWORDS:
        return text
    escaped = (json.dumps(letter, ensure_ascii=not letter.isprintable())[1:-1] for letter in text)
    return f'"{"".join(escaped)}"'


def unit_of(each: Input) -> tuple[float, float]:
    """The reading at which code 0 starts, and the width of a code."""
    return each.unit or (math.ldexp(each.offset, -each.exponent), math.ldexp(1, -each.exponent))


def reading_text(each: Input, code: int) -> str:
    """The shortest decimal whose code is `code`: a cut, to within one step of the input's scale."""
    zero, step = unit_of(each)
    return _shortest_between(zero + code * step, zero + (code + 1) * step)


@lru_cache(_REMEMBERED)
def _shortest_between(low: float, end: float) -> str:
    edge, next_edge = Decimal(low), Decimal(end)
    rounded = (_rounding_up(digits).normalize(edge) for digits in count(1))
    shortest = next(value for value in rounded if value < next_edge)
    return f"{shortest:f}" if -6 < shortest.adjusted() < 10 else f"{shortest:e}"


@cache
def _rounding_up(digits: int) -> Context:
    return Context(digits, ROUND_CEILING)


def condition_text(each: Input, condition: Condition) -> str:
    name = quoted(each.name)
    if condition.op == "missing":
        return f"{name} is missing"
    if condition.tests_presence(each):
        return f"{name} is not missing"
    if each.kind == "category":
        return (
            f"{name} {'is' if condition.op == '==' else 'is not'} {quoted(each.categories[condition.code])}"
        )
    return f"{name} {condition.op} {reading_text(each, condition.code)}"


def code_text(each: Input, code: int) -> str:
    """A reading as the model sees it."""
    if each.reserves_missing and code == MISSING:
        return "missing"
    if each.kind == "category":
        return quoted(each.categories[code])
    beyond = {each.lowest_code: " or less", MAX_CODE: " or more"}
    return reading_text(each, code) + beyond.get(code, "")


def interval_text(each: Input, low: int, end: int) -> str:
    """The codes from `low` up to, but not including, `end`."""
    name = quoted(each.name)
    if each.reserves_missing and end == MISSING + 1:
        return f"{name} is missing"
    if each.kind == "category":
        single = end == low + 1 and 0 <= low < len(each.categories)
        return f"{name} is {quoted(each.categories[low]) if single else 'something else'}"
    if end > MAX_CODE:
        return f"{name} >= {reading_text(each, low)}"
    lower = f"{reading_text(each, low)} <= " if low > each.lowest_code else ""
    return f"{lower}{name} < {reading_text(each, end)}"


def simplified(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """The conditions by input, less those that a tighter one implies.

    A rule keeps implied conditions when that lets it share code with its neighbours.
    """
    if _test_distinct_inputs(conditions):
        return tuple(sorted(conditions, key=_input_of))
    kept: list[Condition] = []
    for _, group in groupby(sorted(set(conditions)), key=_input_of):
        same_input = list(group)
        equal = {each.code for each in same_input if each.op == "=="}
        kept += [each for each in same_input if each.op == ">="][-1:]
        kept += [each for each in same_input if each.op == "<"][:1]
        kept += [each for each in same_input if each.op in ("==", "missing")]
        kept += [each for each in same_input if each.op == "!=" and (not equal or each.code in equal)]
    return tuple(kept)


def _test_distinct_inputs(conditions: tuple[Condition, ...]) -> bool:
    return len(set(map(_input_of, conditions))) == len(conditions)


def shown(model: Model, conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """`simplified`, and with no "is not missing" beside a test that a missing reading fails anyway."""
    kept = simplified(conditions)
    if _test_distinct_inputs(kept):
        return kept
    present = {each.input for each in kept if each.op in ("<", "==", "!=")}
    return tuple(c for c in kept if not (c.input in present and c.tests_presence(model.inputs[c.input])))


def conditions_text(model: Model, conditions: tuple[Condition, ...]) -> str:
    parts = []
    for index, group in groupby(shown(model, conditions), key=_input_of):
        each, same_input = model.inputs[index], list(group)
        texts = [condition_text(each, condition) for condition in same_input]
        if len(same_input) == 2 and (same_input[0].op, same_input[1].op) == (">=", "<"):
            texts = [f"{reading_text(each, same_input[0].code)} <= {texts[1]}"]
        parts += texts
    return " and ".join(parts)


def rule_text(model: Model, rule: Rule) -> str:
    label = quoted(model.classes[rule.label])
    weight = f"+{rule.weight}" if model.combine == "sum" else f"weight {rule.weight}"
    return f"if {conditions_text(model, rule.conditions)} then {label} {weight}"


def decision_text(model: Model) -> str:
    """How the rules that hold become an answer."""
    best = f"its {model.top} heaviest" if model.top else "its"
    return {
        "sum": "Each rule that holds adds its weight to its class, and the highest sum wins.",
        "best": "The heaviest rule that holds wins; in a tie, the class with more rules that hold.",
        "mean": f"Each class scores the mean weight of {best} rules that hold, and the highest wins.",
    }[model.combine]


def p_text(log_p: float) -> str:
    """p from its logarithm, also where a float would underflow."""
    power, fraction = divmod(max(log_p, -1e9) / math.log(10), 1)
    digits, carry = f"{10**fraction:.1e}".split("e")
    return f"{digits}e{int(power) + int(carry):+}"
