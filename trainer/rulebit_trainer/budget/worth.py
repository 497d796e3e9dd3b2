"""What a rule is worth, in loss saved for each bit: which candidates come in, and which rules can go."""

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Words
from ..jit import kernel, subkernel
from .cuts import Cuts
from .loss import Loss, gain, newton_step
from .rule_set import END, Evidence, Prices, Rules, append, find_rows, own_bits, remove, weigh_evidence

_SLACK = 0.4  # a round admits nothing worth less than this share of its best


@subkernel
def _highest(values: NDArray[np.float64]) -> int:
    best = 0
    for place in range(len(values)):
        if values[place] > values[best]:
            best = place
    return best


@subkernel
def _is_repeat(rules: Rules, rows: Words, label: int) -> bool:
    """A second rule on the same rows would only dodge the penalty on large weights."""
    for rule in range(rules.size[0]):
        if rules.labels[rule] == label:
            word = 0
            while word < len(rows) and rules.rows[rule, word] == rows[word]:
                word += 1
            if word == len(rows):
                return True
    return False


@kernel
def admit(
    rules: Rules,
    cuts: Cuts,
    loss: Loss,
    prices: Prices,
    evidence: Evidence,
    paths: NDArray[np.int64],
    labels: NDArray[np.int64],
    worths: NDArray[np.float64],
    ridges: NDArray[np.float64],
    room: float,
) -> tuple[float, float]:
    """Add candidates, best gain per bit first, until `room` bits are spent or the rest are much worse.

    `worths` starts as a hopeful estimate of each one's gain per bit; a candidate is measured only when it
    is on top. Returns the bits spent, and the gain.
    """
    spent = gained = first_worth = 0.0
    while room > 0 and rules.size[0] < len(rules.labels):
        best = _highest(worths)
        if worths[best] <= first_worth * _SLACK:
            break
        worths[best] = 0.0
        label, rows = labels[best], rules.rows[rules.size[0]]
        find_rows(cuts, paths[best], END, rows)
        if weigh_evidence(evidence, rows, label)[2] > evidence.log_alpha or _is_repeat(rules, rows, label):
            continue
        weight = 1.0
        for _ in range(2):
            weight = newton_step(loss, rows, label, ridges[best], 0.0, weight)
        flash, bits = own_bits(rules, prices, paths[best], label, END)
        fall = gain(loss, rows, label, ridges[best], 0.0, weight)
        if fall / bits < 0.95 * worths[_highest(worths)] or fall / bits <= first_worth * _SLACK:
            worths[best] = fall / bits
            continue
        first_worth = max(first_worth, fall / bits)
        rules.ridges[rules.size[0]] = ridges[best]
        append(rules, cuts, loss, paths[best], label, weight)
        spent, gained, room = spent + bits, gained + fall, room - flash
    return spent, gained


@subkernel
def worth_of(rules: Rules, loss: Loss, prices: Prices, evidence: Evidence, rule: int) -> float:
    """The loss that a rule saves for each bit that it alone costs; -1 if it must go."""
    rows, label, weight = rules.rows[rule], rules.labels[rule], rules.weights[rule]
    if weight <= 0 or weigh_evidence(evidence, rows, label)[2] > evidence.log_alpha:
        return -1.0
    return (
        max(-gain(loss, rows, label, rules.ridges[rule], weight, 0.0), 0.0)
        / own_bits(rules, prices, rules.paths[rule], label, rule)[1]
    )


@kernel
def measure_worths(
    rules: Rules, loss: Loss, prices: Prices, evidence: Evidence, worths: NDArray[np.float64]
) -> None:
    for rule in range(len(worths)):
        worths[rule] = worth_of(rules, loss, prices, evidence, rule)


@kernel
def prune(
    rules: Rules,
    loss: Loss,
    prices: Prices,
    evidence: Evidence,
    order: NDArray[np.int64],
    floor: float,
    most_bits: float,
) -> None:
    """Remove the rules in `order` that are still worth less than `floor`, until `most_bits` are freed."""
    for turn in range(len(order)):
        if most_bits > 0 and worth_of(rules, loss, prices, evidence, order[turn]) < floor:
            most_bits -= remove(rules, loss, prices, order[turn])
            for later in range(turn + 1, len(order)):
                if order[later] == rules.size[0]:
                    order[later] = order[turn]
