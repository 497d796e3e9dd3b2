"""The frozen model: all that passes from the trainer to the back ends."""

import json
import zlib
from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from .window import Feature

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
    unit: tuple[float, float] | None = None  # a window's feature shows a code as unit[0] + code * unit[1]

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
        from .model_checks import check_model  # which needs this module

        check_model(self)

    @property
    def columns(self) -> tuple[Input, ...]:
        """What users' data holds: the inputs, or the channels that they are computed from."""
        return self.window.channels if self.window else self.inputs

    @cached_property
    def training_rows(self) -> int:
        return sum(self.class_counts)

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
