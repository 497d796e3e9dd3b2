"""How people write numbers, gaps and names."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

NO_CATEGORY = frozenset({"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})
NO_NUMBER = NO_CATEGORY | {"None", "none", "na", "-nan", "-", "--"}

_PLAIN = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,'\u2019\u00a0\u202f\u2009])\d{3}(\1\d{3})*(\.\d+)?")
_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)([.,]\d+)?")
_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d*))(?:[.,]0{1,2}|\.0+|,0{4,})?")
_EXPONENT_FORM = re.compile(r"[-+]?\d\.\d+[eE][-+]\d+")  # how numpy saves integers
_DECISIVE_LEAD = 1000
SWAP_MARKS = str.maketrans(",.", ".,")


def tidy(text: str) -> str:
    """Without padding, and with accents composed, so that what looks equal is equal."""
    return unicodedata.normalize("NFC", text.strip())


def number(text: str, decimal: str = ".") -> float | None:
    """The value of a tidy cell, with or without thousands separators; None if it is no number."""
    text = text.replace("\u2212", "-")
    if decimal == ",":
        text = text.translate(SWAP_MARKS)
    if _PLAIN.fullmatch(text):
        return float(text)
    grouped = _GROUPED.fullmatch(text)
    return float(text.replace(grouped[1], "")) if grouped else None


def is_number(text: str) -> bool:
    return number(text) is not None or number(text, ",") is not None


def decimal_mark(texts: Iterable[str]) -> str | None:
    """The mark under which more of the cells are numbers. `1,234` and `1.234` are no evidence."""
    lead = 0
    for text in texts:
        if "." in text or "," in text:
            lead += (number(text) is not None) - (number(text, ",") is not None)
            if abs(lead) == _DECISIVE_LEAD:
                break
    return None if lead == 0 else "." if lead > 0 else ","


def whole_number(text: str) -> int | None:
    """The value of a plainly written integer: `1` or `1.0`, but not `01`."""
    if match := _WHOLE_NUMBER.fullmatch(text[:100]):
        return int(match[1]) if len(text) <= 100 else None
    return int(float(text)) if _EXPONENT_FORM.fullmatch(text) and float(text).is_integer() else None


def as_number(value: Any) -> float | None:
    """For what Python callers pass, which `float` judges."""
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def category_text(value: object) -> str:
    """One spelling for each category, so that 2, 2.0 and "2" are the same one."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def meaning(text: str) -> str | float:
    """What is equal for all spellings of a category or class: `1`, `1.0` and `TRUE`, but not `01`."""
    text = tidy(text)
    if (whole := whole_number(text)) is not None:
        return whole
    if _PLAIN_NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return {"true": 1, "false": 0}.get(text.lower(), text)


def canonical(texts: list[str | None]) -> list[str | None]:
    """Give each number one spelling, unless that would merge names such as versions 1.1 and 1.10."""
    present = [text for text in texts if text is not None]
    fractions = [text for text in present if whole_number(text) is None]
    if not all(map(is_number, present)) or len(set(map(meaning, fractions))) < len(fractions):
        return texts
    return [text and category_text(meaning(text)) for text in texts]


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
