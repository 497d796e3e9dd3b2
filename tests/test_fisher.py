import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact, hypergeom

from rulebit_trainer.fisher import log_factorials, log_p, log_p_pure, tie_margin

TABLE = log_factorials(1_000_000)


@given(st.tuples(*[st.integers(0, 60)] * 4))
def test_p_is_scipys(cells):
    correct, wrong, missed, rejected = cells
    found = log_p(TABLE, sum(cells), correct + missed, correct + wrong, correct)
    expected = fisher_exact([[correct, wrong], [missed, rejected]], alternative="greater").pvalue
    assert found <= 0
    assert found == pytest.approx(math.log(expected), abs=1e-10)


@pytest.mark.parametrize("correct", [1, 29_000, 30_000, 30_001, 31_000, 90_000, 99_999])
def test_a_million_rows_neither_overflow_nor_underflow(correct):
    first = hypergeom.logpmf(correct, 1_000_000, 300_000, 100_000)
    p = hypergeom.sf(correct - 1, 1_000_000, 300_000, 100_000)
    found = log_p(TABLE, 1_000_000, 300_000, 100_000, correct)
    if p > 0:
        assert found == pytest.approx(math.log(p), abs=1e-6)
    else:
        assert first < found < first + 0.1


@pytest.mark.parametrize(("rows", "positives"), [(20, 10), (21, 7), (36, 18), (40, 1)])
def test_the_margin_tells_equal_from_unequal(rows, positives):
    by_exact_p = {}
    for covered in range(1, rows):
        ways = [
            math.comb(positives, correct) * math.comb(rows - positives, covered - correct)
            for correct in range(covered + 1)
        ]
        for correct in (correct for correct, way in enumerate(ways) if way):
            exact = Fraction(sum(ways[correct:]), sum(ways))
            by_exact_p.setdefault(exact, []).append(log_p(TABLE, rows, positives, covered, correct))
    margin = tie_margin(TABLE, rows)
    groups = [by_exact_p[exact] for exact in sorted(by_exact_p)]
    assert max(max(group) - min(group) for group in groups) < margin
    assert all(max(groups[place - 1]) < min(groups[place]) - margin for place in range(1, len(groups)))


def test_the_table_for_rules_without_mistakes():
    expected = [log_p(TABLE, 90, 30, correct, correct) for correct in range(31)]
    assert log_p_pure(TABLE, 90, 30) == pytest.approx(expected)
