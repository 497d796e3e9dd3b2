"""What each command does, from files to a result of plain values."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rulebit_codegen import generate
from rulebit_codegen.formats import check_is_ours
from rulebit_codegen.names import check_name
from rulebit_trainer import evaluation, training
from rulebit_trainer.calibration import probabilities
from rulebit_trainer.errors import InputError
from rulebit_trainer.examples import Examples
from rulebit_trainer.files import write_files
from rulebit_trainer.labels import index_among
from rulebit_trainer.messages import silenced
from rulebit_trainer.model import Layout, Model, Target
from rulebit_trainer.model_file import load_model, save_model, to_json
from rulebit_trainer.options import Options
from rulebit_trainer.preparing import examples_like
from rulebit_trainer.rows import Data, Rows, code_rows
from rulebit_trainer.scoring import Scorer, margins

from .arguments import DataForModel, TrainingData
from .costs import COSTS
from .overwriting import is_among
from .sources import Source, for_model, for_training, rows_for

Result = dict[str, Any]


def train(given: TrainingData, options: Options, validation: Path | None, output: Path) -> Result:
    if output.is_dir():
        raise InputError(f"{output} is a folder. Give a file's name, such as {output / 'model.json'}.")
    if is_among(output, given.data):
        raise InputError(f"{output} is the training data. Give another name for the model.")
    model = _learn(given, *for_training(given), options, validation)
    save_model(model, output)
    return _summary(model) | {"files": [str(output)]}


def build(given: TrainingData, options: Options, validation: Path | None, folder: Path, name: str) -> Result:
    from .report import render

    check_name(name)
    if folder.is_file():
        raise InputError(f"{folder} is a file. Give a folder for the model and its code.")
    for suffix in (".py", "_viper.py", "_fired.py") if options.target == "micropython" else (".h", ".c"):
        check_is_ours(folder / f"{name}{suffix}")  # now, so that no training is wasted
    source, examples = for_training(given)
    model = _learn(given, source, examples, options, validation)
    rows = code_rows(model, source.data)
    assert rows.labels is not None
    emulated = emulate_rows(model, source.data, rows, model.target, model.layout)
    with silenced():  # training has said it all
        page = render(model, rows.codes, rows.labels, emulated, on_training_rows=True)
    failures = emulated.pop("failures")
    code = generate(model, "micropython" if model.target == "micropython" else "c", name)
    files = {
        folder / file: text
        for file, text in {"model.json": to_json(model), **code, "report.html": page}.items()
    }
    write_files(files)
    return _summary(model) | {"emulation": emulated, "files": list(map(str, files)), "failures": failures}


def compare(given: TrainingData, options: Options, budgets: list[int | None]) -> Result:
    from rulebit_trainer import comparison  # loads scikit-learn

    source, examples = for_training(given)
    options = replace(options, layout=options.layout or "lists")
    standings, folds = comparison.compare(examples, options, budgets, COSTS)
    return {
        "label": source.label_name,
        "folds": folds,
        "layout": options.layout,
        "target": options.target,
        "learners": [asdict(each) for each in standings],
    }


def predict(model_path: Path, given: DataForModel) -> dict[str, NDArray[Any]]:
    model = load_model(model_path)
    scorer, rows = Scorer(model), rows_for(given, model, need_labels=False)

    def answer(scores: NDArray[np.int32]) -> tuple[NDArray[Any], ...]:
        best = scorer.best(scores)
        return best, probabilities(model, scores, best).max(axis=1), margins(scores)

    # In parts, since every row's probability of every class may not fit in memory.
    parts = map(answer, scorer.batches(rows.codes))
    best, probability, margin = map(np.concatenate, zip(*parts, strict=True))
    return {
        "prediction": np.array(model.classes, object)[best],
        "probability": probability.round(4),
        "margin": margin,
        **({"last_row": rows.numbers} if model.window else {}),
    }


def evaluate(model_path: Path, given: DataForModel) -> Result:
    model = load_model(model_path)
    rows = rows_for(given, model, need_labels=True)
    assert rows.labels is not None
    figures = asdict(evaluation.evaluate(model, rows.codes, rows.labels))
    return {"label": given.label or model.label_name, "unit": _unit(model)} | figures


def emulate(
    model_path: Path,
    given: DataForModel,
    target: Target | None,
    layout: Layout | None,
    exhaustive: bool = False,
) -> Result:
    model = load_model(model_path)
    data = for_model(given, model, need_labels=False, want_labels=True).data
    return emulate_rows(
        model, data, code_rows(model, data), target or model.target, layout or model.layout, exhaustive
    )


def _unit(model: Model) -> str:
    return "windows" if model.window else "rows"


def _learn(
    given: TrainingData, source: Source, examples: Examples, options: Options, validation: Path | None
) -> Model:
    assert source.label_name is not None
    known, held = examples.model((), label_name=source.label_name, group_name=source.group_name), None
    if validation is not None:
        if is_among(validation, given.data):
            raise InputError(f"{validation} is training data, so it cannot judge the model. Give other rows.")
        rows = for_model(
            DataForModel([validation], skip_bad_rows=given.skip_bad_rows), known, need_labels=True
        )
        held = examples_like(known, rows.data)
    return training.train(
        examples, options, COSTS, held, label_name=known.label_name, group_name=known.group_name
    )


def _summary(model: Model) -> Result:
    return {
        "label": model.label_name,
        "rows": sum(model.class_counts),
        "unit": _unit(model),
        "inputs": [each.name for each in model.inputs],
        "class_counts": dict(zip(map(str, model.classes), model.class_counts, strict=True)),
        "learner": model.learner,
        "rules": len(model.rules),
        "search_complete": model.search_complete,
        "accuracy": model.held_out_accuracy,
        "classes": [asdict(each) for each in evaluation.class_results(model.classes, model.held_out_counts)],
        "weighted": model.class_weights is not None,
        "flash": COSTS.flash_bytes(model),
        "fingerprint": f"0x{model.fingerprint:08x}",
        "target": model.target,
        "layout": model.layout,
        "compared": [asdict(trial) for trial in model.trials if trial.chosen],
    }


def emulate_rows(
    model: Model, data: Data, rows: Rows, target: Target, layout: Layout, exhaustive: bool = False
) -> Result:
    from rulebit_device import emulation

    recordings = data.recordings if model.window else None
    run = emulation.emulate(model, rows.readings, target, layout, recordings, exhaustive)
    result = {key: value for key, value in asdict(run).items() if key not in ("chosen", "predicted")}
    result |= {"accuracy": None, "classes": [], "failures": []}
    if rows.labels is not None:
        truth = index_among(model.classes, rows.labels)[run.chosen]
        counts = evaluation.class_counts(len(model.classes), truth, run.predicted)
        result["accuracy"] = float((truth == run.predicted).mean())
        result["classes"] = [asdict(each) for each in evaluation.class_results(model.classes, counts)]
    if run.disagreements:
        problem = f"The device and the desktop disagree {run.disagreements:,} times: {run.first_disagreement}"
        result["failures"].append(problem)
    is_as_trained = (target, layout) == (model.target, model.layout)
    if model.flash is not None and is_as_trained and (run.flash or 0) > model.flash:
        problem = f"With {run.compiler}, it takes {run.flash:,} bytes: over the budget of {model.flash:,}."
        result["failures"].append(problem)
    return result
