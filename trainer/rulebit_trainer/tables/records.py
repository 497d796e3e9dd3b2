"""Rows of text to a Sheet. pandas parses the cells; this module decides which rows it gets."""

import csv
import tempfile
import warnings
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from ..messages import notes
from .header import Record, Shape, is_filler
from .sheet import Request, Sheet, fill_names
from .spelling import NO_NUMBER, is_number, tidy

HEAD_ROWS = 200

# Before 3.1, pandas' default parser drops the digits after the seventeenth, leading zeros included.
_PANDAS = tuple(map(int, pd.__version__.split(".")[:2]))
_EXACT_FLOATS = {"float_precision": "round_trip"} if _PANDAS < (3, 1) else {}


def is_total(cell: str) -> bool:
    return cell.strip(" :").lower() in ("total", "totals", "grand total", "sum")


@dataclass
class Parser:
    source: str
    shape: Shape
    request: Request

    @cached_property
    def names(self) -> list[str]:
        return fill_names(self.shape.names)

    @cached_property
    def numeric(self) -> frozenset[int]:
        """The columns that pandas may convert."""
        as_text = self.request.as_text(self.names, self.shape.blank, self.shape.header is not None)
        return self.shape.numeric.difference(as_text).intersection(range(len(self.names)))

    def parse(self, stream: Any, delimiter: str, only: Collection[int] | None = None) -> pd.DataFrame:
        """Read every column, or `only` some, as text."""
        numeric = self.numeric if only is None else frozenset()
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                stream,
                sep=delimiter,
                header=None,
                usecols=only,
                skipinitialspace=True,
                decimal=self.shape.decimal or ".",
                dtype={index: object for index in range(len(self.names)) if index not in numeric},
                keep_default_na=False,
                na_values=dict.fromkeys(numeric, NO_NUMBER),
                **_EXACT_FLOATS,
            )

    def columns(self, frame: pd.DataFrame, again: Any, delimiter: str) -> list[pd.Series]:
        """The frame's columns. Those that pandas converted only in part are read `again`, as text."""
        columns = dict(frame.items())
        if mixed := [index for index in sorted(self.numeric) if frame[index].dtype.kind not in "iuf"]:
            columns.update(self.parse(again, delimiter, mixed).items())
        return list(columns.values())

    def sheet(self, columns: list[pd.Series], lines: Callable[[], Sequence[int]]) -> Sheet:
        has_header = self.shape.header is not None
        return Sheet(self.source, self.names, columns, lines, has_header, decimal=self.shape.decimal)

    def read(self, records: Iterable[Record]) -> Sheet:
        """Sift the rows one by one. They wait in a file, which takes a tenth of the memory of strings."""
        lines = array("q")
        broken: dict[int, str] = {}
        with tempfile.SpooledTemporaryFile(2**25, "w+", encoding="utf-8", newline="") as sound:
            writer = csv.writer(sound, delimiter="\t")
            for line, cells in self._without_totals(self.sift(records, broken)):
                lines.append(line)
                writer.writerow(cells)
            columns = self._parse_spool(sound) if lines else [pd.Series([], dtype=object) for _ in self.names]
        sheet = self.sheet(columns, lambda: lines)
        sheet.broken_lines = broken
        return sheet

    def _without_totals(self, rows: Iterable[Record]) -> Iterator[Record]:
        """Drop a last row that starts with `Total`, unless that is a value which other rows have too."""
        last, is_value = None, False
        for row in rows:
            if last:
                is_value = is_value or is_total(last[1][0])
                yield last
            last = row
        if last and is_total(last[1][0]) and not is_value:
            notes.info(f"{self.source}: skipped the totals on line {last[0]}.")
        elif last:
            yield last

    def _parse_spool(self, sound: Any) -> list[pd.Series]:
        sound.seek(0)
        frame = self.parse(sound, "\t")
        sound.seek(0)
        return self.columns(frame, sound, "\t")

    def sift(self, records: Iterable[Record], broken: dict[int, str]) -> Iterator[Record]:
        """Yield the rows of data, and enter those of the wrong length in `broken`."""
        width = len(self.names)
        needed = max((index + 1 for index, name in enumerate(self.shape.names) if name), default=width)
        held: list[Record] = []  # titles if the header comes again, otherwise data

        def sound(rows: Iterable[Record]) -> Iterator[Record]:
            for line, cells in rows:
                if len(cells) == width:
                    yield line, cells
                elif len(cells) >= needed and not any(map(str.strip, cells[width:])):
                    yield line, (cells + [""] * width)[:width]
                elif not cells[0].startswith("#"):
                    broken[line] = self._misfit(len(cells))

        for line, cells in records:
            is_lone_gap = width == 1 and cells == [""]
            if line < self.shape.first_line or (is_filler(cells) and not is_lone_gap):
                continue
            if self._repeats_header(cells):
                held.clear()
            elif width > 2 and not any(map(str.strip, cells[1:])) and not is_number(tidy(cells[0])):
                held.append((line, cells))
            else:
                yield from sound([*held, (line, cells)])
                held.clear()
        yield from sound(held)

    def _repeats_header(self, cells: list[str]) -> bool:
        header = self.shape.header
        return (
            header is not None
            and len(cells) == len(header)
            and tidy(cells[-1]) == header[-1]
            and [tidy(cell.lstrip("\ufeff")) for cell in cells] == header
        )

    def _misfit(self, found: int) -> str:
        counts = f"{found} field{'s' * (found != 1)} where the table has {len(self.names)}"
        if found < len(self.names):
            return f"{counts}; the row ends before column {self.names[found]!r}"
        return f"{counts}; the row goes on after column {self.names[-1]!r}, as when two rows are joined"
