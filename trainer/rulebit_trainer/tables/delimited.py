"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TextIO

import numpy as np
import pandas as pd

from ..errors import InputError
from .header import Record, find_shape
from .records import HEAD_ROWS, Parser
from .sheet import Request, Sheet
from .spelling import is_number

_SNIFFED_LINES = 20


def read_delimited(source: str, reopen: Callable[[], TextIO], request: Request) -> Sheet:
    with reopen() as stream:
        delimiter = _delimiter(list(islice(filter(str.strip, stream), HEAD_ROWS)))

    def records() -> Iterator[Record]:
        with reopen() as stream:
            yield from split(source, stream, delimiter=delimiter)

    head = islice((record for record in records() if any(record[1])), HEAD_ROWS)
    parser = Parser(source, find_shape(source, list(head), request.names), request)
    with reopen() as stream:
        frame = _parse_if_regular(parser, stream, delimiter)
    if frame is None:
        return parser.read(records())
    columns = [column for _, column in frame.items()]
    return parser.sheet(columns, lambda: [line for line, _ in parser.sift(records(), {})])


def split(source: str, lines: Iterable[str], line: int = 1, **dialect: Any) -> Iterator[Record]:
    """Split lines into cells. `line` is the number of the first."""
    # A logger that loses power leaves NULs at the end of a field. pandas would cut a cell short at any other.
    lines = (_without_nuls(text) if "\0" in text else text for text in lines)
    reader, first = csv.reader(lines, skipinitialspace=True, **dialect), line
    try:
        for cells in reader:
            following = first + reader.line_num
            if following > line + 1 and _swallows_rows(cells, reader.dialect.delimiter):
                raise csv.Error
            yield line, cells
            line = following
    except csv.Error:
        raise InputError(f"{source}, line {line}: a quote is not closed. Close it or remove it.") from None


def _without_nuls(text: str) -> str:
    return re.sub(r'^\0+|\0+(?=[,;|"\s]|$)', "", text).replace("\0", "\ufffd")


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    return any("\n" in cell and cell.count(delimiter) >= max(1, len(cells) - 1) for cell in cells)


def _delimiter(head: list[str]) -> str:
    """The separator that splits the rows evenly and leaves the most numbers whole.

    csv.Sniffer judges by evenness alone, so it takes decimal commas for separators.
    """
    lines = [line[: csv.field_size_limit()] for line in head[-_SNIFFED_LINES:]]

    def merit(delimiter: str) -> tuple[bool, float, int, int]:
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
        widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50]]
        return 3 * count > len(rows), sum(map(is_number, cells)) / max(1, len(cells)), count, width

    merits = {delimiter: merit(delimiter) for delimiter in ",;\t|"}
    best = max(merits, key=merits.__getitem__)
    if merits[best][0]:
        return best
    return " " if merit(" ")[0] else best


class _Tally(io.TextIOBase):
    """Counts the separators that pandas reads, because pandas pads a short row without a word."""

    def __init__(self, stream: TextIO, delimiter: str) -> None:
        self.stream, self.delimiter = stream, ord(delimiter)
        self.separators = 0
        self.has_nul = False

    def read(self, size: int | None = -1) -> str:
        text = self.stream.read(-1 if size is None else size)
        self.separators += int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == self.delimiter))
        self.has_nul |= "\0" in text
        return text


def _parse_if_regular(parser: Parser, stream: TextIO, delimiter: str) -> pd.DataFrame | None:
    """The whole table in one pass, or None if any row needs a closer look."""
    for _ in range(parser.shape.first_line - 1):
        stream.readline()
    tally = _Tally(stream, delimiter)
    try:
        frame = parser.parse(tally, delimiter)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    width = len(parser.names)
    if tally.has_nul or frame.shape[1] != width or tally.separators != len(frame) * (width - 1):
        return None
    if parser.unconverted(frame) or _has_other_rows(frame, parser.shape.header):
        return None
    return frame


def _has_other_rows(frame: pd.DataFrame, header: list[str] | None) -> bool:
    """Whether a row may be empty, a title, a code fence or the header again."""
    if frame.shape[1] == 1:
        return True
    suspects = np.arange(len(frame))
    for index in frame.columns[1:]:
        cells = frame[index].iloc[suspects]
        if cells.dtype == object:
            blank = {"", header[index]} if header and index < len(header) else {""}
            cells = cells.mask(cells.isin([cell for cell in cells.unique() if cell.strip() in blank]))
        suspects = suspects[cells.isna().to_numpy()]
        if not len(suspects):
            return False
    return True
