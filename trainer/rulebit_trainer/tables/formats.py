"""Workbooks, Parquet and ARFF."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import chain, islice
from typing import IO, Any, TextIO
from warnings import catch_warnings

import pandas as pd

from ..errors import InputError, listing
from ..messages import notes
from .delimited import split
from .header import Record, Shape, find_shape
from .records import HEAD_ROWS, Parser
from .sheet import Request, Sheet, fill_names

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
    records = [(row, cells + [""] * (width - len(cells))) for row, cells in records]
    shape = find_shape(source, records[:HEAD_ROWS], request.names)
    return replace(Parser(source, shape, request).read(records), unit="row")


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
        frame = pd.read_parquet(stream)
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
    rows = range(1, len(frame) + 1)
    return Sheet(source, names, columns, lambda: rows, unit="row", declared_categories=declared)


def read_arff(source: str, stream: TextIO, request: Request) -> Sheet:
    """scipy's reader is not used: it names no line in its errors, and refuses string attributes."""
    attributes, line = _arff_attributes(source, stream)
    names = [name for name, _ in attributes]
    numeric = {
        index for index, (_, kind) in enumerate(attributes) if kind.startswith(("numeric", "real", "integer"))
    }
    rows = ("" if text.lstrip().startswith("%") else text for text in stream)
    head = list(islice(rows, HEAD_ROWS))
    if any(text.lstrip().startswith("{") for text in head):
        raise InputError(f"{source} is a sparse ARFF file. Save it as a dense one, or as CSV.")
    quote = max("'\"", key="".join(head).count)
    records = split(source, chain(head, rows), line, quotechar=quote, escapechar="\\")
    sheet = Parser(source, Shape(names, names, line, frozenset(numeric), "."), request).read(records)
    nominal = [name for name, (_, kind) in zip(sheet.names, attributes, strict=True) if kind.startswith("{")]
    return replace(sheet, declared_categories=nominal)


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
