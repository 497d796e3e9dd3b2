"""Chooses how a column of numbers is scaled into int16."""

import math

import numpy as np
from numpy.typing import NDArray

from .intervals import supervised_splits
from .model import MAX_CODE, MAX_EXPONENT, MIN_CODE, MISSING, Input

_SPAN = 2**16 - 16  # the codes that readings may spread over, clear of the saturated ones
_QUANTILES = 32
_SUPERVISED_WEIGHT = 512  # a row misplaced at a class boundary costs this many at a quantile
_TOLERATED_SHARE = 0.002
_MOST_ROWS = 100_000
_FINER_STEPS = 48


def fit_number(name: str, readings: NDArray[np.float32], labels: NDArray[np.int32], n_classes: int) -> Input:
    """Integers that fit go in as they are; other numbers get a power-of-two scale and an offset."""
    ordered = np.sort(readings[np.isfinite(readings)]).astype(np.float64)
    if len(ordered) == 0:
        return Input(name, "integer")
    whole = fits_as_it_is(ordered)
    exponent, offset = (0, 0) if whole else _scale(ordered, readings, labels, n_classes)
    median = math.floor(math.ldexp(ordered[len(ordered) // 2], exponent)) - offset
    fill = MISSING if np.isnan(readings).any() else min(max(median, MIN_CODE + 1), MAX_CODE)
    return Input(name, "integer" if whole else "float", exponent, offset, fill)


def fits_as_it_is(ordered: NDArray[np.float64]) -> bool:
    return bool(ordered[0] >= MIN_CODE and ordered[-1] <= MAX_CODE and (ordered == np.floor(ordered)).all())


def _scale(
    ordered: NDArray[np.float64], readings: NDArray[np.float32], labels: NDArray[np.int32], n_classes: int
) -> tuple[int, int]:
    """The scale that spans every reading, unless it blurs the places where cuts may lie."""
    low, high = ordered[0], ordered[-1]
    exponent = finest_exponent(max(abs(low), abs(high)))
    if high > low:
        exponent = max(min(exponent, math.floor(math.log2(_SPAN / (high - low)))), -MAX_EXPONENT)
    spanning = exponent, math.floor(math.ldexp((low + high) / 2, exponent))
    if _most_rows_blurred(ordered, exponent) <= _TOLERATED_SHARE * len(ordered):
        return spanning
    cuts, weights = _likely_cuts(ordered, readings, labels, n_classes)
    exponents, offsets = _windows(ordered[cuts], spanning)
    cost = _misplaced_rows(ordered, cuts, exponents, offsets) @ weights
    best = int(np.argmax(cost <= cost.min() + _TOLERATED_SHARE * len(ordered)))  # the widest that is as good
    return int(exponents[best]), int(offsets[best])


def finest_exponent(magnitude: float) -> int:
    """A float32 of this size has no finer detail, and the offset stays in range."""
    return min(24 - math.frexp(magnitude)[1], MAX_EXPONENT)


def _most_rows_blurred(ordered: NDArray[np.float64], exponent: int) -> int:
    """The most rows that one code holds, among codes that stand for more than one reading."""
    codes = np.floor(np.ldexp(ordered, exponent))
    edges = np.flatnonzero(np.diff(codes, prepend=-np.inf, append=np.inf))
    blurred = ordered[edges[:-1]] != ordered[edges[1:] - 1]
    return int(np.diff(edges)[blurred].max(initial=0))


def _likely_cuts(
    ordered: NDArray[np.float64], readings: NDArray[np.float32], labels: NDArray[np.int32], n_classes: int
) -> tuple[NDArray[np.intp], NDArray[np.int64]]:
    """Positions in `ordered` of quantiles and class boundaries, and how much each matters."""
    rows = np.flatnonzero(np.isfinite(readings))
    rows = rows[:: 1 + len(rows) // _MOST_ROWS]
    rows = rows[np.argsort(readings[rows], kind="stable")]
    boundaries = readings[rows][supervised_splits(readings[rows], labels[rows], n_classes)]
    quantiles = ordered[np.linspace(0, len(ordered) - 1, _QUANTILES).astype(int)]
    cuts = np.searchsorted(ordered, np.concatenate([quantiles, boundaries]))
    return cuts, np.repeat([1, _SUPERVISED_WEIGHT], [len(quantiles), len(boundaries)])


def _windows(anchors: NDArray[np.float64], spanning: tuple[int, int]) -> tuple[NDArray, NDArray]:
    """Exponents and offsets to try, widest first: each finer scale, centred on or starting at an anchor."""
    anchors = np.unique(anchors)[:: 1 + len(anchors) // 64]
    finest = np.array([finest_exponent(abs(anchor)) for anchor in anchors])
    exponents = np.arange(spanning[0] + 1, spanning[0] + _FINER_STEPS)
    step, anchor = np.nonzero(exponents[:, None] <= finest)
    centres = np.floor(np.ldexp(anchors[anchor], exponents[step]))
    offsets = (centres[:, None] + [0, _SPAN // 2 - _SPAN // 16]).ravel()
    return np.append(spanning[0], exponents[step].repeat(2)), np.append(spanning[1], offsets)


def _misplaced_rows(
    ordered: NDArray[np.float64], cuts: NDArray[np.intp], exponents: NDArray, offsets: NDArray
) -> NDArray[np.intp]:
    """Windows x cuts: the rows that land on the wrong side when the cut moves to an edge of its code."""
    exponents, offsets = exponents[:, None], offsets[:, None]
    codes = np.clip(np.floor(np.ldexp(ordered[cuts], exponents)) - offsets, MIN_CODE + 1, MAX_CODE)
    lower = np.where(codes > MIN_CODE + 1, np.ldexp(codes + offsets, -exponents), -np.inf)
    upper = np.where(codes < MAX_CODE, np.ldexp(codes + offsets + 1, -exponents), np.inf)
    return np.minimum(cuts - np.searchsorted(ordered, lower), np.searchsorted(ordered, upper) - cuts)
