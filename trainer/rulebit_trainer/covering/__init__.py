"""Learners that cover the training rows with rules: CMR, CVCR, CDCR and CDCR-P."""

from ..examples import Examples
from ..model import Model
from ..options import Options
from .cmr import multiple_rules
from .rules import by_confidence_then_support, by_significance, make_rules
from .table import Found, Table, make_table
from .value_cover import cover_once, cover_twice

__all__ = ["learn"]


def learn(examples: Examples, options: Options) -> Model:
    """Train the learner that `options` names."""
    table = make_table(examples)
    cmr = options.learner == "cmr"
    found = _find_patterns(table, options)
    return examples.model(
        make_rules(table, found.patterns, by_significance if cmr else by_confidence_then_support),
        learner=options.learner,
        combine="mean" if cmr else "best",
        top=int(options.top) if cmr else 0,
        search_complete=table.complete and found.complete,
    )


def _find_patterns(table: Table, options: Options) -> Found:
    match options.learner:
        case "cmr":
            return multiple_rules(table, options.min_support, options.min_confidence)
        case "cvcr":
            return cover_once(table)
    return cover_twice(table, pruned=options.learner == "cdcr-p")
