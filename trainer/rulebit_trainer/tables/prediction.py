"""Reading a table for a trained model: the model decides each column's type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from ..errors import InputError, listing
from ..messages import notes
from ..model import Input, Label
from ..spelling import place_of
from .cells import Column
from .files import read_sheets
from .labels import group_ids, model_labels
from .sheet import Request, Sheet, is_blank, lookup, without_padding
from .table import Table, without_bad_rows


def read_for(
    inputs: Sequence[Input],
    paths: Sequence[Path],
    *,
    label: str | None,
    need_labels: bool,
    want_labels: bool = False,
    classes: Sequence[Label] = (),
    group: str | None = None,
    need_group: bool = True,
    skip_bad_rows: bool = False,
) -> Table:
    """Read the columns that `inputs` name, in that order, with one row for each row of data.

    Labels are read if `need_labels`, or if `want_labels` and every file has them. Without `label` they
    are the last column that is no input. So too the group, unless `need_group`, may be absent.
    """
    wanted = _Wanted(inputs, label, need_labels, group, need_group)
    names = [name for name in (*wanted.names, label, group) if name is not None]
    sheets = read_sheets(paths, Request(names, wanted.as_text))

    def all_have(name: str | None) -> bool:
        return name is not None and all(lookup(sheet.names, name) is not None for sheet in sheets)

    need_labels |= want_labels and all_have(label)
    group = group if need_group or all_have(group) else None
    wanted = replace(wanted, need_labels=need_labels, group=group)
    places = [wanted.places(sheet) for sheet in sheets]
    for sheet in filter(wanted.takes_in_order, sheets):
        notes.info(f"{sheet.source} does not name the model's inputs, so its columns are taken in order.")

    def column(name: str, slot: int) -> Column:
        return Column(name, sheets, [at[slot] for at in places])

    typed = {}
    for slot, each in enumerate(inputs):
        cells = column(each.name, slot)
        typed[each.name] = cells.categories(each.categories) if each.kind == "category" else cells.numbers()
    labels = groups = None
    if need_labels:
        label = sheets[0].names[places[0][len(inputs)]]
        labels = model_labels(column(label, len(inputs)), classes)
    if group is not None:
        groups = group_ids(Column.named(group, sheets))
    return without_bad_rows(
        Table(pd.DataFrame(typed, copy=False), labels, label, groups), sheets, skip_bad_rows
    )


@dataclass(frozen=True)
class _Wanted:
    inputs: Sequence[Input]
    label: str | None
    need_labels: bool
    group: str | None
    need_group: bool

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.inputs]

    def as_text(self, head: Sheet) -> set[int]:
        """The categories, the label and the group."""
        label, group = (lookup(head.names, name or "") for name in (self.label, self.group))
        places = replace(self, group=self.group if self.need_group or group is not None else None).places(
            head
        )
        numeric = {place for place, each in zip(places, self.inputs, strict=False) if each.kind != "category"}
        return {place for place in (*places, label, group) if place is not None} - numeric

    def places(self, sheet: Sheet) -> list[int]:
        """Where each input is, and then the label if it is needed."""
        if not self._by_name(sheet):
            return self._by_position(sheet)
        if absent := [name for name in self.names if lookup(sheet.names, name) is None]:
            raise InputError(f"{sheet.lacks(absent)} The model needs every column that it was trained on.")
        places = [sheet.find(name) for name in self.names]
        if len(set(places)) < len(places):
            raise sheet.lacks([name for name in self.names if name not in sheet.names])
        return [*places, self._label_place(sheet, places)] if self.need_labels else places

    def takes_in_order(self, sheet: Sheet) -> bool:
        return not self._by_name(sheet) and self._as_in_training(sheet) is None

    def _by_name(self, sheet: Sheet) -> bool:
        """A model whose inputs never had names takes any file by position."""
        nameless = all(re.fullmatch(r"(column|x)\d+", name) for name in self.names)
        return sheet.has_header and (not nameless or any(name in sheet.names for name in self.names))

    def _label_place(self, sheet: Sheet, taken: list[int]) -> int:
        if self.label is not None:
            if lookup(sheet.names, self.label) is None:
                raise InputError(f"{sheet.lacks([self.label])} Name the column of labels with --label.")
            return sheet.find(self.label)
        spare = [
            name for name in without_padding(sheet) if name != self.group and sheet.find(name) not in taken
        ]
        if not spare:
            raise InputError(f"{sheet.source} has no column of labels. Add one.")
        return sheet.find(spare[-1])

    def _by_position(self, sheet: Sheet) -> list[int]:
        count = len(self.inputs)
        group = None if self.group is None else sheet.find(self.group)
        if (places := self._as_in_training(sheet)) is not None:
            return places
        places = [place for place in range(self._width(sheet)) if place != group]
        if len(places) != count + 1 and (self.need_labels or len(places) != count):
            label = "and the label" if self.need_labels else "with or without the label"
            raise InputError(
                f"{sheet.source} has {len(places)} columns and does not name the model's {count} inputs. "
                f"Add a header, or give just {listing(self.names)}, in this order, {label} after them."
            )
        named = lookup(sheet.names, self.label or "") if sheet.has_header else None
        if named in places and len(places) > count:
            places.append(places.pop(places.index(named)))
        return places[: count + self.need_labels]

    def _width(self, sheet: Sheet) -> int:
        """Without the empty columns that spare separators leave at the end."""
        width = len(sheet.names)
        while (
            width > len(self.inputs)
            and place_of(sheet.names[width - 1])
            and is_blank(sheet.columns[width - 1])
        ):
            width -= 1
        return width

    def _as_in_training(self, sheet: Sheet) -> list[int] | None:
        """The places that the names `column3` and so on stand for, if the file has that layout."""
        places = [place for name in self.names if (place := place_of(name)) is not None]
        label = place_of(self.label or "")
        if len(places) < len(self.inputs) or label is None:
            return None
        width, full = self._width(sheet), max(*places, label) + 1
        if width >= full:
            return [*places, label] if self.need_labels else places
        if width == full - 1 and not self.need_labels:
            return [place - (place > label) for place in places]
        return None
