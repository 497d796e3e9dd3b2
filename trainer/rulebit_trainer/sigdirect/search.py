"""The search for one class's rules, level by level, within a bound on work and memory."""

import math
from dataclasses import dataclass
from threading import Event
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Bitsets
from ..fisher import Table, log_p_pure, tie_margin
from ..items import association
from ..messages import progress
from .lattice import Indices, Level, Rows, empty_level, extend, judge, new_covers
from .pruning import count_choices, no_choices, offer, unsettled

LEVEL_BYTES = 96 << 20
SLICE_WORK = 20_000_000  # between two chances to stop
TRIAL_SHARE = 32  # the cost of a level is estimated from one itemset in this many


@dataclass(frozen=True)
class Problem:
    """What the searches of all classes share."""

    bitsets: Bitsets
    inputs: Indices  # each item's input
    item_counts: NDArray[np.intp]  # items x classes
    class_counts: NDArray[np.intp]
    table: Table
    alpha: float
    work: int  # for each class
    prune: bool
    cancelled: Event


class Found(NamedTuple):
    """Rules of one class and one length."""

    label: int
    items: Indices
    correct: Indices
    wrong: Indices
    log_p: NDArray[np.float64]
    chosen_by: NDArray[np.intp]


class Search:
    def __init__(self, problem: Problem, label: int) -> None:
        self.problem, self.label = problem, label
        self.complete = True
        self.work_left = problem.work
        self.numbered = 0  # itemsets in the levels that are finished

        bitsets = problem.bitsets
        self.total, self.positives = int(problem.class_counts.sum()), int(problem.class_counts[label])
        self.margin = tie_margin(problem.table, self.total)
        self.own = slice(*bitsets.class_starts[label : label + 2].tolist())
        self.places = np.roll(np.arange(len(bitsets.weights), dtype=np.uint32), -self.own.start)
        self.choices = no_choices(self.own.stop - self.own.start)
        pure = log_p_pure(problem.table, self.total, self.positives)
        self.rows = Rows(bitsets.bits, bitsets.weights, bitsets.occupied.copy(), problem.inputs, pure)

    def run(self) -> list[Found]:
        level = self._first_level()
        starts = np.array([0, len(level.bar)], np.int32)
        kept = []
        while len(level.bar):
            progress.info(
                "Searching class %d of %d: %d rules of length %d",
                *(self.label + 1, len(self.problem.class_counts), *level.items.shape),
            )
            kept.append(self._finish(level))
            level, starts = self._next_level(*self._affordable(level, starts))
        return self._found(kept)

    def _first_level(self) -> Level:
        """The items that could be part of a rule, rarest first, which keeps the families of siblings small."""
        counts = self.problem.item_counts
        correct = counts[:, self.label]
        wrong = counts.sum(axis=1) - correct
        bar = math.log(self.problem.alpha) + self.margin
        useful = np.flatnonzero((self.rows.log_p_pure[correct] < bar) & (wrong < self.total - self.positives))
        level = empty_level(len(useful), 1)
        level.items[:, 0], level.parents[:], level.bar[:] = useful, 0, bar
        level.correct[:], level.wrong[:] = correct[useful], wrong[useful]
        self._judge(level, 0, len(useful))
        return level

    def _judge(self, level: Level, start: int, stop: int) -> None:
        judge(level, start, stop, self.problem.table, self.total, self.positives, self.margin)
        if self.problem.prune:
            bits, open_rows = self.rows.bits, self.rows.open
            self.work_left -= offer(
                self.choices, bits, open_rows, self.own.start, level, start, stop, self.numbered
            )

    def _finish(self, level: Level) -> tuple[NDArray[np.intp], Level]:
        """The rules of a level that may end up in the result, and their numbers."""
        if self.problem.prune:
            nodes = np.unique(self.choices.rule[self.choices.rule >= self.numbered]) - self.numbered
            self.rows.open[self.own] &= unsettled(self.choices)
        else:
            nodes = np.flatnonzero(level.log_p <= 0)
        numbers = nodes + self.numbered
        self.numbered += len(level.bar)
        return numbers, _take(level, nodes)

    def _found(self, kept: list[tuple[NDArray[np.intp], Level]]) -> list[Found]:
        if not kept:
            return []
        all_numbers = np.concatenate([numbers for numbers, _ in kept])
        counts = count_choices(self.choices, self.problem.bitsets, self.label, all_numbers)
        found = []
        for numbers, rules in kept:
            chosen_by, counts = counts[: len(numbers)], counts[len(numbers) :]
            wanted = (chosen_by > 0) | (not self.problem.prune)
            fields = (rules.items, rules.correct, rules.wrong, rules.log_p, chosen_by)
            found.append(Found(self.label, *(field[wanted] for field in fields)))
        return found

    def _affordable(self, level: Level, starts: Indices) -> tuple[Level, Indices]:
        """Drop the least promising itemsets until their children fit, leaving work for deeper levels."""
        while self.work_left > 0 and (excess := self._excess(level, starts)) > 1:
            self.complete = False
            promise = association(level.correct, level.correct + level.wrong, self.positives, self.total)
            alive = np.flatnonzero(level.bar > -math.inf)
            keep = int(len(alive) * min(0.8, excess**-0.5))  # children are pairs of itemsets
            nodes = np.sort(alive[np.argsort(-promise[alive], kind="stable")[:keep]])
            level, starts = _take(level, nodes), np.searchsorted(nodes, starts).astype(np.int32)
        return level, starts

    def _excess(self, level: Level, starts: Indices) -> float:
        """The next level's work or memory, whichever is worse, as a multiple of what it may have."""
        pairs, room, allowance = _pairs(starts), _room(level), self.work_left / 2
        if pairs <= room and pairs * (len(self.places) + 100) <= allowance:
            return 0.0
        nodes = np.arange(0, len(level.bar), TRIAL_SHARE)
        nodes = nodes[np.argsort(np.arange(len(nodes)) * 0.6180339887 % 1)]  # any first part is a fair sample
        children = empty_level(room // 8 + len(self.rows.inputs), level.items.shape[1] + 1)
        child_starts = np.empty(len(level.bar), np.int32)
        done, made, work = self._extend(level, starts, nodes, children, child_starts, 0)
        return max(work / allowance, made / room) * len(level.bar) / done

    def _next_level(self, level: Level, starts: Indices) -> tuple[Level, Indices]:
        size = min(_pairs(starts), _room(level) * 5 // 4)  # estimates err
        children = empty_level(size, level.items.shape[1] + 1)
        child_starts = np.empty(len(level.bar) + 1, np.int32)
        nodes, made = np.arange(len(level.bar) if size else 0), 0
        while len(nodes) and self.work_left > 0 and not self.problem.cancelled.is_set():
            before = made
            done, made, _ = self._extend(level, starts, nodes, children, child_starts, made)
            if not done:
                break
            self._judge(children, before, made)
            nodes = nodes[done:]
        self.complete &= not len(nodes)
        child_starts[len(level.bar) - len(nodes) :] = made
        return _take(children, slice(made)), child_starts

    def _extend(
        self,
        level: Level,
        starts: Indices,
        nodes: NDArray[np.intp],
        children: Level,
        child_starts: Indices,
        made: int,
    ) -> tuple[int, int, int]:
        length = level.items.shape[1]
        occupied = self.problem.bitsets.occupied[self.places]
        covers = new_covers(length, self.places, occupied, self.own.stop - self.own.start)
        cursors, allowance = np.zeros(length, np.int32), min(SLICE_WORK, self.work_left)
        done, made, work = extend(
            self.rows, covers, level, starts, nodes, children, child_starts, cursors, made, allowance
        )
        self.work_left -= work
        return done, made, work


def _take(level: Level, nodes: Any) -> Level:
    return Level(*(field[nodes] for field in level))


def _pairs(starts: Indices) -> int:
    """The pairs of siblings, each of which may have one child."""
    families = (starts[1:] - starts[:-1]).astype(np.int64)
    return int((families * (families - 1)).sum()) // 2


def _room(level: Level) -> int:
    """How many children fit in memory."""
    return LEVEL_BYTES // (8 * (level.items.shape[1] + 1) + 24)
