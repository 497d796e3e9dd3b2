"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any, TextIO

from ..errors import InputError
from ..limits import check_size
from ..messages import notes, progress
from ..spelling import is_number
from .header import HEAD_ROWS, Record, find_shape
from .parser import Parser
from .regular import parse_if_regular
from .sheet import Request, Sheet

_SNIFFED_LINES = 20
_LONGEST_BLOCK = 1 << 25


def read_delimited(source: str, reopen: Callable[[], TextIO], request: Request, least_lines: int) -> Sheet:
    with reopen() as stream:
        delimiter = _delimiter(list(islice(filter(str.strip, stream), HEAD_ROWS)))
    with reopen() as stream:
        records = split(source, stream, delimiter=delimiter)
        head = list(islice((record for record in records if any(record[1])), HEAD_ROWS))
    shape = find_shape(source, head, request.names)
    rows = max(least_lines - shape.first_line + 1, 0)
    check_size(source, rows, len(shape.names))
    shape = replace(shape, expected_rows=rows + 1)  # the last may lack its newline
    parser = Parser.of(source, shape, head, request)
    if delimiter == ";" and shape.decimal is None:
        _check_points(parser, [record for record in head if record[0] >= shape.first_line])
    row_length = sum(len(delimiter.join(cells)) + 1 for _, cells in head) // len(head)
    block_length = min(parser.block_rows * row_length, _LONGEST_BLOCK)
    return parser.read(lambda each: _feed(each, reopen, delimiter, block_length))


def _feed(parser: Parser, reopen: Callable[[], TextIO], delimiter: str, block_length: int) -> None:
    with reopen() as stream:
        for _ in range(1, line := parser.shape.first_line):
            stream.readline()
        while block := stream.read(block_length) + stream.readline():
            progress.info("Reading %s, line %d", parser.source, line)
            block = block if block.endswith("\n") else block + "\n"
            if regular := parse_if_regular(parser, block.encode(), delimiter):
                frame, places, line_count = regular
                parser.add_frame(frame, line + places)
                line += line_count
            else:
                line = _feed_row_by_row(parser, block, stream, line, delimiter)


def _feed_row_by_row(parser: Parser, block: str, rest: TextIO, line: int, delimiter: str) -> int:
    """Returns the next line's number. A quoted cell may carry the block's last row on into the `rest`."""
    end, records = line + block.count("\n"), []
    for start, cells in split(parser.source, chain(io.StringIO(block), rest), line, delimiter=delimiter):
        records.append((start, cells))
        if (line := start + 1 + "".join(cells).count("\n")) >= end:
            break
    parser.add_records(records)
    return line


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
    for index in parser.numbers:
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
