"""The budget learner: significant rules, chosen and weighted for accuracy per byte."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..examples import Examples
from ..folds import Fold
from ..messages import progress
from ..model import Model, Rule
from ..prices import Costs
from ..validation import Answers, Verdict, answer
from ..workers import run_all
from .sizing import polished, rising_models
from .smoothing import can_smooth

_PATIENCE = 3  # sizes in a row that may fail to improve
_LEAST_RULES_TO_GIVE_UP = 16
_MOST_OFFERED = 48


@dataclass(frozen=True)
class Plan:
    """The size and the way of training that did best on held-out rows."""

    verdict: Verdict
    smoothed: bool
    fills_budget: bool
    by_size: list[Verdict]

    def carry_out(self, examples: Examples, costs: Costs) -> Model:
        progress.info("Refitting on all %d rows", len(examples))
        seed = replace(self.verdict.models[0], class_counts=tuple(examples.class_counts.tolist()))
        return polished(examples, seed, costs, self.smoothed, self.fills_budget)


def plan(
    folds: Sequence[Fold], blank: Model, costs: Costs, offered: Sequence[Sequence[Rule]], jobs: int
) -> Plan:
    """`blank` is the model with no rules; `offered` holds each fold's rules from SigDirect."""
    ways = [False, True] if can_smooth(folds[0].train) else [False]
    climbs = [
        partial(_climb, fold, blank, costs, smoothed, _heaviest(rules))
        for smoothed in ways
        for fold, rules in zip(folds, offered, strict=True)
    ]
    ladders = iter(run_all(climbs[::-1], jobs)[::-1])  # the slower way first
    plans = [_smallest_good(folds, [next(ladders) for _ in folds], smoothed, costs) for smoothed in ways]
    return min(plans, key=lambda each: each.verdict.doubts.sum())


def _heaviest(rules: Sequence[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: -rule.weight)[:_MOST_OFFERED]


def _climb(fold: Fold, blank: Model, costs: Costs, smoothed: bool, offered: Sequence[Rule]) -> list[Answers]:
    """Grow until held-out rows stop improving."""
    ladder: list[Answers] = []
    least, failures = float("inf"), 0
    for model in rising_models(fold.train, blank, costs, smoothed, offered):
        progress.info("Choosing rules: %d so far", len(model.rules))
        ladder.append(answer(model, fold))
        doubt = ladder[-1].doubts.sum()
        failures = (
            0 if doubt < 0.99 * least - 0.1 else failures + (len(model.rules) >= _LEAST_RULES_TO_GIVE_UP)
        )
        least = min(least, doubt)
        if failures >= _PATIENCE or doubt < 0.1:
            break
    return ladder


def _smallest_good(folds: Sequence[Fold], ladders: list[list[Answers]], smoothed: bool, costs: Costs) -> Plan:
    steps = max(map(len, ladders))
    by_size = [Verdict(folds, [each[min(step, len(each) - 1)] for each in ladders]) for step in range(steps)]
    best = min(by_size, key=lambda verdict: verdict.doubts.sum())
    chosen = next(verdict for verdict in by_size if verdict.is_as_good_as(best))
    model = chosen.models[0]
    fills_budget = model.flash is not None and costs.flash_bytes(model) > 0.93 * model.flash
    return Plan(chosen, smoothed, fills_budget, by_size)
