"""The typed table, and what becomes of bad rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import InputError, listing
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
    frame = table.frame[good].reset_index(drop=True)
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.remove_unused_categories()
    by_row = table.labels, table.groups, table.files
    labels, groups, files = (None if values is None else values[good] for values in by_row)
    return Table(frame, labels, table.label_name, groups, files)


def _report(sheet: Sheet, skip: bool, any_good: bool) -> None:
    lines = sheet.lines() if sheet.bad_rows else ()
    problems = sheet.broken_lines | {lines[row]: problem for row, problem in sheet.bad_rows.items()}
    first, *others = sorted(problems)
    message = f"{sheet.source}, {sheet.unit} {first}: {problems[first]}."
    if not any_good:
        raise InputError(f"{message} No row is usable; correct the file.")
    if others:
        message += f" Also bad: {sheet.unit}{'s' * (len(others) > 1)} {listing(others, 5)}."
    rows = f"{len(problems):,} bad row{'s' * bool(others)}"
    if not skip:
        raise InputError(f"{message} Correct the file, or add --skip-bad-rows to leave out {rows}.")
    notes.warning(f"Left out {rows}. {message}")
