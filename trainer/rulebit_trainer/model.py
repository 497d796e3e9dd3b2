"""The frozen model: all that passes from the trainer to the back ends."""

import json
import math
import zlib
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from .errors import InputError
from .window import MAX_SHIFT, MAX_SIZE, MAX_STEP, MIN_SIZE, Feature

MIN_CODE, MAX_CODE = -32768, 32767
MISSING = MIN_CODE
"""The code of a missing reading, on the inputs that reserve it."""

MAX_WEIGHT = 65535
MAX_SCORE = 2**30 - 1  # the largest integer that 32-bit MicroPython holds without allocating
MAX_EXPONENT = 126  # 2^k must be a normal float32
MAX_OFFSET = 2**25

Label = bool | int | float | str
Operator = Literal[">=", "<", "==", "!=", "missing"]
Layout = Literal["masks", "lists", "branches"]
Target = Literal["cortex-m0plus", "cortex-m4", "rv32imc", "atmega328p", "micropython", "host"]
Learner = Literal["auto", "sigdirect", "budget", "cmr", "cvcr", "cdcr", "cdcr-p"]
Decision = Literal["s1", "s2", "s3", "b1", "b2", "b3", "a1", "a2", "a3"]
Combination = Literal["sum", "best", "mean"]
"""How the weights of a class's matching rules become its score. With no such rule, the score is 0.

sum:  their sum.
best: the highest weight times BEST_UNIT, plus the number of rules (at most BEST_UNIT - 1), which breaks ties.
mean: the mean of the `top` highest weights (of all, if `top` is 0), rounded down.
"""
BEST_UNIT = 1 << 14
MAX_TOP = 16


@dataclass(frozen=True)
class Input:
    """One column, and how its readings become int16 codes.

    A number becomes `clamp(floor(float32(reading) * 2**exponent) - offset)`, a category its index.
    A missing reading becomes `fill`: either MISSING, which no real reading then gets, or the median.
    """

    name: str
    kind: Literal["integer", "float", "category"]
    exponent: int = 0
    offset: int = 0
    fill: int = MISSING
    categories: tuple[str, ...] = ()
    unit: tuple[float, float] | None = (
        None  # of a window's feature: a code is shown as unit[0] + code * unit[1]
    )

    @property
    def reserves_missing(self) -> bool:
        return self.fill == MISSING

    @property
    def lowest_code(self) -> int:
        return MIN_CODE + self.reserves_missing


@dataclass(frozen=True, order=True)
class Condition:
    """A test of one input's code. Where the input reserves MISSING, that code passes `missing` alone."""

    input: int
    op: Operator
    code: int = MISSING

    def tests_presence(self, tested: Input) -> bool:
        """True for "is not missing", which is written as `>=` the lowest code of a reading."""
        return tested.reserves_missing and self.op == ">=" and self.code == tested.lowest_code

    def span(self, tested: Input) -> "Span":
        """The codes that pass."""
        match self.op:
            case ">=":
                return Span(self.code, MAX_CODE)
            case "<":
                return Span(tested.lowest_code, self.code - 1)
            case "!=":
                return Span(tested.lowest_code, MAX_CODE, self.code, has_hole=True)
        return Span(self.code, self.code)


class Span(NamedTuple):
    """The codes from `low` to `high`, both included, less `hole` if it has one."""

    low: int
    high: int
    hole: int = 0
    has_hole: bool = False

    def holds(self, code: int) -> bool:
        return self.low <= code <= self.high and not (self.has_hole and code == self.hole)


@dataclass(frozen=True)
class Rule:
    """If all `conditions` hold, the rule votes for class `label` with `weight`.

    `covered` training rows meet the conditions and `correct` of them have the class; `log_p` is the
    natural logarithm of Fisher's one-sided p. `count` is the number of rows that chose the rule in pruning.
    """

    conditions: tuple[Condition, ...]
    label: int
    weight: int
    covered: int = 0
    correct: int = 0
    log_p: float = 0.0
    count: int = 0

    @property
    def confidence(self) -> float:
        return self.correct / self.covered if self.covered else 0.0


@dataclass(frozen=True)
class Window:
    """A recording's first window ends at its sample number `size`, and another every `step` samples after.

    `features[i]` makes the model's input i. A channel is coded as any input is, and never reserves MISSING.
    """

    size: int
    step: int
    channels: tuple[Input, ...]
    features: tuple[Feature, ...]


@dataclass(frozen=True)
class Calibration:
    """Probabilities are the softmax of `scale * score**power`.

    Where no rule fires, they follow the class counts raised to `prior_power`.
    """

    scale: float = 1.0
    power: float = 1.0
    prior_power: float = 1.0


@dataclass(frozen=True)
class Trial:
    """A model that training tried, and its accuracy on held-out rows."""

    learner: Learner
    rules: int
    flash: int
    accuracy: float
    chosen: bool = False  # the best of its learner


@dataclass(frozen=True)
class Model:
    """Rules, and all that is needed to run and read them. Building one checks it."""

    inputs: tuple[Input, ...]
    classes: tuple[Label, ...]
    class_counts: tuple[int, ...]
    rules: tuple[Rule, ...]
    label_name: str = "label"
    window: Window | None = None
    group_name: str | None = None  # the column that named each row's recording
    class_weights: tuple[float, ...] | None = None  # each class's summed row weights, if rows had any
    learner: Learner = "sigdirect"
    decide: Decision | None = None  # SigDirect's alone
    combine: Combination = "sum"
    top: int = 0
    alpha: float = 0.05
    search_complete: bool = True
    layout: Layout = "masks"
    target: Target = "cortex-m0plus"
    flash: int | None = None  # the budget in bytes that it was trained for
    calibration: Calibration = Calibration()
    held_out_accuracy: float | None = None
    held_out_counts: tuple[tuple[int, int, int], ...] = ()  # for each class: rows, answers, right answers
    trials: tuple[Trial, ...] = ()

    def __post_init__(self) -> None:
        _check_classes(self)
        _check_figures(self)
        _require(len(self.inputs) > 0, "it has no inputs")
        _require(len({each.name for each in self.inputs}) == len(self.inputs), "two inputs share a name")
        for each in self.inputs:
            _check_input(each)
        if self.window:
            _check_window(self.window, self.inputs)
        suited: set[int] = set()
        for number, rule in enumerate(self.rules, 1):
            if problem := _rule_problem(self, rule, suited):
                raise InputError(f"rule {number} {problem}")
        _require(0 <= self.top <= MAX_TOP * (self.combine == "mean"), "its top is out of range")
        _require(self.highest_score <= MAX_SCORE, f"the weights of one class sum to more than {MAX_SCORE}")

    @property
    def columns(self) -> tuple[Input, ...]:
        """What users' data holds: the inputs, or the channels that they are computed from."""
        return self.window.channels if self.window else self.inputs

    @cached_property
    def tie_order(self) -> tuple[int, ...]:
        """Class indices, from the one that wins every tie to the one that wins none."""
        weights = self.class_weights or self.class_counts
        return tuple(sorted(range(len(self.classes)), key=lambda c: (-weights[c], -self.class_counts[c])))

    @cached_property
    def highest_score(self) -> int:
        """What no class's score can exceed, nor any sum on the way to it."""
        if self.combine == "best":
            return (max((rule.weight for rule in self.rules), default=0) + 1) * BEST_UNIT - 1
        totals = [0] * len(self.classes)
        for rule in self.rules:
            totals[rule.label] += rule.weight
        return max(totals)

    @cached_property
    def fingerprint(self) -> int:
        """A CRC-32 of all that firmware relies on: the inputs with their coding, and the classes."""
        inputs = [(e.name, e.kind, e.exponent, e.offset, e.fill, e.categories) for e in self.inputs]
        contract = [
            inputs,
            [str(label) for label in self.classes],
            *([astuple(self.window)] if self.window else []),
        ]
        return zlib.crc32(json.dumps(contract).encode())


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise InputError(problem)


def _check_classes(model: Model) -> None:
    classes, counts = model.classes, model.class_counts
    _require(len(classes) >= 2, "it has fewer than two classes")
    _require(len(set(classes)) == len(classes), "a class is listed twice")
    _require(len({type(label) for label in classes}) == 1, "its classes are not all of one type")
    _require(len(counts) == len(classes), "class_counts and classes differ in length")
    weights = model.class_weights or counts
    _require(
        len(weights) == len(classes) and all(0 <= w < math.inf for w in weights), "class_weights is wrong"
    )
    _require(min(counts) >= 0 and 0 < sum(counts) < 2**63, "class_counts is out of range")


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
    _require(abs(each.exponent) <= MAX_EXPONENT, f"{where} has an exponent beyond {MAX_EXPONENT}")
    _require(abs(each.offset) <= MAX_OFFSET, f"{where} has an offset beyond {MAX_OFFSET}")
    _require(MIN_CODE <= each.fill <= MAX_CODE, f"{where} has a fill that is no int16")
    _require(each.kind == "float" or each.exponent == each.offset == 0, f"{where} is scaled but is no float")
    zero, step = each.unit or (0, 1)
    _require(abs(zero) < 1e60 and 1e-12 * abs(zero) + 1e-60 < step < 1e60, f"{where} has a unit out of range")
    if each.kind == "category":
        _require(each.reserves_missing, f"{where} is a category, so its fill must be {MISSING}")
        _require(len(each.categories) <= MAX_CODE, f"{where} has more than {MAX_CODE} categories")
        _require(len(set(each.categories)) == len(each.categories), f"{where} lists a category twice")
    else:
        _require(not each.categories, f"{where} is a number but lists categories")


def _rule_problem(model: Model, rule: Rule, suited: set[int]) -> str | None:
    """`suited` has the ids of conditions that passed: rules share them, and there can be very many."""
    if not 0 <= rule.label < len(model.classes):
        return "names a class that does not exist"
    if not 1 <= rule.weight <= MAX_WEIGHT:
        return f"has a weight outside 1 to {MAX_WEIGHT}"
    if not (0 <= rule.correct <= rule.covered < 2**63 and rule.count >= 0):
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
