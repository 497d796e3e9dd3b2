"""Fewer rows that stand for a large table: a few thousand rules cannot use what millions of rows add."""

from dataclasses import replace

import numpy as np

from .examples import Examples

_CELLS_A_ROW = 250  # a table with more inputs or classes than this gets fewer rows, to bound memory
_LEAST_SHARE = 0.15


def thinned(examples: Examples, most_rows: int) -> Examples:
    """Rare classes keep every row. The rows left of a common one weigh as much as all of its rows did."""
    width = max(len(examples.inputs), len(examples.classes), _CELLS_A_ROW)
    most_rows = int(most_rows * max(_CELLS_A_ROW / width, _LEAST_SHARE))
    if len(examples) <= most_rows:
        return examples
    counts = examples.class_counts
    ascending = np.sort(counts)
    shares_of_the_rest = (most_rows - ascending.cumsum() + ascending) // np.arange(len(counts), 0, -1)
    kept = np.minimum(counts, shares_of_the_rest.max())
    # Heavy rows are as rare as small classes, and as precious: the draw favours them.
    weights = examples.row_weights
    totals = np.bincount(examples.labels, weights, len(counts))
    chances = (weights * (kept / np.maximum(totals, 1e-300))[examples.labels]).clip(max=1)
    chances[(kept == counts)[examples.labels]] = 1
    rows = np.flatnonzero(np.random.default_rng(0).random(len(examples)) < chances)
    stands_for = 1 / chances[rows]
    return replace(examples.take(rows), weights=weights[rows] * stands_for / stands_for.min())
