"""Learners that cover the training rows with rules: CMR, CVCR, CDCR and CDCR-P."""

from ..examples import Examples
from ..model import Model
from ..options import Options
from ..thinning import thinned
from .cmr import multiple_rules
from .rules import by_confidence_then_support, by_significance, make_rules, weighed_on
from .table import Found, Table, make_table
from .value_cover import cover_once, cover_twice

__all__ = ["learn"]

MOST_ROWS, FEWEST_ROWS = 60_000, 20_000


def learn(examples: Examples, options: Options) -> Model:
    """Train the learner that `options` names."""
    rows = thinned(examples, MOST_ROWS)
    # CMR that runs out leaves whole regions without rules, so it does better on fewer rows.
    while (found := _find_patterns(table := make_table(rows), options)).ran_out and len(rows) > FEWEST_ROWS:
        rows = thinned(rows, len(rows) // 2)
    cmr = options.learner == "cmr"
    weigh = by_significance if cmr else by_confidence_then_support
    model = examples.model(
        make_rules(table, found.patterns, weigh),
        learner=options.learner,
        combine="mean" if cmr else "best",
        top=int(options.top) if cmr else 0,
        search_complete=table.complete and found.complete and rows is examples,
    )
    return model if rows is examples else weighed_on(examples, model, weigh)


def _find_patterns(table: Table, options: Options) -> Found:
    match options.learner:
        case "cmr":
            return multiple_rules(table, options.min_support, options.min_confidence)
        case "cvcr":
            return cover_once(table)
    return cover_twice(table, pruned=options.learner == "cdcr-p")
