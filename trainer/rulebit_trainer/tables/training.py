"""Reading a table to learn from: the data decides each column's type."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..errors import InputError, listing
from ..messages import notes
from .bookkeeping import bookkeeping_kind
from .cells import Column
from .files import read_sheets
from .labels import group_ids, training_labels
from .leaks import warn_of_leaks
from .sheet import Request, Sheet, lookup, repeated, without_padding
from .table import Table, without_bad_rows


def read_training(
    paths: Sequence[Path],
    *,
    label: str | None = None,
    drop: Sequence[str] = (),
    categorical: Sequence[str] = (),
    keep: Sequence[str] = (),
    group: str | None = None,
    skip_bad_rows: bool = False,
) -> Table:
    """Read the files as one table. `-` is standard input, and `label` defaults to the last column.

    Row numbers, ids and timestamps are left out with a note, unless `keep` or `categorical` names them.
    """
    written = [name for name in (label, group, *categorical) if name is not None]
    aside = [*drop] if group is None else [*drop, group]
    named = [*written, *drop, *keep]
    sheets = read_sheets(
        paths, Request(named, _TextColumns(named, written, aside if label is None else None))
    )
    first = sheets[0]

    def resolve(names: Sequence[str]) -> list[str]:
        return [first.names[first.find(name)] for name in names]

    dropped, categorical = resolve(drop), resolve(categorical)
    group = None if group is None else resolve([group])[0]
    names = _shared_names(sheets, dropped)
    label = _default_label(first, names, group) if label is None else resolve([label])[0]
    if label in (*dropped, group):
        raise InputError(f"{label!r} is the label, so it cannot be dropped or be the group. See --label.")
    labels = training_labels(Column.named(label, sheets))
    columns = [Column.named(name, sheets) for name in names if name not in (label, group)]
    frame = _inputs(columns, {*categorical, *first.declared_categories}, {*resolve(keep), *categorical})
    groups = None if group is None else group_ids(Column.named(group, sheets))
    table = without_bad_rows(Table(frame, labels, label, groups), sheets, skip_bad_rows)
    assert table.labels is not None
    warn_of_leaks(table.frame, table.labels, first.names[first.find(label) + 1 :])
    return table


@dataclass
class _TextColumns:
    """Picks, file by file, the columns in which `01` must not become 1."""

    named: Sequence[str]  # by the user, so a slip is reported before the file is read
    written: list[str]
    no_label: Sequence[str] | None  # if the label is to be the last column: those that cannot be it
    first_names: list[str] | None = None

    def __call__(self, head: Sheet) -> list[int]:
        if self.first_names is None:
            self.first_names = head.names
            for name in self.named:
                head.find(name)
            if self.no_label is not None:
                aside = {head.names[head.find(name)] for name in self.no_label}
                self.written = (
                    self.written + [name for name in without_padding(head) if name not in aside][-1:]
                )
        names = head.names if head.has_header else self.first_names
        return [index for name in self.written if (index := lookup(names, name)) is not None]


def _shared_names(sheets: Sequence[Sheet], dropped: Sequence[str]) -> list[str]:
    """The columns that every file must have, in the first file's order."""
    first, *others = sheets
    if twice := repeated(first.names):
        raise InputError(
            f"{first.source} has several columns named {listing(twice)}. Give each its own name."
        )
    names = [name for name in without_padding(first) if name not in dropped]
    for sheet in others:
        if not sheet.has_header and len(sheet.names) == len(first.names):
            sheet.names = first.names
        if absent := [name for name in names if lookup(sheet.names, name) is None]:
            raise InputError(f"{sheet.lacks(absent)} Every file needs the columns of {first.source}.")
        extra = [name for name in without_padding(sheet) if lookup(first.names, name) is None]
        if extra and not sheet.has_header:
            raise InputError(f"{sheet.source} has more columns than {first.source}. Give both a header.")
        if extra:
            notes.warning(f"Left out {listing(extra)} of {sheet.source}, which {first.source} does not have.")
    if not first.has_header:
        notes.info(f"{first.source} has no header, so its columns are column1 to column{len(first.names)}.")
    return names


def _default_label(sheet: Sheet, names: Sequence[str], group: str | None) -> str:
    candidates = [name for name in names if name != group]
    if len(candidates) < 2:
        raise InputError(
            f"{sheet.source} needs a label and at least one input, but offers only [{listing(candidates)}]. "
            "Separate columns with commas, semicolons, tabs, bars or spaces."
        )
    return candidates[-1]


def _inputs(columns: Sequence[Column], categorical: set[str], kept: set[str]) -> pd.DataFrame:
    typed, left_out = {}, {}
    for column in columns:
        name = column.name
        if name not in kept and (kind := bookkeeping_kind(column)):
            left_out[name] = kind
        elif name in categorical or not column.is_numeric:
            typed[name] = column.new_categories()
        else:
            typed[name] = column.numbers(f" (if it is a category, add --categorical {shlex.quote(name)})")
    named = ", ".join(f"{name!r} ({kind})" for name, kind in left_out.items())
    if not typed:
        advice = f"Left out {named}; --keep COLUMN uses one." if left_out else "Give at least one."
        raise InputError(f"The table has no input column beside its label. {advice}")
    if left_out:
        notes.info(f"Left out {named}. To use such a column, add --keep {shlex.quote(next(iter(left_out)))}")
    return pd.DataFrame(typed, copy=False)
