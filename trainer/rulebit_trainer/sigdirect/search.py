"""The search for one class's rules, level by level, within a bound on work and memory."""

import math
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from threading import Semaphore
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..bitsets import Bitsets, Itemsets
from ..fisher import Table, log_p_pure, tie_margin
from ..items import association
from ..messages import progress
from ..options import Pruning
from ..workers import run_ahead, stop_if_abandoned
from .lattice import Floats, Indices, Level, Rows, empty_level, extend, itemset_bytes, judge, new_cursor
from .pruning import count_choices, no_choices, offer, retire_outdone, unsettled

LARGE_LEVEL = 160 << 20  # bytes; only for a search that may still be complete
SMALL_LEVEL = 16 << 20
_large_searches = Semaphore(2)  # at a time in one process, however many threads it has
SLICE_WORK = 2_000_000  # between two chances to stop; small enough that its children stay in cache
TRIAL_WORK = 10_000_000
RULE_WORK = 8_000  # to keep a rule unpruned, which bounds their memory too
TRIAL_SHARE = 32  # the cost of a level is estimated from one itemset in this many
GOLDEN_RATIO = (1 + 5**0.5) / 2


@dataclass(frozen=True)
class Problem:
    """What the searches of all classes share."""

    bitsets: Bitsets
    inputs: NDArray[np.int32]  # each item's input
    item_counts: NDArray[np.intp]  # items x classes
    class_counts: NDArray[np.intp]
    table: Table
    alpha: float
    prune: Pruning | None
    work: int  # for each class
    work_once_cut: int
    threads_a_class: int


class Found(NamedTuple):
    """Rules of one class and one length."""

    label: int
    items: Itemsets
    correct: Indices
    wrong: Indices
    log_p: Floats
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
        self.choices = no_choices(self.own.stop - self.own.start)
        least_bar = log_p_pure(problem.table, self.total, self.positives) + self.margin
        self.rows = Rows(bitsets.bits, bitsets.weights, bitsets.occupied.copy(), problem.inputs, least_bar)

    def run(self) -> list[Found]:
        level = self._first_level()
        starts = np.array([0, len(level.bar)], np.uint32)
        kept = []
        with ExitStack() as held:
            is_large = False
            while len(level.bar):
                self._report(level)
                kept.append(self._finish(level))
                self._settle(level)
                level, starts, expected = self._affordable(level, starts)
                if expected * _child_bytes(level) > SMALL_LEVEL and not is_large:
                    is_large = held.enter_context(_large_searches)
                level, starts = self._next_level(level, starts)
        return self._found(kept)

    def _report(self, level: Level) -> None:
        message = "Searching class %d of %d: %d candidates of length %d"
        progress.info(message, self.label + 1, len(self.problem.class_counts), *level.items.shape)

    def _first_level(self) -> Level:
        counts = self.problem.item_counts
        correct = counts[:, self.label]
        wrong = counts.sum(axis=1) - correct
        bar = math.log(self.problem.alpha) + 2 * self.margin  # a p of exactly alpha passes
        useful = np.flatnonzero((self.rows.least_bar[correct] < bar) & (wrong < self.total - self.positives))
        level = empty_level(len(useful), 1)
        level.items[:, 0], level.parents[:], level.bar[:] = useful, 0, bar
        level.correct[:], level.wrong[:] = correct[useful], wrong[useful]
        self._judge(level, 0, len(useful))
        return level

    def _judge(self, level: Level, start: int, stop: int) -> None:
        judge(level, start, stop, self.problem.table, self.total, self.positives, self.margin)
        if self.problem.prune:
            bits, open_rows, first_word = self.rows.bits, self.rows.open, self.own.start
            by_support = self.problem.prune == "coverage"
            self.work_left -= offer(
                self.choices, bits, open_rows, first_word, level, start, stop, self.numbered, by_support
            )
        else:
            self.work_left -= RULE_WORK * int(np.count_nonzero(level.is_rule[start:stop]))

    def _finish(self, level: Level) -> tuple[NDArray[np.intp], Level]:
        """The numbers of a level's rules that may end up in the result, and those rules."""
        if self.problem.prune:
            nodes = np.unique(self.choices.rule[self.choices.rule >= self.numbered]) - self.numbered
        else:
            nodes = np.flatnonzero(level.is_rule)
        numbers = nodes + self.numbered
        self.numbered += len(level.bar)
        return numbers, _take(level, nodes)

    def _settle(self, level: Level) -> None:
        """Search no further where no longer rule can win a row."""
        if self.problem.prune == "instance":
            self.rows.open[self.own] &= unsettled(self.choices)
        elif self.problem.prune == "coverage":
            self.work_left -= retire_outdone(
                self.choices, self.rows.bits, self.rows.open, self.own.start, level
            )

    def _found(self, kept: list[tuple[NDArray[np.intp], Level]]) -> list[Found]:
        if not kept:
            return []
        all_numbers = np.concatenate([numbers for numbers, _ in kept])
        counts = count_choices(self.choices, self.problem.bitsets, self.label, all_numbers)
        found = []
        for numbers, rules in kept:
            chosen_by, counts = counts[: len(numbers)], counts[len(numbers) :]
            wanted = (chosen_by > 0) | (not self.problem.prune)
            columns: tuple[Any, ...] = (rules.items, rules.correct, rules.wrong, rules.bar, chosen_by)
            found.append(Found(self.label, *(column[wanted] for column in columns)))
        return found

    def _room(self, level: Level) -> int:
        """How many children fit in memory."""
        return (LARGE_LEVEL if self.complete else SMALL_LEVEL) // _child_bytes(level)

    def _affordable(self, level: Level, starts: Indices) -> tuple[Level, Indices, float]:
        """Drop itemsets until their children fit and leave half of the work. Also gives how many children."""
        while self.work_left > 0:
            stop_if_abandoned()
            children, work = self._estimate(level, starts)
            excess = max(children / self._room(level), 2 * work / max(self.work_left, 1))
            if excess <= 1:
                return level, starts, children
            self.complete, self.work_left = False, min(self.work_left, self.problem.work_once_cut)
            nodes = self._most_promising(level, share=min(0.8, max(0.25, excess**-0.5)))  # children are pairs
            level, starts = _take(level, nodes), np.searchsorted(nodes, starts).astype(np.uint32)
        return level, starts, 0

    def _most_promising(self, level: Level, share: float) -> NDArray[np.intp]:
        alive = np.flatnonzero(level.wrong)
        correct, wrong = level.correct[alive], level.wrong[alive]
        promise = association(correct, correct + wrong, self.positives, self.total)
        return np.sort(alive[np.argsort(-promise, kind="stable")[: int(len(alive) * share)]])

    def _estimate(self, level: Level, starts: Indices) -> tuple[float, float]:
        """The number of children and the work to make them: upper bounds if these are low, else by trial."""
        pairs, room = _pairs(starts), SMALL_LEVEL // _child_bytes(level)
        most_work = pairs * (len(self.rows.weights) + 100)
        if pairs <= room and 2 * most_work <= self.work_left:
            return pairs, most_work
        size = len(level.bar)
        # Multiples of the golden ratio spread evenly, however few of them the trial gets to.
        nodes = (np.arange(1, size // TRIAL_SHARE + 9) * GOLDEN_RATIO % 1 * size).astype(np.uint32)
        children = empty_level(room + len(self.rows.inputs), level.items.shape[1] + 1)
        allowance = min(TRIAL_WORK, self.work_left)
        done, made, work = self._extend(level, starts, nodes, children, np.empty(size, np.uint32), allowance)
        self.work_left -= work
        return made * size / done, work * size / done

    def _next_level(self, level: Level, starts: Indices) -> tuple[Level, Indices]:
        size = min(_pairs(starts), self._room(level) * 9 // 8)  # estimates err
        children = empty_level(size, level.items.shape[1] + 1)
        child_starts = np.empty(len(level.bar) + 1, np.uint32)
        slices, made, done = self._slices(level, starts) if size else [], 0, 0
        # Slices are fixed and joined in order, so the result is the same on any number of threads.
        tasks = (partial(self._children, level, starts, nodes, room, child_starts) for nodes, room in slices)
        with closing(run_ahead(tasks, self.problem.threads_a_class if len(slices) > 3 else 1)) as results:
            for (nodes, _), (born, work) in zip(slices, results, strict=True):
                stop_if_abandoned()
                end = made + len(born.bar)
                if self.work_left <= 0 or end > size:
                    self.complete = False
                    break
                _put(children, slice(made, end), born)
                child_starts[nodes.start : nodes.stop] += np.uint32(made)
                self.work_left -= work
                self._judge(children, made, end)
                made, done = end, nodes.stop
        child_starts[done:] = made
        return _take(children, slice(made)), child_starts

    def _slices(self, level: Level, starts: Indices) -> list[tuple[range, int]]:
        """Runs of itemsets that each take a moment's work, and the most children that each can have."""
        count, each = len(level.bar), max(SLICE_WORK // (len(self.rows.weights) // 4 + 20), 1)
        if (pairs := _pairs(starts)) <= each:
            return [(range(count), pairs)]
        later_siblings = starts[level.parents[:, 0] + 1] - np.arange(1, count + 1, dtype=np.uint32)
        before = np.append(0, later_siblings.cumsum(dtype=np.int64))
        edges = np.unique(np.append(before[:-1].searchsorted(np.arange(0, pairs, each)), count)).tolist()
        return [(range(first, end), int(before[end] - before[first])) for first, end in pairwise(edges)]

    def _children(
        self, level: Level, starts: Indices, nodes: range, room: int, child_starts: Indices
    ) -> tuple[Level, int]:
        born = empty_level(room, level.items.shape[1] + 1)
        wanted = np.arange(nodes.start, nodes.stop, dtype=np.uint32)
        _, made, work = self._extend(level, starts, wanted, born, child_starts, sys.maxsize)
        return _take(born, slice(made)), work

    def _extend(
        self,
        level: Level,
        starts: Indices,
        nodes: Indices,
        children: Level,
        child_starts: Indices,
        allowance: int,
    ) -> tuple[int, int, int]:
        cursor = new_cursor(level.items.shape[1], self.problem.bitsets.occupied, self.own)
        return extend(self.rows, cursor, level, starts, nodes, children, child_starts, allowance)


def _take(level: Level, nodes: Any) -> Level:
    return Level(*(column[nodes] for column in level))


def _put(level: Any, nodes: slice, new: Level) -> None:
    for column, values in zip(level, new, strict=True):
        column[nodes] = values


def _pairs(starts: Indices) -> int:
    """The pairs of siblings, each of which may have one child."""
    families = (starts[1:] - starts[:-1]).astype(np.int64)
    return int(families @ (families - 1)) // 2


def _child_bytes(level: Level) -> int:
    return itemset_bytes(level.items.shape[1] + 1)
