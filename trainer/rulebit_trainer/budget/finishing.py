"""From growing rules to the model's: small integer weights, conditions and evidence."""

import numpy as np

from ..model import Rule
from .cuts import Cuts, condition_of
from .loss import Loss, refit
from .rule_set import END, Evidence, Rules, weigh_evidence

_LEVELS = 15  # of a weight on the device


def finished_rules(
    rules: Rules, cuts: Cuts, loss: Loss, evidence: Evidence
) -> tuple[tuple[Rule, ...], float]:
    """The rules, and the logit that a weight of 1 stands for. Changes none of its arguments."""
    size = rules.size[0]
    paths, rows, labels = rules.paths[:size], rules.rows[:size], rules.labels[:size]
    weights = rules.weights[:size].copy()
    unit = float(weights.max(initial=1e-3)) / _LEVELS
    loss = loss._replace(odds=loss.odds.copy(), totals=loss.totals.copy(), heaviest=unit * _LEVELS)
    for _ in range(2):  # later weights make up for the rounding of earlier ones
        refit(loss, rows, labels, rules.ridges[:size], weights, unit)
    conditions = {each: condition_of(cuts, each) for each in np.unique(paths[paths != END]).tolist()}
    finished = []
    for path, held, label, weight in zip(
        paths.tolist(), rows, labels.tolist(), weights.tolist(), strict=True
    ):
        covered, correct, log_p = weigh_evidence(evidence, held, label)
        if weight and log_p <= evidence.log_alpha:
            tests = tuple(conditions[each] for each in path if each != END)
            finished.append(Rule(tests, label, round(weight / unit), covered, correct, log_p))
    return tuple(sorted(finished, key=lambda rule: (rule.label, -rule.weight, rule.log_p))), unit
