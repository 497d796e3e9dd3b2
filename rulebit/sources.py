"""From the files that a command names to examples and rows."""

from typing import NamedTuple

import numpy as np

from rulebit_trainer.errors import InputError
from rulebit_trainer.examples import Examples
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Model
from rulebit_trainer.model_file import load_model
from rulebit_trainer.preparing import prepare
from rulebit_trainer.rows import Data, Rows, code_rows
from rulebit_trainer.tables import Table, read_for, read_training

from .arguments import DataForModel, TrainingData


class Source(NamedTuple):
    data: Data
    label_name: str | None
    group_name: str | None


def for_training(given: TrainingData) -> tuple[Source, Examples]:
    old = None if given.like is None else load_model(given.like)
    if old is None:
        table = read_training(
            given.data,
            label=given.label,
            drop=given.drop or (),
            keep=given.keep or (),
            categorical=given.categorical or (),
            group=given.group,
            skip_bad_rows=given.skip_bad_rows,
        )
        source = _source(table, given.group)
    elif given.drop or given.keep or given.categorical:
        raise InputError("--like fixes the columns. Leave out --drop, --keep and --categorical.")
    else:
        for_old = DataForModel(given.data, given.label, given.group, given.skip_bad_rows)
        source = for_model(for_old, old, need_labels=True)
    return source, prepare(source.data, window=given.window, step=given.step, like=old)


def for_model(given: DataForModel, model: Model, need_labels: bool, want_labels: bool = False) -> Source:
    group = given.group or model.group_name
    table = read_for(
        model.columns,
        given.data,
        label=given.label or model.label_name,
        need_labels=need_labels or given.label is not None,
        want_labels=want_labels,
        classes=model.classes,
        group=group,
        need_group=given.group is not None,
        skip_bad_rows=given.skip_bad_rows,
    )
    if model.window and group and table.groups is None:
        notes.info(f"There is no column {group!r}, so each file is one recording.")
    return _source(table, None if table.groups is None else group)


def rows_for(given: DataForModel, model: Model, need_labels: bool) -> Rows:
    rows = code_rows(model, for_model(given, model, need_labels).data)
    if gaps := np.count_nonzero(rows.missed):
        notes.info(f"{gaps:,} of {len(rows.missed):,} rows have a missing reading or a new category.")
    return rows


def _source(table: Table, group_name: str | None) -> Source:
    return Source(Data(table.frame, table.labels, table.groups, table.files), table.label_name, group_name)
