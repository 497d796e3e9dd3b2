"""Items: the categories and intervals that rules are made of."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .examples import Examples
from .intervals import fallback_cuts, supervised_cuts
from .messages import progress
from .model import MISSING, Condition

MAX_LONE_VALUES = 50
"""A column with more categories than this that occur just once names its rows. Those are no items."""


@dataclass(frozen=True)
class Items:
    """Each row holds at most one item of each input. Items are numbered input by input."""

    cells: NDArray[np.int16]  # inputs x rows: 0 for no item, else 1 + the item's place within its input
    starts: NDArray[np.intp]  # each input's first item, and then the number of items
    inputs: NDArray[np.int32]  # each item's input
    class_counts: NDArray[np.intp]  # items x classes
    cuts: tuple[list[int] | None, ...]  # for each input; None for a category

    def __len__(self) -> int:
        return len(self.inputs)

    def conditions(self, item: int) -> tuple[Condition, ...]:
        column = int(self.inputs[item])
        place, cuts = item - int(self.starts[column]), self.cuts[column]
        if cuts is None:
            return (Condition(column, "==", place),)
        lower = (Condition(column, ">=", cuts[place - 1]),) if place else ()
        upper = (Condition(column, "<", cuts[place]),) if place < len(cuts) else ()
        return lower + upper


def find_items(examples: Examples) -> Items:
    cells = examples.codes.T.copy()
    cuts = _choose_cuts(examples, cells)
    counts = []
    for column, (each, its_cuts) in enumerate(zip(examples.inputs, cuts, strict=True)):
        codes = cells[column]
        if its_cuts is None:
            size = len(each.categories)
            codes[:] = _without_names(np.maximum(codes, -1) + 1)
        else:
            size = len(its_cuts) + 1 if its_cuts else 0
            present = (codes != MISSING) | (not each.reserves_missing)
            codes[:] = (np.searchsorted(its_cuts, codes, side="right") + 1) * present if size else 0
        counts.append(_count_classes(codes, size, examples))
    sizes = [len(each) for each in counts]
    inputs = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    return Items(cells, np.cumsum([0, *sizes]), inputs, np.concatenate(counts), tuple(cuts))


def association(correct: NDArray[Any], covered: NDArray[Any], positives: Any, rows: int) -> NDArray[Any]:
    """The correlation of rule and class: a cheap stand-in for p, to rank by when not all can be kept."""
    share, prior = covered / rows, positives / rows
    spread = np.sqrt(share * (1 - share) * prior * (1 - prior))
    return (correct / rows - share * prior) / np.maximum(spread, 1e-12)


def _choose_cuts(examples: Examples, columns: NDArray[np.int16]) -> list[list[int] | None]:
    """Two values are always two intervals, as categories would be. If no cut pays, every column gets some."""
    cuts: list[list[int] | None] = [None] * len(columns)
    numeric = [column for column, each in enumerate(examples.inputs) if each.kind != "category"]
    two_valued = []
    for column in numeric:
        progress.info("Finding intervals: column %d of %d", column + 1, len(columns))
        codes, labels = _sorted(examples, columns, column)
        cuts[column] = supervised_cuts(codes, labels, len(examples.classes))
        if not cuts[column] and np.count_nonzero(codes[1:] != codes[:-1]) == 1:
            two_valued.append(column)
    for column in two_valued if any(cuts) else numeric:
        progress.info("Finding intervals: column %d of %d", column + 1, len(columns))
        cuts[column] = fallback_cuts(*_sorted(examples, columns, column), len(examples.classes))
    return cuts


def _sorted(
    examples: Examples, columns: NDArray[np.int16], column: int
) -> tuple[NDArray[np.int16], NDArray[np.int32]]:
    """The readings that are not missing, in ascending order, and their labels."""
    codes = columns[column]
    order = np.argsort(codes, kind="stable")
    if examples.inputs[column].reserves_missing:
        order = order[np.count_nonzero(codes == MISSING) :]
    return codes[order], examples.labels[order]


def _without_names(cells: NDArray[np.int16]) -> NDArray[np.int16]:
    """In a rare class, one row alone is significant: each would choose the rule that names it."""
    lone = np.bincount(cells) == 1
    return cells * ~lone[cells] if np.count_nonzero(lone) > MAX_LONE_VALUES else cells


def _count_classes(cells: NDArray[np.int16], size: int, examples: Examples) -> NDArray[np.intp]:
    classes = len(examples.classes)
    pairs = cells.astype(np.intp) * classes + examples.labels
    return np.bincount(pairs, minlength=(size + 1) * classes).reshape(-1, classes)[1:]
