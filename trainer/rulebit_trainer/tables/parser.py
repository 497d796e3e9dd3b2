"""Rows of text to a Sheet.

pandas parses a block of rows at a time. So a fault slows down only its own block, Ctrl-C gets through,
and the columns are all that grows with the file.
"""

import csv
import io
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..limits import check_size
from ..messages import notes
from ..spelling import NO_NUMBER
from .header import Record, Shape
from .numbers import Numbers
from .records import Sieve, is_total, padded
from .sheet import Request, Sheet, fill_names

BLOCK_CELLS = 1 << 20

# Before 3.1, pandas' default parser drops the digits after the seventeenth, leading zeros included.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


class Parser:
    def __init__(self, source: str, shape: Shape, numeric: Iterable[int]) -> None:
        """`numeric` are the columns to convert. The others are kept as written."""
        self.source, self.shape, self.names = source, shape, fill_names(shape.names)
        self.numbers = {
            index: Numbers(shape.decimal or ".", shape.expected_rows) for index in sorted(numeric)
        }
        self._texts: dict[int, list[np.ndarray]] = {
            index: [np.empty(0, object)] for index in range(len(self.names)) if index not in self.numbers
        }
        self._lines = array("q")
        self._sieve = Sieve(shape)
        self._sifted: list[Record] = []  # not yet parsed
        self._totals_line: int | None = None

    @classmethod
    def of(cls, source: str, shape: Shape, head: Sequence[Record], request: Request) -> Self:
        """The parser for a file that begins with the rows `head`."""
        width = len(shape.names)
        rows = [(line, padded(cells, width)) for line, cells in head if line >= shape.first_line]
        columns = [pd.Series([cells[index] for _, cells in rows], dtype=object) for index in range(width)]
        lines = [line for line, _ in rows]
        preview = Sheet(source, fill_names(shape.names), columns, lines, shape.header is not None)
        return cls(
            source, shape, shape.numeric.intersection(range(width)).difference(request.as_text(preview))
        )

    @property
    def block_rows(self) -> int:
        """Never so few that pandas' cost for each column shows."""
        return BLOCK_CELLS // min(len(self.names), 512)

    def read(self, feed: Callable[["Parser"], None]) -> Sheet:
        """`feed` adds the whole file. It does so twice if a column proves to be no plain numbers."""
        feed(self)
        self._finish()
        plain = [index for index, column in self.numbers.items() if column.is_plain]
        if len(plain) < len(self.numbers):
            return Parser(self.source, self.shape, plain).read(feed)
        return self._sheet()

    def add_records(self, records: Iterable[Record]) -> None:
        for row in self._sieve.sift(records):
            if len(self._sifted) == self.block_rows:
                self._flush()
            self._sifted.append(row)

    def add_frame(self, frame: pd.DataFrame, lines: ArrayLike) -> None:
        """Add what `parse` gave for rows that are all data."""
        self._sifted += self._sieve.release()
        self._flush()
        self._append(frame, lines)

    def parse(self, text: bytes, delimiter: str) -> pd.DataFrame:
        try:
            return self._read_csv(text, delimiter)
        except pd.errors.ParserError as error:
            if "Calling read(nbytes)" in str(error):  # how pandas reports a Ctrl-C: a BytesIO cannot fail
                raise KeyboardInterrupt from None
            raise

    def _read_csv(self, text: bytes, delimiter: str) -> pd.DataFrame:
        return pd.read_csv(
            io.BytesIO(text),
            sep=delimiter,
            header=None,
            low_memory=False,  # one type for each column, and every row's length checked
            skipinitialspace=True,
            decimal=self.shape.decimal or ".",
            dtype=dict.fromkeys(self._texts, object),
            keep_default_na=False,
            na_values=dict.fromkeys(self.numbers, NO_NUMBER),
            **_EXACT_FLOATS,
        )

    def _flush(self) -> None:
        if self._sifted:
            text = io.StringIO()
            csv.writer(text, delimiter="\t").writerows(cells for _, cells in self._sifted)
            self._append(self.parse(text.getvalue().encode(), "\t"), [line for line, _ in self._sifted])
            self._sifted = []

    def _append(self, frame: pd.DataFrame, lines: ArrayLike) -> None:
        self._lines.frombytes(np.asarray(lines, np.int64).tobytes())
        check_size(self.source, len(self._lines), len(self.names))
        for index, cells in frame.items():
            if index in self.numbers:
                self.numbers[index].add(cells)
            else:
                self._texts[index].append(cells.to_numpy())

    def _finish(self) -> None:
        """Drop a last row that starts with `Total`, unless that is a value which other rows have too."""
        self._sifted += self._sieve.release()
        if self._sifted and is_total(self._sifted[-1][1][0]):
            last = self._sifted.pop()
            self._flush()
            if any(map(is_total, self._first_column_words())):
                self._sifted.append(last)
            else:
                self._totals_line = last[0]
        self._flush()

    def _first_column_words(self) -> Iterable[str]:
        if 0 in self.numbers:
            return self.numbers[0].bad_cells.values()
        return (cell for part in self._texts[0] for cell in pd.unique(part))

    def _sheet(self) -> Sheet:
        if self._totals_line:
            notes.info(f"{self.source}: skipped the totals on line {self._totals_line}.")
        columns = [
            pd.Series(self.numbers[index].values, copy=False)
            if index in self.numbers
            else pd.Series(np.concatenate(self._texts.pop(index)), dtype=object, copy=False)
            for index in range(len(self.names))
        ]
        return Sheet(
            self.source,
            self.names,
            columns,
            self._lines,
            has_header=self.shape.header is not None,
            decimal=self.shape.decimal,
            bad_cells={index: column.bad_cells for index, column in self.numbers.items() if column.bad_cells},
            broken_lines=self._sieve.broken_lines,
        )
