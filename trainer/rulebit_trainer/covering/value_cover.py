"""Rule sets A and B of CVCR, CDCR and CDCR-P."""

import numpy as np

from ..bitsets import Words
from ..messages import progress
from ..workers import stop_if_abandoned
from .descent import CUT, DEPTH, WORK, Goal, descend, start_descent
from .table import MAX_RULES, MAX_WORK, Found, Pattern, Table

_PARTS = 3
_AT_ONCE = 1024


def cover_once(table: Table) -> Found:
    """Rule set A."""
    everything = table.bitsets.occupied
    return _cover(table, everything, [], pure_in_all=True, keep_impure=True, share=1)


def cover_twice(table: Table, *, pruned: bool) -> Found:
    first = cover_once(table)
    second = cover_again(table, first.patterns, pruned=pruned)
    return Found(first.patterns + second.patterns, first.complete and second.complete)


def cover_again(table: Table, first: list[Pattern], *, pruned: bool) -> Found:
    """Rule set B. It has none of the values that A's rules start with, so it shares no rule with A."""
    candidates = list(dict.fromkeys(pattern.values[0] for pattern in first))
    parts = [
        _cover(table, third, candidates, pure_in_all=not pruned, keep_impure=False, share=_PARTS)
        for third in _thirds(table, candidates)
    ]
    return Found([each for part in parts for each in part.patterns], all(part.complete for part in parts))


def _thirds(table: Table, candidates: list[int]) -> Words:
    """Each candidate's new rows go whole to the third that is being filled."""
    bits, occupied, _, _ = table.bitsets
    thirds, left, taken = np.zeros((_PARTS, len(occupied)), np.uint64), occupied.copy(), 0
    for value in candidates:
        new = bits[value] & left
        thirds[_PARTS * taken // table.rows] |= new
        left ^= new
        taken += table.count(new)
    return thirds


def _cover(
    table: Table, part: Words, banned: list[int], *, pure_in_all: bool, keep_impure: bool, share: int
) -> Found:
    """Cover the rows of `part`, within one `share`-th of the limits."""
    allowed = np.setdiff1d(np.arange(len(table.conditions)), np.array(banned, np.int64))
    goal = Goal(part[np.newaxis], allowed, pure_in_all, keep_impure, MAX_WORK // share)
    descent = start_descent(table, part)
    output = np.zeros((_AT_ONCE, len(descent.path) + 2), np.int64)
    patterns: list[Pattern] = []
    while descent.status[DEPTH] >= 0:
        stop_if_abandoned()
        progress.info("Covering rows: %d rules", len(patterns))
        written = descend(table.bitsets, goal, descent, output)
        patterns += [Pattern(tuple(row[2 : 2 + row[1]]), row[0]) for row in output[:written].tolist()]
        if len(patterns) >= MAX_RULES // share:
            descent.status[WORK] = goal.most_work
    return Found(patterns, not descent.status[CUT])
