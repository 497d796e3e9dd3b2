"""Rows that count for more than others. Weights change the loss and the rules' weights, never p."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .counting import rule_totals
from .errors import InputError, listing
from .examples import Examples
from .labels import UNKNOWN, find_names
from .model import MAX_WEIGHT, Model
from .sigdirect.weights import scale_weights

ClassWeight = str | Mapping[Any, float] | None


def weighted(examples: Examples, class_weight: ClassWeight) -> Examples:
    """The rows' own weights times their classes', scaled to a mean of 1."""
    if class_weight is None and examples.weights is None:
        return examples
    weights = examples.row_weights
    if not (np.isfinite(weights).all() and weights.min() >= 0):
        raise InputError("Row weights must be finite and not negative.")
    weights = weights * _class_factors(examples, class_weight)[examples.labels]
    if not weights.any():
        raise InputError("Every row has a weight of zero. Give at least one a positive weight.")
    return replace(examples, weights=None if weights.min() == weights.max() else weights / weights.mean())


def _class_factors(examples: Examples, class_weight: ClassWeight) -> Any:
    factors = np.ones(len(examples.classes))
    if isinstance(class_weight, Mapping):
        places = find_names(examples.classes, list(class_weight))
        if unknown := [name for name, place in zip(class_weight, places, strict=True) if place == UNKNOWN]:
            raise InputError(
                f"There is no class {listing(unknown)} to weigh, only {listing(examples.classes)}."
            )
        factors[places] = list(class_weight.values())
        if not (np.isfinite(factors).all() and factors.min() >= 0):
            raise InputError("Class weights must be finite and not negative.")
    elif class_weight == "balanced":
        totals = np.bincount(examples.labels, examples.row_weights, len(factors))
        factors[totals > 0] /= totals[totals > 0]
    elif class_weight is not None:
        raise InputError(f"class_weight must be 'balanced' or a weight for each class, not {class_weight!r}.")
    return factors


def reweighted(model: Model, examples: Examples) -> Model:
    """SigDirect's rules, with their counts and confidences taken over weighted rows."""
    if examples.weights is None or not model.rules:
        return model
    totals, exact = rule_totals(model, examples.codes, examples.labels, examples.weights).tolist(), []
    for rule, (covered, correct) in zip(model.rules, totals, strict=True):
        confidence = 1 if model.decide == "s1" or not correct else correct / covered / rule.confidence
        exact.append(rule.weight * correct / rule.correct * confidence)
    kept = [rule for rule, weight in zip(model.rules, exact, strict=True) if weight]
    if not kept:
        return replace(model, rules=())
    labels = np.array([rule.label for rule in kept])
    weights = scale_weights(np.array(list(filter(None, exact))), labels, MAX_WEIGHT).tolist()
    return replace(model, rules=tuple(replace(r, weight=w) for r, w in zip(kept, weights, strict=True)))
