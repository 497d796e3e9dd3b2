"""Makes each level of a search from the last, within a bound on work and memory."""

import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack, closing
from functools import partial
from itertools import pairwise
from threading import Semaphore
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..items import association
from ..workers import run_ahead, stop_if_abandoned
from .lattice import Indices, Level, Rows, empty_level, extend, itemset_bytes, new_cursor, take
from .problem import Problem

LARGE_LEVEL = 160 << 20  # bytes; only for a search that may still be complete
SMALL_LEVEL = 16 << 20
_large_searches = Semaphore(2)  # at a time in one process, however many threads it has
SLICE_WORK = 2_000_000  # between two chances to stop; small enough that its children stay in cache
TRIAL_WORK = 10_000_000
TRIAL_SHARE = 32  # the cost of a level is estimated from one itemset in this many
GOLDEN_RATIO = (1 + 5**0.5) / 2

Judge = Callable[[Level, int, int], None]
"""Tests a run of new itemsets, as soon as they are made."""


class Frontier:
    def __init__(self, problem: Problem, rows: Rows, label: int, own: slice) -> None:
        self.problem, self.rows, self.own = problem, rows, own
        self.total, self.positives = int(problem.class_counts.sum()), int(problem.class_counts[label])
        self.complete, self.work_left = True, problem.work

    def levels(self, level: Level, judge: Judge) -> Generator[Level, None, None]:
        """This level, then each next one. Close the iterator, which may hold a share of the memory."""
        starts, is_large = np.array([0, len(level.bar)], np.uint32), False
        with ExitStack() as held:
            while len(level.bar):
                yield level
                level, starts, expected = self._affordable(level, starts)
                if expected * _child_bytes(level) > SMALL_LEVEL and not is_large:
                    is_large = held.enter_context(_large_searches)
                level, starts = self._next_level(level, starts, judge)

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
            level, starts = take(level, nodes), np.searchsorted(nodes, starts).astype(np.uint32)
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

    def _next_level(self, level: Level, starts: Indices, judge: Judge) -> tuple[Level, Indices]:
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
                judge(children, made, end)
                made, done = end, nodes.stop
        child_starts[done:] = made
        return take(children, slice(made)), child_starts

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
        return take(born, slice(made)), work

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


def _put(level: Any, nodes: slice, new: Level) -> None:
    for column, values in zip(level, new, strict=True):
        column[nodes] = values


def _pairs(starts: Indices) -> int:
    """The pairs of siblings, each of which may have one child."""
    families = (starts[1:] - starts[:-1]).astype(np.int64)
    return int(families @ (families - 1)) // 2


def _child_bytes(level: Level) -> int:
    return itemset_bytes(level.items.shape[1] + 1)
