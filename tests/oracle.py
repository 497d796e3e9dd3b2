"""Scores one row the slow and obvious way."""

from rulebit_trainer.model import BEST_UNIT


def holds(span, code):
    return span.low <= code <= span.high and not (span.has_hole and code == span.hole)


def fires(model, rule, row):
    return all(holds(each.span(model.inputs[each.input]), row[each.input]) for each in rule.conditions)


def oracle(model, row):
    def score(weights):
        if model.combine == "sum" or not weights:
            return sum(weights)
        if model.combine == "best":
            return max(weights) * BEST_UNIT + min(len(weights), BEST_UNIT - 1)
        highest = sorted(weights, reverse=True)[: model.top or None]
        return sum(highest) // len(highest)

    fired = [rule for rule in model.rules if fires(model, rule, row)]
    return [score([r.weight for r in fired if r.label == label]) for label in range(len(model.classes))]
