"""Which rows each rule holds for, for all rules at once.

Each edge of a condition's span has a bitset of the rows whose code is at least that edge. Those of one input
are nested, so a span's rows are the XOR of its edges' sets, and a rule's are the AND of its spans.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from .bitsets import WORD, Words
from .jit import kernel, subkernel
from .model import MIN_CODE, Condition, Input, Model, Rule
from .workers import stop_if_abandoned

BATCH = 4096  # rows: bounds memory, and lets Ctrl-C through
_EDGES_OF_AN_INPUT = 1 << 17  # room for every code, and for the edge above the highest
_FEW_EDGES = 32  # of an input; comparing many rows with each at once beats a search for each row


class Matcher:
    """Rules as arrays. Keep one to match many tables."""

    def __init__(self, inputs: Sequence[Input], rules: Sequence[Rule]) -> None:
        numbers: dict[Condition, int] = {}
        tests = [numbers.setdefault(each, len(numbers)) for rule in rules for each in rule.conditions]
        keys, spans = np.unique(_edge_keys(inputs, list(numbers)), return_inverse=True)
        self._width = len(inputs)
        self._tested, firsts = np.unique(keys // _EDGES_OF_AN_INPUT, return_index=True)
        self._edges, self._starts = keys % _EDGES_OF_AN_INPUT + MIN_CODE, np.append(firsts, len(keys))
        self._spans = spans.reshape(-1, 4)[tests].astype(np.uint32)
        self._lengths = np.array([len(rule.conditions) for rule in rules], np.intp)

    def batches(self, codes: NDArray[np.int16]) -> Iterator[tuple[slice, Words]]:
        """Some of the rows, and for each rule the set of those that it holds for, valid until the next."""
        if codes.ndim != 2 or codes.shape[1] != self._width:
            raise ValueError(f"Expected rows of {self._width} codes, not shape {codes.shape}.")
        words = -(-min(max(len(codes), 1), BATCH) // WORD)
        at_least, held = (np.empty((len(each), words), np.uint64) for each in (self._edges, self._lengths))
        columns = np.empty((len(self._tested), words * WORD), np.int16)
        for first in range(0, max(len(codes), 1), BATCH):
            stop_if_abandoned()
            rows = slice(first, min(first + BATCH, len(codes)))
            size = rows.stop - first
            columns[:, :size] = codes[rows].T[self._tested]
            _fill_edges(columns, self._edges, self._starts, at_least)
            _fill_rules(at_least, self._spans, self._lengths, size, held)
            yield rows, held


def holding(model: Model, codes: NDArray[np.int16]) -> NDArray[np.bool_]:
    """Rules x rows: whether the rule holds. For a few rows."""
    sets = np.hstack([held.copy() for _, held in Matcher(model.inputs, model.rules).batches(codes)])
    return np.unpackbits(sets.view(np.uint8), axis=1, count=len(codes), bitorder="little").view(np.bool_)


def _edge_keys(inputs: Sequence[Input], conditions: list[Condition]) -> NDArray[np.int64]:
    """For each condition: where its span begins and ends, and where its hole does, ordered by input."""
    spans = [each.span(inputs[each.input]) for each in conditions]
    edges = [(s.low, s.high + 1, *((s.hole, s.hole + 1) if s.has_hole else (s.low, s.low))) for s in spans]
    tested = np.array([each.input for each in conditions], np.int64)
    return (
        np.array(edges, np.int64).reshape(-1, 4) - MIN_CODE + tested[:, None] * _EDGES_OF_AN_INPUT
    ).ravel()


@kernel
def _fill_edges(
    columns: NDArray[np.int16], edges: NDArray[np.int64], starts: NDArray[np.intp], at_least: Words
) -> None:
    for column in range(len(columns)):
        first, end = starts[column], starts[column + 1]
        if end - first <= _FEW_EDGES:
            for edge in range(first, end):
                _compare(columns[column], edges[edge], at_least[edge])
        else:
            _search(columns[column], edges[first:end], at_least[first:end])


@subkernel
def _compare(codes: NDArray[np.int16], edge: int, at_least: Words) -> None:
    for word in range(len(at_least)):
        rows = np.uint64(0)
        for bit in range(WORD):
            rows |= np.uint64(codes[np.uint64(word * WORD + bit)] >= edge) << np.uint64(bit)
        at_least[word] = rows


@subkernel
def _search(codes: NDArray[np.int16], edges: NDArray[np.int64], at_least: Words) -> None:
    """Mark each row at the highest edge that it reaches, then hand the marks down."""
    for edge in range(len(edges)):
        for word in range(at_least.shape[1]):
            at_least[edge, word] = 0
    for row in range(len(codes)):
        edge, size = 0, len(edges)
        while size > 1:
            half = size >> 1
            edge += half * (edges[edge + half] <= codes[row])
            size -= half
        at_least[edge, row >> 6] |= np.uint64(edges[edge] <= codes[row]) << np.uint64(row & 63)
    for edge in range(len(edges) - 1, 0, -1):
        for word in range(at_least.shape[1]):
            at_least[edge - 1, word] |= at_least[edge, word]


@kernel
def _fill_rules(
    at_least: Words, spans: NDArray[np.uint32], lengths: NDArray[np.intp], size: int, held: Words
) -> None:
    """Only the first `size` rows are real."""
    first = 0
    for rule in range(len(lengths)):
        rows = held[rule]
        for word in range(len(rows)):
            rows[word] = ~np.uint64(0) if word < size // WORD else np.uint64(0)
        if size % WORD:
            rows[size // WORD] = (np.uint64(1) << np.uint64(size % WORD)) - np.uint64(1)
        for span in range(first, first + lengths[rule]):
            low, end = at_least[spans[span, 0]], at_least[spans[span, 1]]
            hole, hole_end = at_least[spans[span, 2]], at_least[spans[span, 3]]
            for word in range(len(rows)):
                rows[word] &= low[word] ^ end[word] ^ hole[word] ^ hole_end[word]
        first += lengths[rule]
