"""Learners that cover the training rows with rules: CMR, CVCR, CDCR and CDCR-P."""

from ..examples import Examples
from ..model import Model
from ..options import Options
from .cmr import multiple_rules
from .rules import by_confidence_then_support, by_significance, make_rules
from .table import make_table
from .value_cover import cover_once, cover_twice

__all__ = ["learn"]


def learn(examples: Examples, options: Options) -> Model:
    """Train the learner that `options` names."""
    table = make_table(examples)
    if options.learner == "cmr":
        found = multiple_rules(table, options.min_support, options.min_confidence)
        weigh, combination = by_significance, {"combine": "mean", "top": int(options.top)}
    else:
        pruned = options.learner == "cdcr-p"
        found = cover_once(table) if options.learner == "cvcr" else cover_twice(table, pruned=pruned)
        weigh, combination = by_confidence_then_support, {"combine": "best"}
    return examples.model(
        make_rules(table, found.patterns, weigh),
        learner=options.learner,
        search_complete=table.complete and found.complete,
        **combination,
    )
