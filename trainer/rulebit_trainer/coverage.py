"""Which rows each rule holds for, for all rules at once.

Each edge of a condition's span has a bitset of the rows whose code is at least that edge. Those of one input
are nested, so a span's rows are the XOR of its edges' sets, and a rule's are the AND of its spans.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .bitsets import WORD, Words, lowest_bit, popcount
from .jit import kernel, subkernel
from .messages import progress
from .model import MIN_CODE, Model

_WORDS = 32  # of each bitset in a batch of rows
_EDGES_OF_AN_INPUT = 1 << 17  # room for every code, and for the edge above the highest


def holding(model: Model, codes: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Rules x rows: whether the rule holds. For a few rows."""
    sets = np.hstack([held for _, held in _batches(model, codes)])
    return np.unpackbits(sets.view(np.uint8), axis=1, count=len(codes), bitorder="little").view(np.bool_)


def rule_counts(model: Model, codes: NDArray[np.int16], truth: NDArray[np.int32]) -> list[list[int]]:
    """For each rule: the rows that it holds for, and those of them whose `truth` is its class."""
    labels = np.array([rule.label for rule in model.rules], np.intp)
    counts = np.zeros((len(labels), 2), np.int64)
    for rows, held in _batches(model, codes):
        progress.info(f"Counting each rule's rows: {rows.start / max(len(codes), 1):.0%}")
        is_of_class = np.zeros((len(model.classes), _WORDS * WORD), np.bool_)
        known = np.flatnonzero(truth[rows] >= 0)
        is_of_class[truth[rows][known], known] = True
        of_class = np.packbits(is_of_class, axis=1, bitorder="little").view(np.uint64)
        _add_counts(held, of_class, labels, counts)
    return counts.tolist()


def rule_totals(
    model: Model, codes: NDArray[np.int16], truth: NDArray[np.int32], weights: NDArray[np.float64]
) -> list[list[float]]:
    """As `rule_counts`, but each row counts by its weight."""
    labels = np.array([rule.label for rule in model.rules], np.intp)
    totals = np.zeros((len(labels), 2))
    for rows, held in _batches(model, codes):
        _add_weights(held, truth[rows], weights[rows], labels, totals)
    return totals.tolist()


def _batches(model: Model, codes: NDArray[np.int16]) -> Iterator[tuple[slice, Words]]:
    """Some of the rows, and for each rule the set of those that it holds for."""
    keys, spans = np.unique(_edge_keys(model), return_inverse=True)
    edges = keys % _EDGES_OF_AN_INPUT + MIN_CODE
    starts = keys.searchsorted(np.arange(len(model.inputs) + 1) * _EDGES_OF_AN_INPUT)
    lengths = np.array([len(rule.conditions) for rule in model.rules], np.intp)
    at_least = np.empty((len(edges), _WORDS), np.uint64)
    for first in range(0, max(len(codes), 1), _WORDS * WORD):
        rows, held = slice(first, first + _WORDS * WORD), np.empty((len(lengths), _WORDS), np.uint64)
        _fill_edges(np.require(codes[rows].T, np.int16, ["C", "W"]), edges, starts, at_least)
        _fill_rules(at_least, spans.reshape(-1, 4), lengths, held)
        yield rows, held


def _edge_keys(model: Model) -> NDArray[np.int64]:
    """For each condition: where its span begins and ends, and where its hole does, ordered by input."""
    conditions = [each for rule in model.rules for each in rule.conditions]
    spans = [each.span(model.inputs[each.input]) for each in conditions]
    edges = np.array([(s.low, s.high + 1, s.hole, s.hole + s.has_hole) for s in spans], np.int64)
    tested = np.array([each.input for each in conditions], np.int64)
    return (edges.reshape(-1, 4) - MIN_CODE + tested[:, None] * _EDGES_OF_AN_INPUT).ravel()


@subkernel
def _last_edge_reached(edges: NDArray[np.int64], first: int, end: int, code: int) -> int:
    """The place of the highest of edges[first:end] that is at most `code`; `first` if none is."""
    size = end - first
    while size > 1:
        half = size >> 1
        first += half * (edges[first + half] <= code)
        size -= half
    return first


@kernel
def _fill_edges(
    columns: NDArray[np.int16], edges: NDArray[np.int64], starts: NDArray[np.intp], at_least: Words
) -> None:
    for edge in range(len(edges)):
        for word in range(_WORDS):
            at_least[edge, word] = 0
    for column in range(len(columns)):
        first, end = starts[column], starts[column + 1]
        for row in range(columns.shape[1] if end > first else 0):
            edge = _last_edge_reached(edges, first, end, columns[column, row])
            at_least[edge, row >> 6] |= np.uint64(edges[edge] <= columns[column, row]) << np.uint64(row & 63)
        for edge in range(end - 1, first, -1):
            for word in range(_WORDS):
                at_least[edge - 1, word] |= at_least[edge, word]


@kernel
def _fill_rules(at_least: Words, spans: NDArray[np.intp], lengths: NDArray[np.intp], held: Words) -> None:
    first = 0
    for rule in range(len(lengths)):
        rows = held[rule]
        for word in range(_WORDS):
            rows[word] = ~np.uint64(0)
        for span in range(first, first + lengths[rule]):
            low, end = at_least[spans[span, 0]], at_least[spans[span, 1]]
            hole, hole_end = at_least[spans[span, 2]], at_least[spans[span, 3]]
            for word in range(_WORDS):
                rows[word] &= low[word] ^ end[word] ^ hole[word] ^ hole_end[word]
        first += lengths[rule]


@kernel
def _add_counts(held: Words, of_class: Words, labels: NDArray[np.intp], counts: NDArray[np.int64]) -> None:
    for rule in range(len(labels)):
        covered = correct = 0
        for word in range(_WORDS):
            covered += popcount(held[rule, word])
            correct += popcount(held[rule, word] & of_class[labels[rule], word])
        counts[rule, 0] += covered
        counts[rule, 1] += correct


@kernel
def _add_weights(
    held: Words,
    truth: NDArray[np.int32],
    weights: NDArray[np.float64],
    labels: NDArray[np.intp],
    totals: NDArray[np.float64],
) -> None:
    for rule in range(len(labels)):
        for word in range(_WORDS):
            rows = held[rule, word]
            while rows:
                row = word * WORD + lowest_bit(rows)
                rows &= rows - np.uint64(1)
                if row < len(truth):
                    totals[rule, 0] += weights[row]
                    totals[rule, 1] += weights[row] * (truth[row] == labels[rule])
