"""A column of plainly written numbers, gathered block by block."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..spelling import NO_NUMBER, SWAP_MARKS, is_number, tidy

_NUMBERS_FOR_A_BAD_CELL = 10  # at least, or the column's type is in doubt


class Numbers:
    def __init__(self, decimal: str, expected_rows: int) -> None:
        self.bad_cells: dict[int, str] = {}  # by row
        self._decimal = decimal
        self._room = np.empty(expected_rows)  # joining the blocks at the end would take twice the memory
        self._rows = 0
        self._has_other_spellings = False

    @property
    def values(self) -> NDArray[np.float64]:
        """NaN stands for a gap or a bad cell."""
        return self._room[: self._rows]

    @property
    def is_plain(self) -> bool:
        """If not, `values` is worthless, and the column must be judged as text."""
        least = _NUMBERS_FOR_A_BAD_CELL * len(self.bad_cells)
        return not self._has_other_spellings and bool(np.isfinite(self.values).sum() >= least)

    def add(self, cells: pd.Series) -> None:
        if self._has_other_spellings:
            return
        try:
            values = cells if cells.dtype.kind in "iuf" else self._without_bad_cells(cells)
        except ValueError:
            self._has_other_spellings = True
            return
        end = self._rows + len(values)
        if end > len(self._room):
            gathered, self._room = self.values, np.empty(2 * end)
            self._room[: self._rows] = gathered
        self._room[self._rows : end] = values.to_numpy()
        self._rows = end

    def _without_bad_cells(self, cells: pd.Series) -> pd.Series:
        """Raises ValueError for a number such as `1,234`, whose value depends on the whole column."""
        written = cells.dropna().astype(str).astype(object)
        texts = written.str.translate(SWAP_MARKS) if self._decimal == "," else written
        is_odd = pd.to_numeric(texts, errors="coerce").isna()
        for row, text in written[is_odd].map(tidy).items():
            if is_number(text):
                raise ValueError(text)
            if text not in NO_NUMBER:
                self.bad_cells[self._rows + row] = text
        return texts[~is_odd].astype(float).reindex(cells.index)
