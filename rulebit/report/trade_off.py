"""The chart of held-out accuracy against flash. Places are shares of the plot, in per cent."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rulebit_trainer.model import Trial

_SIZE_TICKS = 5
_MOST_ACCURACY_STEPS = 5


class Tick(NamedTuple):
    place: float
    text: str


class Point(NamedTuple):
    x: float
    y: float
    trial: Trial


class TradeOff(NamedTuple):
    series: dict[str, list[Point]]  # by learner, from the smallest model
    sizes: list[Tick]
    accuracies: list[Tick]
    model_x: float


def trade_off(trials: Sequence[Trial], model_bytes: int) -> TradeOff | None:
    if not trials:
        return None
    trials = [trial for trial in trials if trial.rules] or trials  # a constant would stretch the axis
    powers = [math.log2(max(size, 1)) for size in (model_bytes, *(trial.flash for trial in trials))]
    left, right = min(powers) - 0.1, max(powers) + 0.1
    percents = [100 * trial.accuracy for trial in trials]
    step = next(s for s in (1, 2, 5, 10, 20) if max(percents) - min(percents) <= s * _MOST_ACCURACY_STEPS)
    top = max(math.ceil(max(percents) / step) * step, step)
    bottom = min(math.floor(min(percents) / step) * step, top - step)

    def x(power: float) -> float:
        return round(100 * (power - left) / (right - left), 2)

    def y(percent: float) -> float:
        return round(100 * (top - percent) / (top - bottom), 2)

    series: dict[str, list[Point]] = {}
    for point in sorted(map(Point, map(x, powers[1:]), map(y, percents), trials), key=lambda point: point.x):
        series.setdefault(point.trial.learner, []).append(point)
    spaced = (2 ** (left + (right - left) * (n + 0.5) / _SIZE_TICKS) for n in range(_SIZE_TICKS))
    sizes = sorted({round(float(f"{size:.2g}")) for size in spaced})
    return TradeOff(
        series,
        [Tick(x(math.log2(size)), f"{size:,} B") for size in sizes],
        [Tick(y(percent), f"{percent} %") for percent in range(bottom, top + 1, step)],
        x(powers[0]),
    )
