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
from ..messages import notes
from .header import Record, find_shape
from .records import HEAD_ROWS, Parser, is_total
from .sheet import Request, Sheet
from .spelling import is_number

_SNIFFED_LINES = 20


def read_delimited(source: str, reopen: Callable[[], TextIO], request: Request) -> Sheet:
    with reopen() as stream:
        delimiter = _delimiter(list(islice(filter(str.strip, stream), HEAD_ROWS)))

    def records() -> Iterator[Record]:
        with reopen() as stream:
            yield from split(source, stream, delimiter=delimiter)

    head = list(islice((record for record in records() if any(record[1])), HEAD_ROWS))
    parser = Parser(source, find_shape(source, head, request.names), request)
    if delimiter == ";" and parser.shape.decimal is None:
        _check_points(parser, [record for record in head if record[0] >= parser.shape.first_line])
    with _skip(reopen(), parser.shape.first_line - 1) as stream:
        frame = _parse_if_regular(parser, stream, delimiter)
    if frame is None:
        return parser.read(records())
    with _skip(reopen(), parser.shape.first_line - 1) as stream:
        columns = parser.columns(frame, stream, delimiter)
    return parser.sheet(columns, lambda: [line for line, _ in parser.sift(records(), {})])


def _skip(stream: TextIO, lines: int) -> TextIO:
    for _ in range(lines):
        stream.readline()
    return stream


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

    def merit(delimiter: str) -> tuple[int, ...]:
        rows = [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]
        widths = Counter(len(row) for row in reversed(rows) if len(row) > 1)
        width, count = widths.most_common(1)[0] if widths else (1, 0)
        cells = [cell.strip() for row in rows if len(row) == width for cell in row[:50]]
        return 3 * count > len(rows), sum(map(is_number, cells)), count, width

    merits = {delimiter: merit(delimiter) for delimiter in "\t;,|"}
    best = max(merits, key=merits.__getitem__)
    if merits[best][0]:
        return best
    return " " if merit(" ")[0] else ","


def _check_points(parser: Parser, head: list[Record]) -> None:
    """Where semicolons separate the fields, `2.174` is often 2174, and this file does not show which."""
    doubts = []
    for index in sorted(parser.numeric):
        cells = [
            (line, row[index]) for line, row in head if index < len(row) and is_number(row[index].strip())
        ]
        if dotted := [(line, cell) for line, cell in cells if "." in cell]:
            line, cell = dotted[0]
            doubts.append(f"{parser.source}, line {line}: {cell!r} in column {parser.names[index]!r}")
            if 1 < len(dotted) < len(cells):  # beside plain integers, a wrong guess would change the order
                raise InputError(
                    f"{doubts[-1]} may have a decimal point or a thousands separator. "
                    "Save the file with commas between fields and no thousands separators."
                )
    if doubts:
        notes.warning(f"{doubts[0]} is taken to have a decimal point, not a thousands separator.")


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
    tally = _Tally(stream, delimiter)
    try:
        frame = parser.parse(tally, delimiter)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    width = len(parser.names)
    if tally.has_nul or frame.shape[1] != width or tally.separators != len(frame) * (width - 1):
        return None
    return None if _has_other_rows(frame, parser.shape.header) else frame


def _has_other_rows(frame: pd.DataFrame, header: list[str] | None) -> bool:
    """Whether a row may be empty, a title, a code fence, the header again or the totals."""
    if frame.shape[1] == 1 or is_total(str(frame.iat[-1, 0])):
        return True
    suspects = np.arange(len(frame))
    for index in frame.columns[1:]:
        cells = frame[index].iloc[suspects]
        if cells.dtype.kind not in "iuf":
            blank = {"", header[index]} if header and index < len(header) else {""}
            cells = cells.mask(cells.isin([cell for cell in cells.unique() if str(cell).strip() in blank]))
        suspects = suspects[cells.isna().to_numpy()]
        if not len(suspects):
            return False
    return True
