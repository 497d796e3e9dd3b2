"""From the files that a command names to tables and examples."""

from rulebit_trainer import preparing
from rulebit_trainer.errors import InputError
from rulebit_trainer.examples import Examples
from rulebit_trainer.messages import progress
from rulebit_trainer.model import Model
from rulebit_trainer.model_file import load_model
from rulebit_trainer.tables import Table, read_for, read_training

from .arguments import DataForModel, TrainingData


def for_training(source: TrainingData) -> tuple[Table, Examples]:
    if source.like is not None:
        if source.drop or source.keep or source.categorical:
            raise InputError("--like fixes the columns. Leave out --drop, --keep and --categorical.")
        old = load_model(source.like)
        table = for_model(
            DataForModel(source.data, source.label, source.skip_bad_rows), old, need_labels=True
        )
        assert table.labels is not None
        return table, preparing.examples_for_retraining(old, table.frame, table.labels)
    progress.info("Reading the data")
    table = read_training(
        source.data,
        label=source.label,
        drop=source.drop or (),
        keep=source.keep or (),
        categorical=source.categorical or (),
        skip_bad_rows=source.skip_bad_rows,
    )
    assert table.labels is not None
    return table, preparing.make_examples(table.frame, table.labels)


def for_model(source: DataForModel, model: Model, need_labels: bool) -> Table:
    progress.info("Reading the data")
    return read_for(
        model.inputs,
        source.data,
        label=source.label or model.label_name,
        need_labels=need_labels or source.label is not None,
        classes=model.classes,
        skip_bad_rows=source.skip_bad_rows,
    )
