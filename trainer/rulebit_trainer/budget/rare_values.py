"""Proposes rules on a category with more values than the search has bins for.

The search sees a sample, in which each such value has a row at most. Here all rows are counted, and a value
that earns a rule borrows one of the spare cuts.
"""

import numpy as np
from numpy.typing import NDArray

from ..bitsets import WORD, Words, lowest_bit
from ..jit import kernel
from .cuts import PRESENCE, Cuts, category_cuts
from .loss import Loss
from .rule_set import END, LONGEST, Candidates, Path, Prices, find_rows
from .search import promise

_ANCHORS = 6  # for each class and input
_LUCK = 0.25  # the luckiest of n values shows a promise of about this times ln n
_MOST_VALUES = 1_000  # a round, over all classes


def propose_values(
    cuts: Cuts,
    loss: Loss,
    anchors: NDArray[np.int64],
    label: int,
    prices: Prices,
    taken: NDArray[np.bool_],
) -> list[Candidates]:
    """`anchors` are paths, the best first. `taken` marks the cuts that may not be lent, and gains more."""
    found, rows = [], np.empty(cuts.bits.shape[1], np.uint64)
    bits = prices.vote + prices.literals[-1] + prices.new_cut
    for index in cuts.many_valued.tolist():
        is_open = ~((cuts.input[anchors >> 1] == index) & (anchors != END)).any(axis=1)
        paths = anchors[is_open & (anchors[:, LONGEST - 1] == END)][:_ANCHORS]
        gains = np.zeros((len(paths), int(cuts.columns[index].max()) + 1))
        for path, its_gains in zip(paths, gains, strict=True):
            _weigh_values(cuts, loss, path, index, label, rows, np.zeros((len(its_gains), 2)), its_gains)
        best = gains.max(axis=0)
        codes = np.argsort(-best, kind="stable")[: max(_MOST_VALUES // len(loss.odds), 10)]
        lent = category_cuts(cuts, index, codes[best[codes] > _LUCK * np.log(len(best))].tolist(), taken)
        codes = cuts.code[lent]
        longer = paths[gains[:, codes].argmax(axis=0)]
        longer[np.arange(len(lent)), (longer != END).sum(axis=1)] = 2 * lent + 1
        found.append(Candidates(longer, np.full(len(lent), label), best[codes] / bits))
    return found


def names_a_value(cuts: Cuts, paths: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each path holds for just one value of a category that has many."""
    if not len(cuts.many_valued):
        return np.zeros(len(paths), np.bool_)
    is_value = np.isin(cuts.input, cuts.many_valued) & (cuts.code >= 0)
    is_value[cuts.starts[:-1] + PRESENCE] = False
    return (is_value[paths >> 1] & (paths & 1 == 1) & (paths != END)).any(axis=1)


@kernel
def _weigh_values(
    cuts: Cuts,
    loss: Loss,
    path: Path,
    index: int,
    label: int,
    rows: Words,
    pulls: NDArray[np.float64],
    gains: NDArray[np.float64],
) -> None:
    """For each value of an input, the promise of the rule that adds it to `path`."""
    find_rows(cuts, path, END, rows)
    column = cuts.columns[index]
    for word in range(len(rows)):
        held = rows[word] & cuts.bits[2 * cuts.starts[index] + 3, word]  # the value is not missing
        while held:
            row = word * WORD + lowest_bit(held)
            held &= held - np.uint64(1)
            pull = (loss.labels[row] == label) - loss.odds[label, row] / loss.totals[row]
            pulls[column[row], int(pull < 0)] += loss.importance[row] * abs(pull)
    for code in range(len(gains)):
        gains[code] = promise(pulls[code, 0], pulls[code, 1])
