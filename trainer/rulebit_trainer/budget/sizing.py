"""Grows models of rising size, and polishes one for a given size."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..examples import Examples
from ..model import Calibration, Model, Rule
from ..prices import BitPrices, Costs
from ..wording import simplified
from .growth import Growth
from .rule_set import MOST_RULES

_SMALL_RULES = 16  # below this, every rule counts, and sizes rise in finer steps
_ROUND_GROWTH = 0.2
_OVERGROWTH = 0.15  # growing past a size and pruning back leaves better rules than stopping at it
_MOST_STALLS = 3
_MOST_ROUNDS_A_SIZE = 7
_CYCLES_AT_BUDGET = 2
_FINAL_CYCLES = 8


def rising_models(
    examples: Examples, blank: Model, costs: Costs, smoothed: bool, offered: Sequence[Rule]
) -> Iterator[Model]:
    """Ever larger models, until the budget is full or nothing is left to learn."""
    prices = _prices(blank, costs)
    growth = Growth(examples, blank, prices, smoothed)
    bits, limit = 1.05 * (prices.vote + 2 * prices.test + prices.cut), float("inf")
    stalls, small = 0, _SMALL_RULES * (prices.vote + prices.test)
    while True:
        before = growth.bits
        _grow_past(growth, min(bits, limit), offered if bits < 3 * small else ())
        stalls = stalls + 1 if growth.bits <= 1.02 * before else 0
        growth.shrink_to(min(bits, limit))
        model, is_full = growth.model(), bits >= limit
        growth.reprice(_prices(model, costs))
        if blank.flash is not None and model.rules:
            limit = _bits_allowed(growth, model, costs)
            if is_full or limit <= growth.bits:
                yield _polish(growth, limit, costs, _CYCLES_AT_BUDGET)
                return
        yield model
        if growth.is_exhausted or stalls >= _MOST_STALLS:
            return
        bits *= 1.25 if bits < small else 1.5


def polished(examples: Examples, seed: Model, costs: Costs, smoothed: bool, fills_budget: bool) -> Model:
    """Refit a model to more rows, at its own size or at the budget's."""
    growth = Growth(examples, seed, _prices(seed, costs), smoothed)
    if fills_budget:
        return _polish(growth, _bits_allowed(growth, seed, costs), costs, _FINAL_CYCLES)
    bits = growth.bits
    for _ in range(_FINAL_CYCLES // 2):
        _cycle(growth, bits)
    growth.move_cuts()
    return _within_budget(growth, costs)


def refitted(examples: Examples, seed: Model, costs: Costs, smoothed: bool) -> Model:
    """The same rules, with weights, cuts and evidence from all rows."""
    return _within_budget(Growth(examples, seed, _prices(seed, costs), smoothed), costs)


def blended(examples: Examples, models: Sequence[Model], costs: Costs, smoothed: bool) -> Model:
    """The mean of several models, refitted to all rows: spare flash buys steadier answers."""
    prices = _prices(models[0], costs)
    # Refitting can move two cuts to one place, and so make rules equal that were not.
    settled = Growth(examples, _mean(models), prices, smoothed).model()
    growth = Growth(examples, _mean([settled]), _prices(settled, costs), smoothed)
    if costs.fits(model := growth.model()):
        return model
    growth.shrink_to(bits := _bits_allowed(growth, model, costs))
    return _polish(growth, bits, costs, _FINAL_CYCLES // 2)


def _mean(models: Sequence[Model]) -> Model:
    """Equal rules become one."""
    unit, first, weights = 0.01, dict[Any, Rule](), Counter[Any]()
    for model in models:
        for rule in model.rules:
            meaning = simplified(rule.conditions), rule.label
            first.setdefault(meaning, rule)
            weights[meaning] += math.ceil(rule.weight * model.calibration.scale / len(models) / unit)
    rules = (
        replace(first[meaning], weight=weight) for meaning, weight in weights.most_common(MOST_RULES // 2)
    )
    return replace(models[0], rules=tuple(rules), calibration=Calibration(unit))


def _prices(model: Model, costs: Costs) -> BitPrices:
    # With no budget, size stands for complexity, which `lists` measures best: masks make tests free.
    unbounded_masks = model.flash is None and model.layout == "masks"
    return costs.bit_prices(replace(model, layout="lists") if unbounded_masks else model)


def _bits_allowed(growth: Growth, model: Model, costs: Costs) -> float:
    assert model.flash is not None
    return growth.bits + 8 * (model.flash - costs.flash_bytes(model))


def _grow_past(growth: Growth, bits: float, offered: Sequence[Rule]) -> None:
    goal = bits * (1 + _OVERGROWTH / 2)
    for _ in range(_MOST_ROUNDS_A_SIZE):
        growth.grow(min(_ROUND_GROWTH * growth.bits, goal - growth.bits) + growth.least_room, offered)
        offered = ()
        if growth.bits >= bits or growth.is_exhausted:
            return


def _cycle(growth: Growth, bits: float) -> None:
    growth.grow(max(bits * (1 + _OVERGROWTH) - growth.bits, growth.least_room))
    growth.shrink_to(bits)


def _polish(growth: Growth, bits: float, costs: Costs, cycles: int) -> Model:
    for cycle in range(cycles):
        _cycle(growth, bits)
        if cycle % 2 == 0 and len(growth):  # the count of bits is an estimate, and drifts
            bits = _bits_allowed(growth, growth.model(), costs)
    growth.move_cuts()
    return _within_budget(growth, costs)


def _within_budget(growth: Growth, costs: Costs) -> Model:
    for _ in range(_MOST_ROUNDS_A_SIZE):
        if (model := _shrunk_to_fit(growth, costs)).rules or model.flash is None:
            return model
        growth.grow(growth.least_room, longest=1)  # the smallest budgets hold one test
    return _shrunk_to_fit(growth, costs)


def _shrunk_to_fit(growth: Growth, costs: Costs) -> Model:
    while not costs.fits(model := growth.model()):
        excess = growth.bits - _bits_allowed(growth, model, costs)
        growth.shrink_to(growth.bits - min(excess, 0.02 * growth.bits + 1))
    return model
