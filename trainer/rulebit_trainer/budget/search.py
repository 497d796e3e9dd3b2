"""Proposes rules for one class, on a sample of the rows that the model is still unsure of.

A proposal starts at an anchor, a path that the rules already pay for, and adds literals greedily.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..jit import kernel, subkernel
from .cuts import PRESENCE, Cuts
from .loss import Loss
from .rule_set import END, LONGEST, Prices, toll_at

Rows = NDArray[np.uint32]

_SMOOTHING = 0.2  # keeps a handful of rows from looking certain


class Sample(NamedTuple):
    """Room for the work of one search."""

    rows: Rows  # the class's own rows first
    pulls: NDArray[np.float32]  # by row: how hard it pulls the class's score up (column 0) or down (column 1)
    by_depth: Rows  # the class's rows that pass each step of a path
    depth_counts: NDArray[np.int64]
    chosen: Rows
    histogram: NDArray[np.float32]  # bins x 2


@kernel
def draw_sample(loss: Loss, label: int, sample: Sample, phase: float) -> tuple[int, int]:
    """Keep rows with a chance in proportion to their pull. Returns the class's count, and the total."""
    odds, total = loss.odds[label], 0.0
    pulls = sample.pulls
    for row in range(len(odds)):
        pulls[row, 0] = loss.importance[row] * abs((loss.labels[row] == label) - odds[row] / loss.totals[row])
        total += pulls[row, 0]
    spacing = max(total / (len(sample.rows) - 2), 1e-3)
    own, others, distance = 0, 0, phase * spacing
    for row in range(len(odds)):
        pull = pulls[row, 0]
        distance += min(pull, spacing)
        if distance >= spacing:
            distance -= spacing
            if loss.labels[row] == label:
                pulls[row, 0], pulls[row, 1] = max(pull, spacing), 0.0
                sample.rows[own] = row
                own += 1
            else:
                pulls[row, 0], pulls[row, 1] = 0.0, max(pull, spacing)
                sample.chosen[others] = row
                others += 1
    for place in range(others):
        sample.rows[own + place] = sample.chosen[place]
    return own, own + others


@subkernel
def _keep_passing(cuts: Cuts, literal: int, rows: Rows, count: int, kept: Rows) -> int:
    passing, size = cuts.bits[literal], np.uint64(0)
    for place in range(count):
        row = np.uint64(rows[place])
        kept[size] = row
        size += passing[row >> np.uint64(6)] >> (row & np.uint64(63)) & np.uint64(1)
    return int(size)


@kernel
def weigh_anchors(
    cuts: Cuts, sample: Sample, own: int, steps: NDArray[np.int64], least: float, pulls: NDArray[np.float64]
) -> None:
    """The upward pull within each anchor, and its number of rows. `steps` is (depth, literal) in preorder."""
    counts = sample.depth_counts
    counts[0] = own
    for place in range(own):
        sample.by_depth[0, place] = sample.rows[place]
    for anchor in range(len(steps)):
        depth = steps[anchor, 0]
        kept = sample.by_depth[depth + 1]
        count = _keep_passing(cuts, steps[anchor, 1], sample.by_depth[depth], counts[depth], kept)
        pull = 0.0
        for place in range(count):
            pull += sample.pulls[kept[place], 0]
        counts[depth + 1] = count if pull > least else 0
        pulls[anchor, 0], pulls[anchor, 1] = pull, count


@subkernel
def promise(up: float, down: float) -> float:
    """A lower bound on the fall in loss at the best weight, negative if the rows pull down."""
    root = math.sqrt(up + _SMOOTHING) - math.sqrt(max(down, 0.0) + _SMOOTHING)
    return root * abs(root)


@subkernel
def _best_literal(
    cuts: Cuts,
    sample: Sample,
    count: int,
    inputs: NDArray[np.int64],
    literal_bits: NDArray[np.float64],
    rate: float,
    floor: float,
) -> tuple[int, float]:
    """The literal with the most promise less its charge among the chosen rows, if above `floor`."""
    histogram, starts = sample.histogram, cuts.starts
    for index in inputs:
        for place in range(starts[index], starts[index + 1]):
            histogram[place, 0] = histogram[place, 1] = 0.0
    all_up = all_down = 0.0
    for row in sample.chosen[:count]:
        up, down, bins = sample.pulls[row, 0], sample.pulls[row, 1], cuts.bins[row]
        all_up, all_down = all_up + up, all_down + down
        side, pull = np.uint64(down > 0), up + down
        for index in inputs:
            histogram[np.uint64(starts[np.uint64(index)] + bins[np.uint64(index)]), side] += pull
    best, best_value = END, floor
    for index in inputs:
        start = starts[index]
        below_up, below_down = np.float64(histogram[start, 0]), np.float64(histogram[start, 1])
        above_up, above_down = all_up - below_up, all_down - below_down
        present_up, present_down = above_up, above_down
        for place in range(start + 1, starts[index + 1]):
            if place > start + PRESENCE:
                if cuts.is_category[index]:
                    above_up, above_down = np.float64(histogram[place, 0]), np.float64(histogram[place, 1])
                else:
                    above_up, above_down = (
                        above_up - histogram[place - 1, 0],
                        above_down - histogram[place - 1, 1],
                    )
                below_up, below_down = present_up - above_up, present_down - above_down
            elif below_up + below_down == 0:  # no gaps here
                continue
            literal = 2 * cuts.ranked[place]
            if below_up - rate * literal_bits[literal] > best_value and below_up > below_down * 0.5:
                value = promise(below_up, below_down) - rate * literal_bits[literal]
                if value > best_value:
                    best, best_value = literal, value
            if above_up - rate * literal_bits[literal + 1] > best_value and above_up > above_down * 0.5:
                value = promise(above_up, above_down) - rate * literal_bits[literal + 1]
                if value > best_value:
                    best, best_value = literal + 1, value
    return best, best_value


@kernel
def extend_anchors(
    cuts: Cuts,
    sample: Sample,
    size: int,
    inputs: NDArray[np.int64],
    literal_bits: NDArray[np.float64],
    rate: float,
    prices: Prices,
    work: int,
    paths: NDArray[np.int64],
    worths: NDArray[np.float64],
) -> None:
    """Lengthen each of `paths` while it pays, and estimate its gain per bit, until the work is used up."""
    for candidate in range(len(paths)):
        path, chosen = paths[candidate], sample.chosen
        tried = inputs[candidate % len(inputs)]
        for place in range(size):
            chosen[place] = sample.rows[place]
        depth, count = 0, size
        while path[depth] != END:
            work -= count
            count = _keep_passing(cuts, path[depth], chosen, count, chosen)
            depth += 1
        up = down = 0.0
        for row in chosen[:count]:
            up, down = up + sample.pulls[row, 0], down + sample.pulls[row, 1]
        hope, bits = promise(up, down), prices.vote
        while depth < LONGEST and down > 0:
            toll = toll_at(prices, path, depth)
            work -= len(tried) * (count + 100)
            literal, value = _best_literal(cuts, sample, count, tried, literal_bits, rate, hope + rate * toll)
            if literal == END:
                break
            hope, bits = value + rate * literal_bits[literal], bits + literal_bits[literal] + toll
            count = _keep_passing(cuts, literal, chosen, count, chosen)
            path[depth] = literal
            depth += 1
        worths[candidate] = hope / bits if depth else 0.0
        if work < 0:
            break
