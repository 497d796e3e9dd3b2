"""Fisher's one-sided exact test, in logarithms: p itself underflows on ordinary data.

Of `rows` rows, `positives` have the class. A rule covers `covered` rows, and `correct` of them have it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, subkernel

Table = NDArray[np.float64]


def log_factorials(n: int) -> Table:
    """ln(0!) to ln(n!)."""
    return np.fromiter(map(math.lgamma, range(1, n + 2)), np.float64, n + 1)


def tie_margin(table: Table, rows: int) -> float:
    """More than rounding can put between the logarithms of two equal p's.

    Different counts can have the same p, or a p of exactly alpha. So p is below q only if
    `log_p < log_q - margin`, and p is significant if `log_p <= log(alpha) + margin`.
    """
    return 1e-12 + 1e-14 * float(table[rows])


def log_p_pure(table: Table, rows: int, positives: int) -> Table:
    """ln p of a rule that makes no mistake, for each `correct` from 0 to `positives`."""
    correct = np.arange(positives + 1)
    return (table[positives] - table[positives - correct]) - (table[rows] - table[rows - correct])


@subkernel
def log_chance(table: Table, rows: int, positives: int, covered: int, correct: int) -> float:
    """ln of the chance of exactly `correct`: the first term of p, and so a cheap lower bound."""
    negatives, wrong = rows - positives, covered - correct
    return (
        (table[positives] - table[correct] - table[positives - correct])
        + (table[negatives] - table[wrong] - table[negatives - wrong])
        - (table[rows] - table[covered] - table[rows - covered])
    )


@subkernel
def _log_tail(table: Table, rows: int, positives: int, covered: int, correct: int) -> float:
    """ln p for a `correct` above its expectation, where each term is smaller than the last."""
    hit, wrong = float(correct), float(covered - correct)
    missed, rejected = positives - hit, rows - positives - wrong
    term = total = 1.0
    while term > 1e-17 * total:
        hit += 1.0
        rejected += 1.0
        term *= wrong * missed / (hit * rejected)
        total += term
        wrong -= 1.0
        missed -= 1.0
    return log_chance(table, rows, positives, covered, correct) + math.log(total)


@kernel
def log_p(table: Table, rows: int, positives: int, covered: int, correct: int) -> float:
    """ln of the chance of `correct` or more, were rule and class independent. Compare with `tie_margin`."""
    if correct == 0 or covered - correct == rows - positives:
        return 0.0
    if correct * rows > covered * positives:
        return _log_tail(table, rows, positives, covered, correct)
    more_mistakes = _log_tail(table, rows, rows - positives, covered, covered - correct + 1)
    return math.log1p(-math.exp(more_mistakes))
