"""The search for one class's rules: which itemsets of each level are rules, and which rows choose them."""

import math
from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..fisher import log_p_pure, tie_margin
from ..messages import progress
from .frontier import Frontier
from .lattice import Level, Rows, empty_level, judge, take
from .problem import Found, Problem
from .pruning import count_choices, no_choices, offer, retire_outdone, unsettled

RULE_WORK = 8_000  # to keep a rule unpruned, which bounds their memory too


class Search:
    def __init__(self, problem: Problem, label: int) -> None:
        self.problem, self.label = problem, label
        self.numbered = 0  # itemsets in the levels that are finished

        bitsets = problem.bitsets
        self.total, self.positives = int(problem.class_counts.sum()), int(problem.class_counts[label])
        self.margin = tie_margin(problem.table, self.total)
        self.own = slice(*bitsets.class_starts[label : label + 2].tolist())
        self.choices = no_choices(self.own.stop - self.own.start)
        least_bar = log_p_pure(problem.table, self.total, self.positives) + self.margin
        self.rows = Rows(bitsets.bits, bitsets.weights, bitsets.occupied.copy(), problem.inputs, least_bar)
        self.frontier = Frontier(problem, self.rows, label, self.own)

    def run(self) -> list[Found]:
        kept = []
        with closing(self.frontier.levels(self._first_level(), self._judge)) as levels:
            for level in levels:
                self._report(level)
                kept.append(self._finish(level))
                self._settle(level)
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
            self.frontier.work_left -= offer(
                self.choices, bits, open_rows, first_word, level, start, stop, self.numbered, by_support
            )
        else:
            self.frontier.work_left -= RULE_WORK * int(np.count_nonzero(level.is_rule[start:stop]))

    def _finish(self, level: Level) -> tuple[NDArray[np.intp], Level]:
        """The numbers of a level's rules that may end up in the result, and those rules."""
        if self.problem.prune:
            nodes = np.unique(self.choices.rule[self.choices.rule >= self.numbered]) - self.numbered
        else:
            nodes = np.flatnonzero(level.is_rule)
        numbers = nodes + self.numbered
        self.numbered += len(level.bar)
        return numbers, take(level, nodes)

    def _settle(self, level: Level) -> None:
        """Search no further where no longer rule can win a row."""
        if self.problem.prune == "instance":
            self.rows.open[self.own] &= unsettled(self.choices)
        elif self.problem.prune == "coverage":
            self.frontier.work_left -= retire_outdone(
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
