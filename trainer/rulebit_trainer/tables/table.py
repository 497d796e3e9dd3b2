"""The typed table, and what becomes of bad rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, counted, listing
from ..messages import notes
from .sheet import Sheet


@dataclass(frozen=True, eq=False)
class Table:
    frame: pd.DataFrame  # the inputs: numbers with NaN for gaps, or Categoricals of str
    labels: NDArray[Any] | None
    label_name: str | None
    groups: NDArray[Any] | None = None
    files: NDArray[np.intp] | None = None  # which file each row came from, if there are several


def without_bad_rows(table: Table, sheets: Sequence[Sheet], skip: bool) -> Table:
    """Refuse the rows that were rejected in `sheets`, or drop them if `skip`."""
    if len(sheets) > 1:
        table = replace(table, files=np.repeat(np.arange(len(sheets)), [len(sheet) for sheet in sheets]))
    if not any(sheet.bad_rows or sheet.broken_lines for sheet in sheets):
        return table
    good = np.concatenate([~np.isin(np.arange(len(sheet)), list(sheet.bad_rows)) for sheet in sheets])
    for sheet in sheets:
        if sheet.bad_rows or sheet.broken_lines:
            _report(sheet, skip, any_good=bool(good.any()))
    frame = pd.DataFrame(
        {name: _good_cells(column, good) for name, column in table.frame.items()}, copy=False
    )
    by_row = table.labels, table.groups, table.files
    labels, groups, files = (None if values is None else values[good] for values in by_row)
    return Table(frame, labels, table.label_name, groups, files)


def _good_cells(column: pd.Series, good: NDArray[np.bool_]) -> Any:
    if column.dtype == "category":
        return column.array[good].remove_unused_categories()
    return column.to_numpy()[good]


def _report(sheet: Sheet, skip: bool, any_good: bool) -> None:
    problems = sheet.broken_lines | {sheet.lines[row]: problem for row, problem in sheet.bad_rows.items()}
    first, *others = sorted(problems)
    message = f"{sheet.source}, {sheet.unit} {first}: {problems[first]}."
    if not any_good:
        raise InputError(f"{message} No row is usable; correct the file.")
    if others:
        message += f" Also bad: {sheet.unit}{'s' * (len(others) > 1)} {listing(others, 5)}."
    rows = counted(len(problems), "bad row")
    if not skip:
        raise InputError(f"{message} Correct the file, or add --skip-bad-rows to leave out {rows}.")
    notes.warning(f"Left out {rows}. {message}")
