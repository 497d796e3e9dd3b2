"""The budget learner: significant rules, chosen and weighted for accuracy per byte."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from ..examples import Examples
from ..folds import Fold
from ..messages import progress
from ..model import Model, Rule
from ..prices import Costs
from ..recounting import counted_rules
from ..scoring import predict
from ..thinning import thinned
from ..validation import Answers, Verdict, answer
from ..workers import run_all
from .sizing import blended, polished, refitted, rising_models
from .smoothing import can_smooth

TO_CHOOSE, TO_FINISH = 150_000, 400_000  # the most rows for the choice of a size, and for the final fit
_PATIENCE = 3  # sizes in a row that may fail to improve
_LEAST_PROGRESS = 0.01  # of the errors
_LEAST_RULES_TO_GIVE_UP = 16
_MOST_OFFERED = 48
_READABLE = 16  # rules
_TOLERATED_LOSS = 0.02  # of accuracy on the training rows, from the model that was validated
_NOISE_BETWEEN_SIZES, _NOISE_BETWEEN_WAYS = 0.3, 1.0  # in standard errors
_SHARP, _AS_GOOD_AS_PERFECT = 0.99, 0.998  # held-out accuracies


@dataclass(frozen=True)
class Plan:
    """The size and the way of training that did best on held-out rows."""

    verdict: Verdict
    smoothed: bool
    fills_budget: bool
    by_size: list[Verdict]

    def carry_out(self, examples: Examples, costs: Costs) -> Model:
        rows = thinned(examples, TO_FINISH)
        progress.info("Refitting on %d rows", len(rows))
        model = self._fitted(rows, costs)
        return model if rows is examples else _with_evidence_from(examples, model)

    def _fitted(self, examples: Examples, costs: Costs) -> Model:
        seed = self.verdict.models[0]
        ways = [
            partial(polished, examples, seed, costs, self.smoothed, self.fills_budget),
            partial(refitted, examples, seed, costs, self.smoothed),
        ]
        has_room = seed.flash is not None and not self.fills_budget
        if has_room and self._is_worth_blending():
            ways.insert(0, partial(blended, examples, self.verdict.models, costs, self.smoothed))
        # Where sizes are hard to foresee, pruning to the budget can cost more than growing gained.
        least = _accuracy(seed, examples) - _TOLERATED_LOSS
        for way in ways:
            if _accuracy(model := way(), examples) >= least:
                break
        return model

    def _is_worth_blending(self) -> bool:
        """A mean of models mends a few errors in ten, but buries a short list of rules in near copies."""
        models, can_gain = self.verdict.models, self.verdict.accuracy < _AS_GOOD_AS_PERFECT
        return can_gain and len(models) > 1 and len(models[0].rules) > _READABLE


def _with_evidence_from(examples: Examples, model: Model) -> Model:
    rules = counted_rules(model, examples.codes, examples.labels)
    return replace(model, rules=tuple(rule for rule in rules if rule.log_p <= math.log(model.alpha)))


def _accuracy(model: Model, examples: Examples) -> float:
    return float((examples.row_weights * (predict(model, examples.codes) == examples.labels)).mean())


def plan(
    folds: Sequence[Fold], blank: Model, costs: Costs, offered: Sequence[Sequence[Rule]], jobs: int
) -> Plan:
    """`blank` is the model with no rules; `offered` holds each fold's rules from SigDirect."""

    folds = [fold._replace(train=thinned(fold.train, TO_CHOOSE)) for fold in folds]

    def climb(ways: list[tuple[int, bool]]) -> list[list[Answers]]:
        tasks = [partial(_climb, folds[f], blank, costs, smooth, _heaviest(offered[f])) for f, smooth in ways]
        return run_all(tasks, jobs)

    smoothed, ladders = False, []
    if can_smooth(folds[0].train):
        both = climb([(0, True), (0, False)])
        smooth, plain = (_best(_by_size(folds[:1], [ladder])) for ladder in both)
        # Very few errors point to sharp boundaries, which jitter would only blur. Few rows cannot show that.
        is_sharp = plain.accuracy - 2 / len(folds[0].held) >= _SHARP
        smoothed = not is_sharp and smooth.is_as_good_as(plain, _NOISE_BETWEEN_WAYS)
        ladders = [both[not smoothed]]
    ladders += climb([(fold, smoothed) for fold in range(len(ladders), len(folds))])
    by_size = _by_size(folds, ladders)
    best = _best(by_size)
    chosen = next(verdict for verdict in by_size if verdict.is_as_good_as(best, _NOISE_BETWEEN_SIZES))
    fills_budget = blank.flash is not None and costs.flash_bytes(chosen.models[0]) > 0.93 * blank.flash
    return Plan(chosen, smoothed, fills_budget, by_size)


def _heaviest(rules: Sequence[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: -rule.weight)[:_MOST_OFFERED]


def _climb(fold: Fold, blank: Model, costs: Costs, smoothed: bool, offered: Sequence[Rule]) -> list[Answers]:
    """Grow until held-out rows stop improving."""
    ladder: list[Answers] = []
    rows, least, failures = fold.held.row_weights.sum(), float("inf"), 0
    for model in rising_models(fold.train, blank, costs, smoothed, offered):
        progress.info("Choosing rules: %d so far", len(model.rules))
        ladder.append(answer(model, fold))
        doubt = ladder[-1].doubts.sum()
        # Among many classes most rows are wrong at first, and progress shows in the few that are right.
        improved = least - doubt > _LEAST_PROGRESS * min(least, rows - doubt) + 0.1
        failures = 0 if improved else failures + (len(model.rules) >= _LEAST_RULES_TO_GIVE_UP)
        least = min(least, doubt)
        if failures >= _PATIENCE or doubt < 0.1:
            break
    return ladder


def _by_size(folds: Sequence[Fold], ladders: list[list[Answers]]) -> list[Verdict]:
    """A fold that stopped early stands by its last model."""
    steps = max(map(len, ladders))
    return [Verdict(folds, [each[min(step, len(each) - 1)] for each in ladders]) for step in range(steps)]


def _best(verdicts: list[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: verdict.doubts.sum())
