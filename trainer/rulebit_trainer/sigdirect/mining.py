"""From training rows to the rules of every class."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..bitsets import MAX_SETS, Bitsets, pack, place_rows
from ..examples import Examples
from ..fisher import Table, log_factorials, log_p_pure, tie_margin
from ..items import Items, association, find_items
from ..messages import progress
from ..options import Options, Pruning
from ..workers import run_all, thread_count
from .coverage import cover
from .problem import Found, Problem
from .search import Search

# Work is for all classes together. Once a search is cut, more work hardly improves its model.
WORK_TO_COMPLETE = 4_000_000_000
WORK_ONCE_CUT = 400_000_000
WORK_PER_CELL = 200  # added to both
BITSET_BYTES = 192 << 20
FEW_CELLS, FEW_INPUTS = 60_000, 25  # below both, threads cost more than they save


@dataclass(frozen=True)
class Mined:
    found: list[Found]
    complete: bool
    items: Items
    searched: NDArray[np.intp]  # the item behind each bitset, and so behind each number in `found`
    bitsets: Bitsets


def mine(examples: Examples, options: Options, effort: float, prune: Pruning | None) -> Mined:
    items = find_items(examples)
    progress.info("Indexing %d rows", len(examples))
    placement = place_rows(items, examples.labels, len(examples.classes))
    counts, table = examples.class_counts, log_factorials(len(examples))
    useful = _useful_items(items, counts, table, options.alpha)
    most = min(MAX_SETS, BITSET_BYTES // (8 * len(placement.weights)))
    searched = _search_order(items, useful, counts, most)
    bitsets = pack(items, searched, placement)

    labels = [label for label in np.argsort(-counts, kind="stable").tolist() if counts[label]]
    work, work_once_cut = (
        int(effort * (base + WORK_PER_CELL * examples.codes.size) / len(labels))
        for base in (WORK_TO_COMPLETE, WORK_ONCE_CUT)
    )
    inputs, item_counts = items.inputs[searched], items.class_counts[searched]
    jobs = useful_jobs(examples, options)
    # With few classes, one of them often holds most of the work.
    threads = thread_count(jobs) if len(labels) < 2 * thread_count(jobs) else 1
    limits = work, work_once_cut, threads
    problem = Problem(bitsets, inputs, item_counts, counts, table, options.alpha, prune, *limits)
    results = run_all([partial(_search_class, problem, label) for label in labels], jobs)
    complete = len(searched) == len(useful) and all(complete for _, complete in results)
    found = [each for of_class, _ in results for each in of_class]
    return Mined(cover(found, bitsets) if prune == "coverage" else found, complete, items, searched, bitsets)


def useful_jobs(examples: Examples, options: Options) -> int:
    return 1 if examples.codes.size < FEW_CELLS and len(examples.inputs) < FEW_INPUTS else options.jobs


def _useful_items(items: Items, counts: NDArray[np.intp], table: Table, alpha: float) -> NDArray[np.intp]:
    """The items that enough rows of some class hold for a significant rule."""
    rows = int(counts.sum())
    lowest = np.zeros(len(items))
    for label, positives in enumerate(counts.tolist()):
        lowest = np.minimum(lowest, log_p_pure(table, rows, positives)[items.class_counts[:, label]])
    return np.flatnonzero(lowest < math.log(alpha) + tie_margin(table, rows))


def _search_order(
    items: Items, useful: NDArray[np.intp], counts: NDArray[np.intp], most: int
) -> NDArray[np.intp]:
    """At most `most` items, rarest first: the largest families of siblings then have the fewest rows."""
    covered = items.class_counts.sum(axis=1)
    if len(useful) > most:
        promise = association(items.class_counts[useful], covered[useful, None], counts, int(counts.sum()))
        useful = useful[np.argsort(-promise.max(axis=1), kind="stable")[:most]]
    return useful[np.argsort(covered[useful], kind="stable")]


def _search_class(problem: Problem, label: int) -> tuple[list[Found], bool]:
    search = Search(problem, label)
    return search.run(), search.frontier.complete
