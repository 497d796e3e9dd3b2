"""How people write numbers, gaps and names."""

import re
import unicodedata
from collections.abc import Iterable

NO_CATEGORY = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})
NO_NUMBER = NO_CATEGORY | {"None", "none", "na", "-nan", "-", "--"}

_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,'\u2019\u00a0\u202f\u2009])\d{3}(\1\d{3})*(\.\d+)?")
_SWAP_MARKS = str.maketrans(",.", ".,")


def tidy(text: str) -> str:
    """Without padding, and with accents composed, so that what looks equal is equal."""
    return unicodedata.normalize("NFC", text.strip())


def number(text: str, decimal: str = ".") -> float | None:
    """The value of a tidy cell, with or without thousands separators; None if it is no number."""
    text = text.replace("\u2212", "-")
    if decimal == ",":
        text = text.translate(_SWAP_MARKS)
    if _PLAIN.fullmatch(text):
        return float(text)
    grouped = _GROUPED.fullmatch(text)
    return float(text.replace(grouped[1], "")) if grouped else None


def is_number(text: str) -> bool:
    return number(text) is not None or number(text, ",") is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers. `1,234` and `1.234` are no evidence."""
    lead = sum(
        (number(text) is not None) - (number(text, ",") is not None)
        for text in texts
        if "." in text or "," in text
    )
    return None if lead == 0 else "." if lead > 0 else ","


def name_key(name: str) -> str:
    """What is left of a column name when case and word separators do not count."""
    return re.sub(r"[\s_]+", "", tidy(name)).casefold()


def place_name(index: int) -> str:
    """The name of a column that has none."""
    return f"column{index + 1}"


def place_of(name: str) -> int | None:
    """The inverse of `place_name`."""
    match = re.fullmatch(r"column([1-9]\d*)", name)
    return int(match[1]) - 1 if match else None
