"""One file's columns, before they have types."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import pandas as pd

from ..errors import InputError, listing
from ..spelling import name_key, place_name, place_of, tidy


@dataclass(frozen=True)
class Request:
    """What the caller knows before a file is read."""

    names: Collection[str]  # expected in the header
    as_text: Callable[["Sheet"], Collection[int]]
    """Picks the columns to keep as written, given a file's first rows. It may refuse the file."""


@dataclass
class Sheet:
    source: str
    names: list[str]
    columns: list[pd.Series]  # numbers where the reader found little else, otherwise cells as written
    lines: Sequence[int]  # each row's
    has_header: bool = True
    unit: str = "line"
    decimal: str | None = None  # None if the file gives no evidence
    declared_categories: Collection[str] = ()
    bad_cells: dict[int, dict[int, str]] = field(default_factory=dict)  # by column and row; NaN in `columns`
    broken_lines: dict[int, str] = field(default_factory=dict)  # these are not among the rows
    bad_rows: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.columns[0])

    def find(self, name: str) -> int:
        """The index of the column that the user means."""
        index = lookup(self.names, name)
        if index is None:
            raise self.lacks([name])
        if self.names.count(self.names[index]) > 1:
            raise InputError(f"{self.source} has several columns named {name!r}. Give each its own name.")
        return index

    def as_written(self, place: int) -> pd.Series:
        """A column with its bad cells put back."""
        if place not in self.bad_cells:
            return self.columns[place]
        cells = self.columns[place].astype(object)
        cells.iloc[list(self.bad_cells[place])] = list(self.bad_cells[place].values())
        return cells

    def lacks(self, names: Sequence[str]) -> InputError:
        problem = f"{self.source} has no column {listing(names)}."
        if not self.has_header:
            return InputError(f"{problem} It has no header, so its columns are {listing(self.names)}.")
        close = get_close_matches(names[0], self.names, n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        return InputError(f"{problem}{hint} Its columns are {listing(self.names)}.")


def lookup(names: Sequence[str], wanted: str) -> int | None:
    """Find a name as it is, or else the only one that differs from it in case and spacing alone."""
    if (wanted := tidy(wanted)) in names:
        return names.index(wanted)
    key = name_key(wanted)
    alike = [index for index, name in enumerate(names) if name_key(name) == key]
    return alike[0] if len(alike) == 1 else None


def fill_names(header: Sequence[str]) -> list[str]:
    return [tidy(name) or place_name(index) for index, name in enumerate(header)]


def repeated(names: Sequence[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def is_blank(column: pd.Series) -> bool:
    if column.dtype.kind in "iuf":
        return bool(column.isna().all())
    return all(not str(cell).strip() for cell in column.dropna().unique())


def without_padding(sheet: Sheet) -> list[str]:
    """The names, less the nameless empty columns that spare separators leave."""
    pairs = zip(sheet.names, sheet.columns, strict=True)
    return [name for name, column in pairs if place_of(name) is None or not is_blank(column)]
