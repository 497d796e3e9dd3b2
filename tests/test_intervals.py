import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from rulebit_trainer.intervals import MAX_CUTS, fallback_cuts, supervised_cuts, supervised_splits


def column(codes, labels):
    return np.array(codes, np.int16), np.array(labels, np.int32), max(labels) + 1


def slow_splits(values, labels):
    """The rule as published, in bits. None if two splits tie, since either is right."""

    def bits(part):
        return entropy(np.bincount(part), base=2)

    rows = len(labels)
    places = [place for place in range(1, rows) if values[place] != values[place - 1]]
    left = sorted(((at * bits(labels[:at]) + (rows - at) * bits(labels[at:])) / rows, at) for at in places)
    if not left or len(set(labels)) == 1:
        return []
    if len(left) > 1 and left[1][0] - left[0][0] < 1e-9:
        return None
    remaining, at = left[0]
    whole, low, high = (len(set(part)) * bits(part) for part in (labels, labels[:at], labels[at:]))
    cost = math.log2(len(places)) + math.log2(3 ** len(set(labels)) - 2) - (whole - low - high)
    if bits(labels) - remaining <= cost / rows:
        return []
    below, above = slow_splits(values[:at], labels[:at]), slow_splits(values[at:], labels[at:])
    return None if below is None or above is None else [*below, at, *(at + each for each in above)]


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_splits_follow_the_published_rule(seed):
    random = np.random.default_rng(seed)
    values = np.sort(random.integers(0, 12, 80))
    labels = np.clip((values + random.integers(-2, 3, 80)) // 3, 0, 3).astype(np.int32)
    assert slow_splits(values, labels) in (None, supervised_splits(values, labels, 4).tolist())


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int64])
def test_a_band_gets_both_edges(kind):
    assert supervised_splits(np.arange(90, dtype=kind), np.repeat([0, 1, 0], 30), 2).tolist() == [30, 60]


def test_noise_constants_and_nothing_get_no_cut():
    labels = np.random.default_rng(0).integers(0, 2, 500)
    for values in (np.arange(500), np.zeros(500), np.zeros(0)):
        assert not len(supervised_splits(values, labels[: len(values)], 2))


@pytest.mark.parametrize(("low", "high", "cut"), [(2, 3, 3), (-3, -2, -2), (10, 20, 15), (-32768, 32767, 0)])
def test_a_cut_lies_in_the_middle_of_its_gap(low, high, cut):
    assert supervised_cuts(*column([low, low, high, high], [0, 0, 1, 1])) == [cut]


def test_the_fallback_takes_the_best_split_and_the_median():
    assert fallback_cuts(*column(range(8), [0, 0, 1, 1, 1, 0, 1, 1])) == [2, 4]


def test_the_number_of_cuts_is_bounded():
    rows = np.arange(40_000)
    assert len(supervised_splits(rows, rows // 100, 400)) == MAX_CUTS
