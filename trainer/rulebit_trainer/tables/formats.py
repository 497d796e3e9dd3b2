"""Workbooks, Parquet and ARFF."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from itertools import islice
from typing import IO, Any, TextIO
from warnings import catch_warnings

import pandas as pd

from ..errors import InputError, listing
from ..limits import check_size
from ..messages import notes, progress
from .delimited import split
from .header import HEAD_ROWS, Record, Shape, find_shape
from .parser import Parser
from .records import padded
from .sheet import Request, Sheet, fill_names

_PARQUET_CELLS = 1 << 22
_ARFF_NUMBERS = ("numeric", "real", "integer")
_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.+)""", re.IGNORECASE)


def read_workbook(source: str, stream: IO[bytes], request: Request) -> Sheet:
    openpyxl = _optional("openpyxl", source)
    try:
        with catch_warnings(action="ignore"):  # about styles and extensions, which hold no data
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            pages = [page for page in book.worksheets if page.sheet_state == "visible"]
            tables = [page for page in pages if _holds_table(page)] or pages[:1]
            records = list(_page_records(tables[0]))
    except Exception as error:  # a damaged workbook raises whatever its zip or XML parser does
        raise InputError(f"{source} is no readable .xlsx workbook ({error}). Save it as CSV.") from error
    if len(tables) > 1:
        others = listing(page.title for page in tables[1:])
        notes.warning(f"{source}: read the sheet {tables[0].title!r} only, not {others}.")
    width = max((len(cells) for _, cells in records), default=0)
    head = [(row, padded(cells, width)) for row, cells in records[:HEAD_ROWS]]
    parser = Parser.of(source, find_shape(source, head, request.names), head, request)
    sheet = parser.read(lambda each: each.add_records((row, padded(cells, width)) for row, cells in records))
    return replace(sheet, unit="row")


def _page_records(page: Any) -> Iterator[Record]:
    page.reset_dimensions()  # some writers state a wrong size, and openpyxl would stop there
    for row, values in enumerate(page.iter_rows(values_only=True), 1):
        if any(value is not None for value in values):
            yield row, ["" if value is None else str(value) for value in values]


def _holds_table(page: Any) -> bool:
    return sum(sum(map(bool, cells)) > 1 for _, cells in islice(_page_records(page), 30)) > 1


def read_parquet(source: str, stream: IO[bytes]) -> Sheet:
    arrow = _optional("pyarrow", source)
    try:
        frame = _parquet_frame(source, arrow, import_module("pyarrow.parquet").ParquetFile(stream))
    except (arrow.ArrowException, OSError) as error:
        raise InputError(f"{source} is no readable Parquet file ({error}). Export it again.") from error
    if frame.empty:
        raise InputError(f"{source} is empty. Give a table with one row for each example.")
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    names, columns = fill_names([str(name) for name in frame]), [column for _, column in frame.items()]
    declared = [name for name, column in zip(names, columns, strict=True) if column.dtype == "category"]
    for name, column in zip(names, columns, strict=True):
        if column.dtype == object and not column.dropna().head(1).map(pd.api.types.is_hashable).all():
            raise InputError(f"{source}: column {name!r} holds lists. Give each value its own column.")
    return Sheet(source, names, columns, range(1, len(frame) + 1), unit="row", declared_categories=declared)


def _parquet_frame(source: str, arrow: Any, file: Any) -> pd.DataFrame:
    """In batches, since pyarrow does not heed Ctrl-C."""
    check_size(source, file.metadata.num_rows, len(file.schema_arrow))
    batches = []
    for batch in file.iter_batches(_PARQUET_CELLS // max(len(file.schema_arrow), 1)):
        batches.append(batch)
        progress.info("Reading %s, row %d", source, sum(map(len, batches)))
    table = arrow.Table.from_batches(batches, file.schema_arrow)
    batches.clear()  # so that each column is freed once it is converted
    return table.to_pandas(split_blocks=True, self_destruct=True)


def read_arff(source: str, reopen: Callable[[], TextIO], request: Request) -> Sheet:
    """scipy's reader is not used: it names no line in its errors, and refuses string attributes."""
    with reopen() as stream:
        attributes, line = _arff_attributes(source, stream)
        first_lines = list(islice(_without_comments(stream), HEAD_ROWS))
    if any(text.lstrip().startswith("{") for text in first_lines):
        raise InputError(f"{source} is a sparse ARFF file. Save it as a dense one, or as CSV.")
    check_size(source, 0, len(attributes))
    dialect = {"quotechar": max("'\"", key="".join(first_lines).count), "escapechar": "\\"}

    def records() -> Iterator[Record]:
        with reopen() as stream:
            yield from split(source, _without_comments(islice(stream, line - 1, None)), line, **dialect)

    names = [name for name, _ in attributes]
    numeric = frozenset(index for index, (_, kind) in enumerate(attributes) if kind.startswith(_ARFF_NUMBERS))
    parser = Parser.of(
        source, Shape(names, names, line, numeric, "."), list(islice(records(), HEAD_ROWS)), request
    )
    sheet = parser.read(lambda each: each.add_records(records()))
    nominal = [name for name, (_, kind) in zip(sheet.names, attributes, strict=True) if kind.startswith("{")]
    return replace(sheet, declared_categories=nominal)


def _without_comments(lines: Iterable[str]) -> Iterator[str]:
    return ("" if text.lstrip().startswith("%") else text for text in lines)


def _arff_attributes(source: str, stream: TextIO) -> tuple[list[tuple[str, str]], int]:
    """Each attribute's name and type, and the line on which the data starts."""
    attributes = []
    for line, text in enumerate(stream, 1):
        if match := _ATTRIBUTE.match(text.strip()):
            attributes.append((match[1] or match[2] or match[3] or "", match[4].lower()))
        elif text.strip().lower().startswith("@data") and attributes:
            return attributes, line + 1
    raise InputError(f"{source} lacks the @attribute or @data lines of an ARFF file. Export it again.")


def _optional(package: str, source: str) -> Any:
    try:
        return import_module(package)
    except ImportError:
        raise InputError(
            f"Reading {source} needs {package}. Run `pip install {package}`, or save the table as CSV."
        ) from None
