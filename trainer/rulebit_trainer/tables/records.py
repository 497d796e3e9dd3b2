"""Which rows of a text file are data."""

from collections.abc import Iterable, Iterator

from ..errors import counted
from ..spelling import is_number, tidy
from .header import Record, Shape, is_filler
from .sheet import fill_names


def is_total(cell: str) -> bool:
    return cell.strip(" :").lower() in ("total", "totals", "grand total", "sum")


class Sieve:
    """Takes a file's rows in order, in any number of calls, and passes the data."""

    def __init__(self, shape: Shape) -> None:
        self._shape, self._names = shape, fill_names(shape.names)
        self._width = len(shape.names)
        self._needed = max((index + 1 for index, name in enumerate(shape.names) if name), default=self._width)
        self.held: list[Record] = []  # titles if the header comes again, otherwise data
        self.broken_lines: dict[int, str] = {}  # rows of the wrong length

    def sift(self, records: Iterable[Record]) -> Iterator[Record]:
        for line, cells in records:
            is_lone_gap = self._width == 1 and cells == [""]
            if line < self._shape.first_line or (is_filler(cells) and not is_lone_gap):
                continue
            if self._repeats_header(cells):
                self.held.clear()
                continue
            self.held.append((line, cells))
            if self._width <= 2 or any(map(str.strip, cells[1:])) or is_number(tidy(cells[0])):
                yield from self.release()

    def release(self) -> Iterator[Record]:
        """The held rows that fit the table."""
        held, self.held = self.held, []
        for line, cells in held:
            if len(cells) == self._width:
                yield line, cells
            elif len(cells) >= self._needed and not any(map(str.strip, cells[self._width :])):
                yield line, padded(cells, self._width)
            elif not cells[0].startswith("#"):
                self.broken_lines[line] = self._misfit(len(cells))

    def _repeats_header(self, cells: list[str]) -> bool:
        header = self._shape.header
        return (
            header is not None
            and len(cells) == len(header)
            and tidy(cells[-1]) == header[-1]
            and [tidy(cell.lstrip("\ufeff")) for cell in cells] == header
        )

    def _misfit(self, found: int) -> str:
        counts = f"{counted(found, 'field')} where the table has {self._width:,}"
        if found < self._width:
            return f"{counts}; the row ends before column {self._names[found]!r}"
        return f"{counts}; the row goes on after column {self._names[-1]!r}, as when two rows are joined"


def padded(cells: list[str], width: int) -> list[str]:
    return (cells + [""] * width)[:width]
