"""Where a table starts, judged from a file's first rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ..errors import InputError
from ..limits import check_size
from ..messages import notes
from ..spelling import NO_NUMBER, decimal_mark, is_number, name_key, tidy

Record = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""

HEAD_ROWS = 200

_LABEL_NAMES = {"label", "labels", "class", "target"}
_UNIT = re.compile(
    r"|-|[\[(].*[\])]|.*[%°/²].*|units?|deg ?[cf]?|rpm|pp[mb]|lu?x|m?bar|psi|sec|min|dps|dbm?|raw|counts?"
    r"|[kmµμnchd]?([gmsvawnjltkcf]|hz|pa|nm|ohm|wh)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Shape:
    header: list[str] | None  # as written
    names: list[str]  # one for each field, empty where there is none
    first_line: int  # of the data
    numeric: frozenset[int]
    decimal: str | None
    expected_rows: int = 0  # a guess, to make room for


def find_shape(source: str, head: Sequence[Record], expected: Collection[str]) -> Shape:
    lines = [line for line, cells in head if not is_filler(cells)]
    rows = [[tidy(cell) for cell in cells] for _, cells in head if not is_filler(cells)]
    if not rows:
        raise InputError(f"{source} is empty. Give a table with one row for each example.")
    body = rows[len(rows) // 2 :]
    width = Counter(map(len, reversed(rows + body + body))).most_common(1)[0][0]
    check_size(source, 0, width)
    body = [row for row in body if len(row) == width] or [row for row in rows if len(row) == width]
    numeric = frozenset(index for index in range(width) if _mostly_numbers([row[index] for row in body]))
    at = _header_index(rows, width, numeric, {name_key(name) for name in expected})
    if at is None:
        header, names = None, [""] * width
        start = next((index for index, row in enumerate(rows) if not _is_title(row, width)), 0)
    else:
        header, start = rows[at], at + 1
        if start < len(rows) and _is_units(rows[start], numeric):
            notes.info(f"{source}: skipped the units on line {lines[start]}.")
            start += 1
        if start == len(rows):
            raise InputError(f"{source} has a header but no rows. Give one row for each example.")
        names = _names(f"{source}, line {lines[at]}", header, body)
    if above := start if at is None else at:
        notes.info(f"{source}: skipped the text above line {lines[above]}, where the table starts.")
    decimal = decimal_mark(cell for row in rows[start:] for cell in row)
    # In a table of one column, a row that is a gap looks like filler.
    first_line = lines[start - 1] + 1 if header and width == 1 else lines[start]
    return Shape(header, names, first_line, numeric, decimal)


def is_filler(cells: list[str]) -> bool:
    """An empty row, or the fence of a pasted code block."""
    return not any(map(str.strip, cells)) or cells[0].startswith("```")


def _mostly_numbers(cells: list[str]) -> bool:
    present = [cell for cell in cells if cell not in NO_NUMBER]
    return 2 * sum(map(is_number, present)) > len(present)


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _is_word(cell: str) -> bool:
    return cell not in NO_NUMBER and not is_number(cell) and any(map(str.isalpha, cell))


def _is_title(row: list[str], width: int) -> bool:
    sparse = len(row) != width or (width > 1 and not any(row[1:]))
    return sparse and _is_word(next(filter(None, row))) and not (len(row) > 2 and is_number(row[-2]))


def _is_units(row: list[str], numeric: frozenset[int]) -> bool:
    if not "".join(row).strip("-"):
        return True
    cells = [cell for index, cell in enumerate(row) if index in numeric]
    if any(map(is_number, cells)) or all(cell in NO_NUMBER for cell in cells):
        return False
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in cells) >= len(cells)


def _header_index(rows: list[list[str]], width: int, numeric: frozenset[int], keys: set[str]) -> int | None:
    """The best row of names above the first row of data."""
    candidates: list[int] = []
    for index, row in enumerate(rows):
        words, numbers = _words_and_numbers(row, numeric)
        if width > 2 and 2 * _filled(row) <= width and (_filled(row) == 1 or words <= numbers):
            if candidates and is_number(row[0]):
                break
        elif _is_names(row, [other for other in rows[index + 1 :] if other != row], numeric, keys):
            candidates.append(index)
            if not numeric and all(row):  # among words alone, rare values would pass for names too
                break
        elif len(row) == width and (numbers > words or not words):
            break

    def merit(index: int) -> tuple[int, ...]:
        row = rows[index]
        named = len(keys.intersection(map(name_key, row)))
        fits, numbers = len(row) >= width - 1, _words_and_numbers(row, numeric)[1]
        return fits, named, not _is_units(row, numeric), not numbers, len(set(row) - {""}), -index

    best = max(candidates, key=merit, default=None)
    if best is not None and len(rows[best]) == 1 < width and name_key(rows[best][0]) not in keys:
        return None  # a title
    return best


def _words_and_numbers(row: list[str], numeric: frozenset[int]) -> tuple[int, int]:
    """How many of each the row has in the columns of numbers."""
    cells = [cell for index, cell in enumerate(row) if index in numeric]
    return sum(map(_is_word, cells)), sum(map(is_number, cells))


def _is_names(row: list[str], below: list[list[str]], numeric: frozenset[int], keys: set[str]) -> bool:
    if len(keys.intersection(map(name_key, row))) >= max(2, len(keys) - 1):
        return True
    if not below:
        return not any(map(is_number, row)) and (not keys or not keys.isdisjoint(map(name_key, row)))

    def recurs(index: int) -> bool:
        return any(other[index : index + 1] == [row[index]] for other in below)

    unique = [cell for index, cell in enumerate(row) if _is_word(cell) and not recurs(index)]
    if any(name_key(cell) in keys or cell.lower() in _LABEL_NAMES for cell in unique):
        return True
    if not numeric:
        return len(unique) >= 0.75 * sum(map(_is_word, row)) > 0
    counted = [cell for cell in row if is_number(cell)]
    if len(counted) > 2 and counted == [str(index) for index in range(len(counted))]:
        return not recurs(len(row) - 1)  # what pandas writes for columns that have no names
    words, numbers = _words_and_numbers(row, numeric)
    return words > numbers or (len(row) - 1 in numeric and _is_word(row[-1]) and not _is_word(row[0]))


def _names(where: str, header: list[str], body: list[list[str]]) -> list[str]:
    names = [header[0].removeprefix("# "), *header[1:]]  # numpy writes its header as a comment
    while not names[-1] and len(names) > len(body[0]):
        names.pop()
    used = max(index for row in body for index, cell in enumerate(row) if cell) + 1
    if Counter(any(row[len(names) :]) for row in body).most_common(1)[0][0] is False:
        return names + [""] * (len(body[0]) - len(names))
    firsts = {row[0] for row in body}
    if used == len(names) + 1 > 2 and len(firsts) == len(body) and _are_row_names(firsts):
        return ["", *names] + [""] * (len(body[0]) - used)
    raise InputError(
        f"{where}: the header has {len(names)} names, but the rows have {used} fields. Name every column, "
        "and put quotes around values that hold the separator, such as decimal commas."
    )


def _are_row_names(cells: set[str]) -> bool:
    """R writes row names, by default the row numbers, under no name."""
    if all(cell.isdecimal() for cell in cells):
        return max(map(int, cells)) - min(map(int, cells)) < 2 * len(cells)
    return not any(map(is_number, cells))
