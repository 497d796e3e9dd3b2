"""SigDirect (Li and Zaiane, 2017): all significant, non-redundant rules, pruned to each row's best."""

from collections.abc import Iterator
from functools import cache
from itertools import repeat

from ..examples import Examples
from ..model import Model, Rule
from ..options import Options
from .mining import Mined, mine
from .weights import combination, exact_weight, integer_weights

__all__ = ["exact_weight", "learn", "mine", "model_of", "significant_rules"]


def learn(examples: Examples, options: Options, *, effort: float = 1.0) -> Model:
    """Train a model. `effort` scales the bound on the search's work."""
    return model_of(mine(examples, options, effort, options.prune), examples, options)


def model_of(mined: Mined, examples: Examples, options: Options) -> Model:
    """Weigh rules that were mined with `options.prune`. One search serves every way to decide."""
    rules = _rules(mined, iter(integer_weights(mined, examples.class_counts, options)))
    return examples.model(
        rules,
        learner="sigdirect",
        decide=options.decide,
        combine=combination(options.decide),
        alpha=options.alpha,
        search_complete=mined.complete,
    )


def significant_rules(
    examples: Examples, options: Options, *, effort: float = 1.0
) -> tuple[tuple[Rule, ...], bool]:
    """All rules before pruning, each with weight 1 and count 0, and whether the search was complete."""
    mined = mine(examples, options, effort, prune=None)
    return _rules(mined, repeat(1)), mined.complete


def _rules(mined: Mined, weights: Iterator[int]) -> tuple[Rule, ...]:
    """By class, then heaviest first, then lowest p first."""
    conditions_of = cache(mined.items.conditions)
    rules = []
    for found in mined.found:
        itemsets = mined.searched[found.items]
        itemsets.sort(axis=1)
        fields = (itemsets, found.correct, found.wrong, found.log_p, found.chosen_by)
        for itemset, correct, wrong, log_p, count in zip(*(field.tolist() for field in fields), strict=True):
            conditions = sum(map(conditions_of, itemset), ())
            rules.append(Rule(conditions, found.label, next(weights), correct + wrong, correct, log_p, count))
    return tuple(sorted(rules, key=lambda rule: (rule.label, -rule.weight, rule.log_p)))
