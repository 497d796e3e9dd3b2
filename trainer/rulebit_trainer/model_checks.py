"""What makes a model valid. Back ends rely on all of it."""

import math
from dataclasses import astuple
from itertools import filterfalse

from .errors import InputError
from .limits import MAX_CATEGORIES
from .model import (
    MAX_CODE,
    MAX_EXPONENT,
    MAX_OFFSET,
    MAX_SCORE,
    MAX_TOP,
    MAX_WEIGHT,
    MIN_CODE,
    MISSING,
    Condition,
    Input,
    Model,
    Rule,
    Window,
)
from .window import MAX_SHIFT, MAX_SIZE, MAX_STEP, MIN_SIZE

MAX_CLASS_LETTERS = 1000  # of up to four bytes each, and C99 promises strings of 4,095
_COUNT_LIMIT = 2**63


def check_model(model: Model) -> None:
    _check_classes(model)
    _check_figures(model)
    _check_text(model.label_name, model.group_name or "", *map(str, model.classes))
    _require(len(model.inputs) > 0, "it has no inputs")
    _require(len({each.name for each in model.inputs}) == len(model.inputs), "two inputs share a name")
    for each in model.inputs:
        _check_input(each)
    if model.window:
        _check_window(model.window, model.inputs)
    suited: set[int] = set()
    for number, rule in enumerate(model.rules, 1):
        if problem := _rule_problem(model, rule, suited):
            raise InputError(f"rule {number} {problem}")
    _require(0 <= model.top <= MAX_TOP * (model.combine == "mean"), "its top is out of range")
    _require(model.highest_score <= MAX_SCORE, f"the weights of one class sum to more than {MAX_SCORE}")


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise InputError(problem)


def _check_text(*texts: str) -> None:
    """Python's strings may hold half of a surrogate pair, which no file can."""
    if not _is_unicode("".join(texts)):
        raise InputError(f"the name {next(filterfalse(_is_unicode, texts))!r} is no valid Unicode text")


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _check_classes(model: Model) -> None:
    classes, counts = model.classes, model.class_counts
    _require(len(classes) >= 2, "it has fewer than two classes")
    _require(len(set(classes)) == len(classes), "a class is listed twice")
    _require(len({type(label) for label in classes}) == 1, "its classes are not all of one type")
    _require(
        all(len(str(label)) <= MAX_CLASS_LETTERS for label in classes),
        f"the name of a class has over {MAX_CLASS_LETTERS:,} characters",
    )
    _require(all(math.isfinite(c) for c in classes if isinstance(c, float)), "a class is no finite number")
    _require(len(counts) == len(classes), "class_counts and classes differ in length")
    weights = model.class_weights or counts
    _require(min(counts) >= 0 and 0 < sum(counts) < _COUNT_LIMIT, "class_counts is out of range")
    _require(len(weights) == len(classes) and all(0 <= w < 1e300 for w in weights), "class_weights is wrong")


def _check_window(window: Window, inputs: tuple[Input, ...]) -> None:
    _require(
        MIN_SIZE <= window.size <= MAX_SIZE and 1 <= window.step <= MAX_STEP, "its window is out of range"
    )
    _require(len(window.features) == len(inputs), "its window has not one feature for each input")
    _require(
        len({each.name for each in window.channels}) == len(window.channels), "two channels share a name"
    )
    for each in window.channels:
        _check_input(each)
        _require(not each.reserves_missing, f"channel {each.name!r} reserves a code for gaps")
    for each, feature in zip(inputs, window.features, strict=True):
        in_range = 0 <= feature.shift <= MAX_SHIFT and abs(feature.offset) < 2**29
        blocks = 1 <= feature.block <= (window.size // 2 if feature.kind == "difference" else 1)
        is_plain = each.kind == "integer" and not each.reserves_missing
        _require(
            0 <= feature.channel < len(window.channels) and in_range and blocks and is_plain,
            f"the feature {each.name!r} is out of range",
        )


def _check_figures(model: Model) -> None:
    scale, power, prior_power = astuple(model.calibration)
    _require(0 < scale < 1e9 and 0 < power <= 1 and 0 < prior_power <= 1, "its calibration is out of range")
    _require(0 < model.alpha < 1, "its alpha is out of range")
    _require(model.flash is None or model.flash >= 0, "its flash budget is negative")
    _require(len(model.held_out_counts) in (0, len(model.classes)), "held_out_counts has the wrong length")
    shares = [model.held_out_accuracy or 0, *(trial.accuracy for trial in model.trials)]
    _require(all(0 <= share <= 1 for share in shares), "an accuracy is out of range")


def _check_input(each: Input) -> None:
    where = f"input {each.name!r}"
    _check_text(each.name, *each.categories)
    _require(abs(each.exponent) <= MAX_EXPONENT, f"{where} has an exponent beyond {MAX_EXPONENT}")
    _require(abs(each.offset) <= MAX_OFFSET, f"{where} has an offset beyond {MAX_OFFSET}")
    _require(MIN_CODE <= each.fill <= MAX_CODE, f"{where} has a fill that is no int16")
    _require(each.kind == "float" or each.exponent == each.offset == 0, f"{where} is scaled but is no float")
    zero, step = each.unit or (0, 1)
    _require(abs(zero) < 1e60 and 1e-12 * abs(zero) + 1e-60 < step < 1e60, f"{where} has a unit out of range")
    if each.kind == "category":
        _require(each.reserves_missing, f"{where} is a category, so its fill must be {MISSING}")
        _require(len(each.categories) <= MAX_CATEGORIES, f"{where} has over {MAX_CATEGORIES:,} categories")
        _require(len(set(each.categories)) == len(each.categories), f"{where} lists a category twice")
    else:
        _require(not each.categories, f"{where} is a number but lists categories")


def _rule_problem(model: Model, rule: Rule, suited: set[int]) -> str | None:
    """`suited` has the ids of conditions that passed: rules share them, and there can be very many."""
    if not 0 <= rule.label < len(model.classes):
        return "names a class that does not exist"
    if not 1 <= rule.weight <= MAX_WEIGHT:
        return f"has a weight outside 1 to {MAX_WEIGHT}"
    if not (0 <= rule.correct <= rule.covered < _COUNT_LIMIT and 0 <= rule.count < _COUNT_LIMIT):
        return "has impossible counts"
    if not -math.inf < rule.log_p <= 0:
        return "has a log_p that is no logarithm of a probability"
    for condition in rule.conditions:
        if id(condition) not in suited:
            if not (
                0 <= condition.input < len(model.inputs) and _suits(condition, model.inputs[condition.input])
            ):
                return f"has a condition that suits no input: {condition}"
            suited.add(id(condition))
    return None if rule.conditions else "has no condition"


def _suits(condition: Condition, tested: Input) -> bool:
    if condition.op == "missing":
        return tested.reserves_missing and condition.code == MISSING
    if tested.kind == "category" and not condition.tests_presence(tested):
        return condition.op in ("==", "!=") and 0 <= condition.code < len(tested.categories)
    return condition.op in (">=", "<") and MIN_CODE < condition.code <= MAX_CODE
