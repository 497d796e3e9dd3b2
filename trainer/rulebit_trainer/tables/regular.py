"""The fast way through a block of text: pandas alone, if nothing in it needs a closer look."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .parser import Parser
from .records import is_total

_NEWLINE, _QUOTE = ord("\n"), ord('"')


class Block(NamedTuple):
    frame: pd.DataFrame
    places: NDArray[np.intp]  # each row's line in the block, from 0
    line_count: int


def parse_if_regular(parser: Parser, text: bytes, delimiter: str) -> Block | None:
    """`text` is whole lines. It is regular if each is empty, or a row of data with every field."""
    width = len(parser.names)
    characters = np.frombuffer(text, np.uint8)
    lengths = np.diff(np.flatnonzero(characters == _NEWLINE), prepend=-1)
    places = np.flatnonzero(lengths > 1)
    # pandas refuses a long row but pads a short one, so only the count of separators shows those.
    if width == 1 or b"\0" in text or _separators(characters, delimiter) != len(places) * (width - 1):
        return None
    try:
        frame = parser.parse(text, delimiter)
    except (pd.errors.ParserError, pd.errors.EmptyDataError):
        return None
    if frame.shape != (len(places), width) or _has_other_rows(frame, parser.shape.header):
        return None
    return Block(frame, places, len(lengths))


def _separators(characters: NDArray[np.uint8], delimiter: str) -> int:
    found = characters == ord(delimiter)
    if delimiter == " ":  # a run of spaces is one separator, and none at the start of a line
        before = np.roll(characters, 1)
        found &= (before != ord(" ")) & (before != _NEWLINE)
    if (quotes := characters == _QUOTE).any():
        found &= ~np.logical_xor.accumulate(quotes)
    return int(np.count_nonzero(found))


def _has_other_rows(frame: pd.DataFrame, header: list[str] | None) -> bool:
    """Whether a row may be empty, a title, a code fence, the header again or the totals."""
    if is_total(str(frame.iat[-1, 0])):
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
