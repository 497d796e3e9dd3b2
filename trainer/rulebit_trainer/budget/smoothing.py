"""Jittered copies of rows, which push a small table's cuts away from its rows."""

import numpy as np

from ..examples import Examples

_JITTER = 0.15
_COPIES = 4
_MOST_COPIES = 9_000
_MOST_ROWS = 20_000  # beyond which real rows do the job


def can_smooth(examples: Examples) -> bool:
    return len(examples) <= _MOST_ROWS and any(each.kind != "category" for each in examples.inputs)


def with_jittered_copies(examples: Examples) -> Examples:
    """The rows, then copies moved along the difference of two classmates, as that class's readings vary."""
    random = np.random.default_rng(0)
    originals = np.resize(random.permutation(len(examples)), min(_COPIES * len(examples), _MOST_COPIES))
    labels, counts = examples.labels[originals], examples.class_counts
    by_class, firsts = examples.labels.argsort(kind="stable"), counts.cumsum() - counts
    mates = by_class[firsts[labels] + random.integers(counts[labels], size=(2, len(labels)))]
    copies = examples.codes[originals]
    for index, each in enumerate(examples.inputs):
        if each.kind != "category":
            column = examples.codes[:, index].astype(np.int32)
            start, first, second = column[originals], column[mates[0]], column[mates[1]]
            moved = np.rint(start + _JITTER * (first - second)).clip(each.lowest_code, column.max())
            present = np.minimum(start, np.minimum(first, second)) >= each.lowest_code
            copies[:, index] = np.where(present, moved, start)
    both = examples.take(np.append(np.arange(len(examples)), originals))
    both.codes[len(examples) :] = copies
    return both
