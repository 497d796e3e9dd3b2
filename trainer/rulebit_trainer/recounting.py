"""Counts a model's evidence anew, on given rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import fisher
from .counting import rule_counts
from .errors import InputError, listing
from .labels import UNKNOWN, index_among
from .messages import notes
from .model import Model, Rule
from .wording import rule_text


def recounted(model: Model, codes: NDArray[np.int16], labels: NDArray[Any]) -> Model:
    """The same answers, with the statistics of those rows whose label the model knows."""
    truth = index_among(model.classes, labels)
    if UNKNOWN in truth:
        codes, truth = codes[truth != UNKNOWN], truth[truth != UNKNOWN]
    if not len(truth):
        raise InputError(f"No row has one of the classes {listing(model.classes)}. Check --label.")
    sizes = np.bincount(truth, minlength=len(model.classes)).tolist()
    rules = counted_rules(model, codes, truth)
    if idle := [rule for rule in rules if not rule.covered]:
        notes.warning(f"Rules that hold for no row: {len(idle):,}, such as `{rule_text(model, idle[0])}`.")
    return _with_ties_of(model, replace(model, rules=tuple(rules), class_counts=tuple(sizes)))


def counted_rules(model: Model, codes: NDArray[np.int16], truth: NDArray[np.int32]) -> list[Rule]:
    sizes = np.bincount(truth, minlength=len(model.classes)).tolist()
    factorials, rules = fisher.log_factorials(len(truth)), []
    for rule, (covered, correct) in zip(model.rules, rule_counts(model, codes, truth), strict=True):
        log_p = min(fisher.log_p(factorials, len(truth), sizes[rule.label], covered, correct), 0.0)
        rules.append(replace(rule, covered=covered, correct=correct, log_p=log_p))
    return rules


def _with_ties_of(old: Model, new: Model) -> Model:
    """Class counts break ties, so where the new ones would change an answer, weights keep the old order."""
    if new.tie_order == old.tie_order:
        return new
    weights = [float(weight) for weight in old.class_weights or old.class_counts]
    for place, label in enumerate(reversed(old.tie_order)):
        weights[label] += place * 1e-9 * (weights[label] or 1)
    return replace(new, class_weights=tuple(weights))
