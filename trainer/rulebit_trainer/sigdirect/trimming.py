"""Fits a SigDirect model into its flash budget."""

from bisect import bisect_left
from dataclasses import replace

import numpy as np

from ..model import Combination, Model, Rule
from ..prices import Costs
from .weights import BYTE, ranks, scale_weights


def trimmed(model: Model, costs: Costs) -> Model:
    """Drop the least useful rules until the rest fit."""
    if model.flash is None:
        return model
    # No rule takes less than a byte, so a larger model need not be measured.
    if len(model.rules) <= model.flash and costs.fits(model):
        return model
    ranked = sorted(range(len(model.rules)), key=lambda place: -_use_per_size(model, model.rules[place]))

    def keeping(count: int) -> Model:
        rules = [model.rules[place] for place in sorted(ranked[:count])]
        return replace(model, rules=_narrowed(rules, model.combine))

    counts = range(1, min(len(ranked), model.flash) + 1)
    return keeping(bisect_left(counts, True, key=lambda count: not costs.fits(keeping(count))))


def _use_per_size(model: Model, rule: Rule) -> float:
    """The rows that chose the rule and that it gets right, counting less where a guess would too."""
    guessed = model.class_counts[rule.label] / sum(model.class_counts)
    return rule.count * rule.confidence * (1 - guessed) / (len(rule.conditions) + 1)


def _narrowed(rules: list[Rule], combine: Combination) -> tuple[Rule, ...]:
    """Sums take 8-bit weights and ranks close their gaps. Means lie too close together to lose bits."""
    weights = np.array([rule.weight for rule in rules], np.float64)
    if combine == "best":
        narrow = ranks(weights).tolist()
    elif combine == "sum" and weights.max(initial=0) > BYTE:
        narrow = scale_weights(weights, np.array([rule.label for rule in rules]), BYTE).tolist()
    else:
        return tuple(rules)
    return tuple(replace(rule, weight=weight) for rule, weight in zip(rules, narrow, strict=True))
