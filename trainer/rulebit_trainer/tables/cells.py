"""Raw columns to numbers and categories. Text is converted once for each distinct value."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, listing
from ..limits import check_categories
from ..messages import notes
from ..spelling import NO_CATEGORY, NO_NUMBER, canonical, category_text, decimal_mark, is_number, number, tidy
from .sheet import Sheet, repeated

_WITH_UNIT = re.compile(r"[-+]?(\d+[.,]\d+ ?[^\d\s.,]{1,5}|\d+ ?(%|°[CF]?)|[$€£] ?\d[\d.,]*)")
_SAMPLE = 2000


class _Converted(NamedTuple):
    values: NDArray[np.number]
    bad_cells: dict[int, str]  # by row


@dataclass
class Column:
    """One column of several files, end to end."""

    name: str
    sheets: Sequence[Sheet]
    places: Sequence[int]  # in each sheet

    @classmethod
    def named(cls, name: str, sheets: Sequence[Sheet]) -> Self:
        return cls(name, sheets, [sheet.find(name) for sheet in sheets])

    @cached_property
    def parts(self) -> list[pd.Series]:
        return [sheet.columns[place] for sheet, place in zip(self.sheets, self.places, strict=True)]

    @cached_property
    def _factors(self) -> tuple[NDArray[np.intp], list[str]]:
        known: dict[str, int] = {}
        codes = []
        for sheet, place in zip(self.sheets, self.places, strict=True):
            part_codes, texts = _factorize(sheet.as_written(place))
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

    def sample(self) -> set[str]:
        """The distinct cells of some evenly spaced rows, which is far less work than `texts`."""
        return {text for part in self.parts for text in _factorize(part.iloc[:: 1 + len(part) // _SAMPLE])[1]}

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

    @cached_property
    def values(self) -> NDArray[np.number]:
        """The numbers, with NaN for gaps and bad cells."""
        arrays = [each.values for each in self._converted]
        return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)

    def numbers(self, advice: str = "") -> NDArray[np.number]:
        """The `values`. The rows of bad cells are rejected."""
        for sheet, converted in zip(self.sheets, self._converted, strict=True):
            for row, text in converted.bad_cells.items():
                sheet.bad_rows.setdefault(
                    row, f"column {self.name!r} holds {text[:60]!r}, which is no number{advice}"
                )
        return self.values

    @cached_property
    def _converted(self) -> list[_Converted]:
        return list(map(self._convert, self.sheets, self.places))

    def _convert(self, sheet: Sheet, place: int) -> _Converted:
        part = sheet.columns[place]
        if part.dtype.kind in "iuf":
            is_nullable = not isinstance(part.dtype, np.dtype)
            values = part.to_numpy(float, na_value=np.nan) if is_nullable else part.to_numpy()
            return _Converted(values, sheet.bad_cells.get(place, {}))
        codes, texts = _factorize(part)
        decimal = decimal_mark(texts) or sheet.decimal or self._default_mark(sheet, codes, texts)
        numbers = [np.nan if text in NO_NUMBER else number(text, decimal) for text in texts]
        bad_rows = np.flatnonzero(np.array([each is None for each in numbers], bool)[codes]).tolist()
        return _Converted(np.array(numbers, float)[codes], {row: texts[codes[row]] for row in bad_rows})

    def _default_mark(self, sheet: Sheet, codes: NDArray[np.intp], texts: list[str]) -> str:
        for code, text in enumerate(texts):
            if "," in text and None not in (number(text), number(text, ",")):
                line = sheet.lines[int(np.argmax(codes == code))]
                raise InputError(
                    f"{sheet.source}, {sheet.unit} {line}: {text!r} in "
                    f"column {self.name!r} may have a decimal comma or a thousands separator. "
                    "Save the file with decimal points and no thousands separators."
                )
        return "."

    def new_categories(self) -> pd.Categorical:
        """The cells as the categories of a new model."""
        present = [text for text in self.texts if text not in NO_CATEGORY]
        check_categories(self.name, len(present))
        self.warn_of_lookalikes(present, "categories")
        return self._categorical(canonical([None if text in NO_CATEGORY else text for text in self.texts]))

    def categories(self, known: Collection[str]) -> pd.Categorical:
        """The cells as written. A mark such as `NA` is a gap unless the model has it as a category."""
        gaps = NO_CATEGORY.difference(known)
        return self._categorical([None if text in gaps else text for text in self.texts])

    def _categorical(self, spelled: list[str | None]) -> pd.Categorical:
        distinct = pd.Categorical(spelled, sorted({text for text in spelled if text is not None}))
        return distinct.take(self.codes)

    def warn_of_lookalikes(self, texts: list[str], taken_as: str) -> None:
        """They are not merged, since `m` and `M` may well differ."""
        keys = [unicodedata.normalize("NFKC", text).casefold().rstrip(".") for text in texts]
        if twins := set(repeated(keys)):
            alike = listing(text for key, text in sorted(zip(keys, texts, strict=True)) if key in twins)
            notes.warning(
                f"{alike} in column {self.name!r} look alike, but are taken as different {taken_as}."
            )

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
