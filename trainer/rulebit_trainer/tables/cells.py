"""Raw columns to numbers and categories. Text is converted once for each distinct value."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError
from ..labels import category_text
from .sheet import Sheet
from .spelling import NO_CATEGORY, NO_NUMBER, decimal_mark, is_number, number, tidy

_PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9]\d*)([.,]\d+)?")
_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d*))(?:[.,]0{1,2}|\.0+|,0{4,})?")
_EXPONENT_FORM = re.compile(r"[-+]?\d\.\d+[eE][-+]\d+")  # how numpy saves integers
_WITH_UNIT = re.compile(r"[-+]?(\d+[.,]\d+ ?[^\d\s.,]{1,5}|\d+ ?(%|°[CF]?)|[$€£] ?\d[\d.,]*)")
_SAMPLE = 2000


@dataclass
class Column:
    """One column of several files, end to end."""

    name: str
    sheets: Sequence[Sheet]
    parts: Sequence[pd.Series]

    @cached_property
    def _factors(self) -> tuple[NDArray[np.intp], list[str]]:
        known: dict[str, int] = {}
        codes = []
        for part in self.parts:
            part_codes, texts = _factorize(part)
            codes.append(
                np.array([known.setdefault(text, len(known)) for text in texts], np.intp)[part_codes]
            )
        return np.concatenate(codes), list(known)

    @property
    def codes(self) -> NDArray[np.intp]:
        """Each row's index into `texts`."""
        return self._factors[0]

    @property
    def texts(self) -> list[str]:
        """The distinct cells, tidied. A gap is the empty text."""
        return self._factors[1]

    @cached_property
    def is_converted(self) -> bool:
        return all(part.dtype.kind in "iuf" for part in self.parts)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the column is meant as numbers, whatever its bad cells."""
        if self.is_converted:
            return True
        counts = np.bincount(self.codes)
        numbers: list[int] = []
        words: list[int] = []
        for code in range(0, len(counts), 1 + len(counts) // _SAMPLE):
            if (text := self.texts[code]) not in NO_NUMBER:
                (numbers if is_number(text) or _WITH_UNIT.fullmatch(text) else words).append(counts[code])
        return sum(numbers) >= sum(words) or len(numbers) >= 10 * len(words)

    def numbers(self, advice: str = "", *, strict: bool = True) -> NDArray[np.number]:
        """The values, with NaN for gaps and bad cells. If `strict`, the rows of bad cells are rejected."""
        arrays = []
        for sheet, part in zip(self.sheets, self.parts, strict=True):
            if part.dtype.kind in "iuf":
                arrays.append(part.to_numpy(float, na_value=np.nan) if part.hasnans else part.to_numpy())
                continue
            codes, texts = _factorize(part)
            decimal = decimal_mark(texts) or sheet.decimal or self._default_mark(sheet, codes, texts)
            values = [np.nan if text in NO_NUMBER else number(text, decimal) for text in texts]
            if strict:
                for row in np.flatnonzero(
                    np.array([value is None for value in values], bool)[codes]
                ).tolist():
                    problem = f"column {self.name!r} holds {texts[codes[row]][:60]!r}, which is no number"
                    sheet.bad_rows.setdefault(row, problem + advice)
            arrays.append(np.array(values, float)[codes])
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def _default_mark(self, sheet: Sheet, codes: NDArray[np.intp], texts: list[str]) -> str:
        for code, text in enumerate(texts):
            if "," in text and None not in (number(text), number(text, ",")):
                line = sheet.lines()[int(np.argmax(codes == code))]
                raise InputError(
                    f"{sheet.source}, {sheet.unit} {line}: {text!r} in "
                    f"column {self.name!r} may have a decimal comma or a thousands separator. "
                    "Save the file with decimal points and no thousands separators."
                )
        return "."

    def categories(self, known: Sequence[str] | None = None) -> pd.Categorical:
        """The cells as categories; spelled as the `known` ones of a model are, if given."""
        if known is None:
            spelled = canonical([None if text in NO_CATEGORY else text for text in self.texts])
        else:
            match, listed = matcher(known), set(known)
            spelled = [None if t in NO_CATEGORY and t not in listed else match(t) for t in self.texts]
        distinct = pd.Categorical(spelled, sorted({text for text in spelled if text is not None}))
        return distinct.take(self.codes)

    def reject(self, problems: dict[int, str]) -> None:
        """Reject the rows whose code is a key of `problems`."""
        start = 0
        for sheet in self.sheets if problems else ():
            codes = self.codes[start : start + len(sheet)]
            for row in np.flatnonzero(np.isin(codes, list(problems))).tolist():
                sheet.bad_rows.setdefault(row, problems[codes[row]])
            start += len(sheet)


def _factorize(part: pd.Series) -> tuple[NDArray[np.intp], list[str]]:
    codes, values = pd.factorize(part)
    texts = [tidy(value) if isinstance(value, str) else category_text(value) for value in values.tolist()]
    if (codes < 0).any():
        return np.where(codes < 0, len(texts), codes), [*texts, ""]
    return codes, texts


def whole_number(text: str) -> int | None:
    """The value of a plainly written integer: `1` or `1.0`, but not `01`."""
    if match := _WHOLE_NUMBER.fullmatch(text[:100]):
        return int(match[1]) if len(text) <= 100 else None
    return int(float(text)) if _EXPONENT_FORM.fullmatch(text) and float(text).is_integer() else None


def _number_text(text: str) -> str:
    if (whole := whole_number(text)) is not None:
        return str(whole)
    return category_text(float(text.replace(",", "."))) if _PLAIN_NUMBER.fullmatch(text) else text


def canonical(texts: list[str | None]) -> list[str | None]:
    """Give each number one spelling, unless that would merge names such as versions 1.1 and 1.10."""
    present = [text for text in texts if text is not None]
    fractions = [text for text in present if whole_number(text) is None]
    if not all(map(is_number, present)) or len(set(map(_number_text, fractions))) < len(fractions):
        return texts
    return [text and _number_text(text) for text in texts]


def matcher(known: Sequence[str]) -> Callable[[str], str]:
    """A call that gives the known text which a cell stands for, or else the cell."""

    def key(text: str) -> str:
        text = tidy(text)
        return text.lower() if text.lower() in ("true", "false") else _number_text(text)

    exact, by_key = set(known), {key(text): text for text in known}
    return lambda text: text if text in exact else by_key.get(key(text), text)
