"""Moves each cut in use to the code that suits all its rules best."""

import math

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Words
from ..jit import kernel, subkernel
from .cuts import Cuts, mark_rows
from .loss import Loss, log_one_plus, shift
from .rule_set import END, Rules, find_rows


@subkernel
def _crossing_gain(
    loss: Loss,
    rules: Rules,
    users: NDArray[np.int64],
    others: Words,
    row: int,
    upward: bool,
    changes: NDArray[np.float64],
) -> float:
    """The fall in a row's loss if it passes to the other side of the cut."""
    word, bit = row >> 6, np.uint64(1) << np.uint64(row & 63)
    touched = False
    for user in range(len(users)):
        if others[word, user] & bit:
            rule, enters = users[user] >> 1, (users[user] & 1 == 1) == upward
            changes[rules.labels[rule]] += rules.weights[rule] if enters else -rules.weights[rule]
            touched = True
    if not touched:
        return 0.0
    own, added = changes[loss.labels[row]], 0.0
    for label in range(len(changes)):
        if changes[label]:
            added += loss.odds[label, row] * (math.exp(changes[label]) - 1.0)
            changes[label] = 0.0
    return loss.importance[row] * (own - log_one_plus(max(added / loss.totals[row], -1 + 1e-12)))


@kernel
def move_cut(cuts: Cuts, loss: Loss, rules: Rules, cut: int, reach: int, least_gain: float) -> bool:
    """Move a cut past up to `reach` rows either way, if the loss falls by `least_gain`."""
    users, count = np.empty(rules.cut_uses[cut], np.int64), 0
    others, scratch = (
        np.empty((cuts.bits.shape[1], len(users)), np.uint64),
        np.empty(cuts.bits.shape[1], np.uint64),
    )
    for rule in range(rules.size[0]):
        for depth in range(rules.paths.shape[1]):
            if rules.paths[rule, depth] >> 1 == cut:
                users[count] = 2 * rule + (rules.paths[rule, depth] & 1)
                find_rows(cuts, rules.paths[rule], depth, scratch)
                for word in range(len(scratch)):
                    others[word, count] = scratch[word]
                count += 1
    index = cuts.input[cut]
    column, order = cuts.columns[index], cuts.order[index]
    here, high = 0, len(order)
    while here < high:
        middle = (here + high) >> 1
        if column[order[middle]] < cuts.code[cut]:
            here = middle + 1
        else:
            high = middle
    changes = np.zeros(len(loss.odds), np.float64)
    best_code, best_gain = cuts.code[cut], least_gain
    for direction in (-1, 1):
        place, total = here - (direction < 0), 0.0
        while 0 <= place + direction < len(order) and 0 <= place < len(order):
            code, next_code = np.int64(column[order[place]]), np.int64(column[order[place + direction]])
            if next_code < cuts.lowest[index]:
                break
            total += _crossing_gain(loss, rules, users, others, order[place], direction < 0, changes)
            if code != next_code:
                if total > best_gain:
                    best_code, best_gain = (code + next_code + 1) >> 1, total
                if abs(place - here) > reach or total < best_gain - 20:
                    break
            place += direction
    if best_code == cuts.code[cut]:
        return False
    cuts.code[cut] = best_code
    mark_rows(cuts, cut)
    for user in users:
        rule = user >> 1
        rows = rules.rows[rule]
        for sign in (-1.0, 1.0):
            find_rows(cuts, rules.paths[rule], END, scratch)
            for word in range(len(rows)):
                scratch[word] = rows[word] & ~scratch[word] if sign < 0 else scratch[word] & ~rows[word]
                rows[word] ^= scratch[word]
            shift(loss, scratch, rules.labels[rule], sign * rules.weights[rule])
    return True
