"""What each command does, from files to a result of plain values."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebit_codegen import generate
from rulebit_codegen.names import check_name
from rulebit_trainer import evaluation, preparing, training
from rulebit_trainer.calibration import probabilities
from rulebit_trainer.columns import readings_of
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError
from rulebit_trainer.examples import Examples
from rulebit_trainer.files import write_files
from rulebit_trainer.folds import PARTS
from rulebit_trainer.labels import index_among
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Layout, Model, Target
from rulebit_trainer.model_file import load_model, save_model, to_json
from rulebit_trainer.options import Options
from rulebit_trainer.scoring import Scorer, margins
from rulebit_trainer.tables import Table

from .arguments import DataForModel, TrainingData
from .costs import COSTS
from .sources import for_model, for_training

Result = dict[str, Any]


def train(source: TrainingData, options: Options, validation: Path | None, output: Path) -> Result:
    if output.is_dir():
        raise InputError(
            f"{output} is a folder. Give the model's file name, such as {output / 'model.json'}."
        )
    if output.exists() and any(path.exists() and output.samefile(path) for path in source.data):
        raise InputError(f"{output} is the training data. Give another name for the model.")
    model, result = _learn(source, *for_training(source), options, validation)
    save_model(model, output)
    return result | {"files": [str(output)]}


def build(source: TrainingData, options: Options, validation: Path | None, folder: Path, name: str) -> Result:
    check_name(name)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the model and its code.")
    table, examples = for_training(source)
    model, result = _learn(source, table, examples, options, validation)
    emulated = _emulate(model, table, model.target, model.layout)
    failures = emulated.pop("failures")
    code = generate(model, "micropython" if model.target == "micropython" else "c", name)
    files = {folder / file: text for file, text in ({"model.json": to_json(model)} | code).items()}
    write_files(files)
    return result | {"emulation": emulated, "files": list(map(str, files)), "failures": failures}


def compare(source: TrainingData, options: Options) -> Result:
    from rulebit_trainer import comparison  # loads scikit-learn

    table, examples = for_training(source)
    options = replace(options, layout=options.layout or "lists")
    standings = comparison.compare(examples, options, COSTS)
    return {
        "label": table.label_name,
        "folds": PARTS,
        "layout": options.layout,
        "target": options.target,
        "learners": [asdict(each) for each in standings],
    }


def predict(model_path: Path, source: DataForModel) -> dict[str, NDArray[Any]]:
    model = load_model(model_path)
    scorer = Scorer(model)
    scores = scorer.scores(_codes(model, for_model(source, model, need_labels=False)))
    best = scorer.best(scores)
    return {
        "prediction": np.array(model.classes, object)[best],
        "probability": probabilities(model, scores, best).max(axis=1).round(4),
        "margin": margins(scores),
    }


def evaluate(model_path: Path, source: DataForModel) -> Result:
    model = load_model(model_path)
    table = for_model(source, model, need_labels=True)
    assert table.labels is not None
    return {"label": table.label_name} | asdict(
        evaluation.evaluate(model, _codes(model, table), table.labels)
    )


def emulate(model_path: Path, source: DataForModel, target: Target | None, layout: Layout | None) -> Result:
    model = load_model(model_path)
    return _emulate(
        model, for_model(source, model, need_labels=False), target or model.target, layout or model.layout
    )


def _codes(model: Model, table: Table) -> NDArray[np.int16]:
    codes, missed = encode_readings(model.inputs, readings_of(model.inputs, table.frame))
    if missed.any():
        notes.info(
            f"{np.count_nonzero(missed):,} of {len(codes):,} rows have a missing reading or a new category."
        )
    return codes


def _learn(
    source: TrainingData, table: Table, examples: Examples, options: Options, validation: Path | None
) -> tuple[Model, Result]:
    assert table.label_name is not None
    held = None
    if validation is not None:
        known = examples.model((), label_name=table.label_name)
        rows = for_model(
            DataForModel([validation], skip_bad_rows=source.skip_bad_rows), known, need_labels=True
        )
        assert rows.labels is not None
        held = preparing.examples_like(known, rows.frame, rows.labels)
    model = training.train(examples, options, COSTS, table.label_name, held)
    return model, {
        "label": model.label_name,
        "rows": len(examples),
        "inputs": [each.name for each in model.inputs],
        "class_counts": dict(zip(map(str, model.classes), model.class_counts, strict=True)),
        "learner": model.learner,
        "rules": len(model.rules),
        "search_complete": model.search_complete,
        "accuracy": model.held_out_accuracy,
        "flash": COSTS.flash_bytes(model),
        "fingerprint": f"0x{model.fingerprint:08x}",
        "target": model.target,
        "layout": model.layout,
        "compared": [asdict(trial) for trial in model.trials if trial.chosen],
    }


def _emulate(model: Model, table: Table, target: Target, layout: Layout) -> Result:
    from rulebit_device import emulation

    run = emulation.emulate(model, readings_of(model.inputs, table.frame), target, layout)
    result = {key: value for key, value in asdict(run).items() if key != "predicted"}
    truth = None if table.labels is None else index_among(model.classes, table.labels)
    failures = []
    if run.disagreements:
        failures.append(
            f"The device and the desktop disagree {run.disagreements:,} times: {run.first_disagreement}"
        )
    if (
        model.flash is not None
        and (target, layout) == (model.target, model.layout)
        and (run.flash or 0) > model.flash
    ):
        failures.append(
            f"With {run.compiler}, predict takes {run.flash:,} bytes: over the budget of {model.flash:,}."
        )
    return result | {
        "accuracy": None if truth is None else float((truth == run.predicted).mean()),
        "failures": failures,
    }
