"""Moves each cut in use to the code that suits all its rules best."""

import math

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Words
from ..jit import kernel, subkernel
from .cuts import Cuts, mark_rows
from .loss import Loss, log_one_plus, shift
from .rule_set import Rules, find_rows

Users = NDArray[np.int64]  # 2 * rule + the side of the cut that it takes

_REACH_SHARE = 24  # a cut moves past at most one row in this many
_LEAST_GAIN, _HOPELESS_LOSS = 0.2, 20.0


@subkernel
def _crossing_gain(
    loss: Loss,
    rules: Rules,
    users: Users,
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


def move_cut(cuts: Cuts, loss: Loss, rules: Rules, cut: int) -> bool:
    """Move a cut to a nearby code if the loss falls. Its input's bins are then out of date."""
    paths = rules.paths[: rules.size[0]]
    rule, depth = np.nonzero(paths >> 1 == cut)
    users = 2 * rule + (paths[rule, depth] & 1)
    others = np.empty((len(users), cuts.bits.shape[1]), np.uint64)
    _find_others(cuts, rules, users, depth.copy(), others)
    changes = np.zeros(len(loss.odds))
    code = _best_code(cuts, loss, rules, cut, users, others.T.copy(), changes)
    if code == cuts.code[cut]:
        return False
    cuts.code[cut] = code
    mark_rows(cuts, cut)
    _update_users(cuts.bits, loss, rules, cut, users, others)
    return True


@kernel
def _find_others(cuts: Cuts, rules: Rules, users: Users, depths: NDArray[np.int64], others: Words) -> None:
    """For each user of a cut, the rows that pass its other tests."""
    for user in range(len(users)):
        find_rows(cuts, rules.paths[users[user] >> 1], depths[user], others[user])


@kernel
def _best_code(
    cuts: Cuts, loss: Loss, rules: Rules, cut: int, users: Users, others: Words, changes: NDArray[np.float64]
) -> int:
    index = cuts.input[cut]
    column, order = cuts.columns[index], cuts.order[index]
    here, high = 0, len(order)
    while here < high:
        middle = (here + high) >> 1
        if column[order[middle]] < cuts.code[cut]:
            here = middle + 1
        else:
            high = middle
    best_code, best_gain, reach = cuts.code[cut], _LEAST_GAIN, len(order) // _REACH_SHARE + 10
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
                if abs(place - here) > reach or total < best_gain - _HOPELESS_LOSS:
                    break
            place += direction
    return best_code


@kernel
def _update_users(bits: Words, loss: Loss, rules: Rules, cut: int, users: Users, others: Words) -> None:
    for user in range(len(users)):
        rule, passing, changed = users[user] >> 1, bits[2 * cut + (users[user] & 1)], others[user]
        rows, entered = rules.rows[rule], False
        for word in range(len(rows)):
            changed[word] = (changed[word] & passing[word]) ^ rows[word]
            rows[word] ^= changed[word]
            entered |= changed[word] & rows[word] != 0  # a cut moves one way: rows enter, or they leave
        shift(loss, changed, rules.labels[rule], rules.weights[rule] if entered else -rules.weights[rule])
