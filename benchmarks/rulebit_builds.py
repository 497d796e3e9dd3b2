"""Train our models on one set, link each for the target, and run it."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from builds import BUDGETS, TARGET, Build, fastest, fastest_model_path, good_enough, size_name
from datasets import Split, sensor_split
from rulebit import RuleClassifier
from rulebit_device.emulation import emulate
from rulebit_trainer.columns import readings_of
from rulebit_trainer.errors import InputError

DEFAULT, FOR_SPEED = "default", "for speed"
SPEED_BUDGETS = (128, 256, 512, 1024, 2048, 4096, 8192, 16384)
SWEEP = (
    f"Ours are the default models, also as `branches`, and `branches` trained with no budget and with "
    f"budgets\nthat double from "
    f"{SPEED_BUDGETS[0]} until one is accurate enough (up to {size_name(SPEED_BUDGETS[-1])}), "
    "then three quarters of that one."
)


class Trained(NamedTuple):
    purpose: str
    budget: int | None
    classifier: RuleClassifier
    accuracy: float


def rulebit_builds(data: Path, goals: Mapping[str, float], folder: Path, name: str) -> list[Build]:
    """`goals` has the readme forest's accuracy. Saves the model that stands for us in the speed table."""
    split = sensor_split(data, name)
    models = [_train(split, DEFAULT, budget) for budget in BUDGETS]
    swept = [*map(_as_branches, models), *_sweep(split, good_enough(goals[name]))]
    floor = min(good_enough(goals[name]), max(each.accuracy for each in swept))
    tightest_last = sorted(swept, key=lambda each: -(each.budget or np.inf))
    # Measure each distinct model once, and only if it can be picked.
    models += {
        each.classifier.model_.rules: each for each in tightest_last if each.accuracy >= floor
    }.values()
    builds = [_measure(name, split, each) for each in models]
    winner = models[fastest(pd.DataFrame(builds), goals[name]).name]
    path = fastest_model_path(folder, name)
    path.parent.mkdir(exist_ok=True)
    winner.classifier.save(path)
    return builds


def _train(split: Split, purpose: str, budget: int | None) -> Trained:
    classifier = RuleClassifier(
        flash=budget, layout="branches" if purpose == FOR_SPEED else None, target=TARGET, n_jobs=1
    ).fit(split.train, split.train_labels)
    return Trained(
        purpose, budget, classifier, 100 * float(np.mean(classifier.predict(split.test) == split.test_labels))
    )


def _as_branches(trained: Trained) -> Trained:
    """The same rules as `compile --layout branches` writes them, which no budget binds."""
    classifier = copy(trained.classifier)
    classifier.model_ = replace(classifier.model_, layout="branches")
    return Trained(FOR_SPEED, None, classifier, trained.accuracy)


def _sweep(split: Split, floor: float) -> list[Trained]:
    swept = [_train(split, FOR_SPEED, None)]
    for budget in SPEED_BUDGETS:
        swept += _train_if_it_fits(split, budget)
        if swept[-1].budget == budget and swept[-1].accuracy >= floor:
            return swept + _train_if_it_fits(split, budget * 3 // 4)
    return swept


def _train_if_it_fits(split: Split, budget: int) -> list[Trained]:
    try:
        return [_train(split, FOR_SPEED, budget)]
    except InputError:
        if budget >= BUDGETS[0]:
            raise
        return []


def _measure(name: str, split: Split, trained: Trained) -> Build:
    classifier, model = trained.classifier, trained.classifier.model_
    run = emulate(model, readings_of(model.inputs, split.test), TARGET, exhaustive=True)
    assert run.flash is not None and run.mean_instructions is not None
    return Build(
        name,
        trained.purpose,
        run.layout,
        run.flash,
        run.mean_instructions,
        accuracy=100 * float(np.mean(classifier.classes_[run.predicted] == split.test_labels)),
        budget=trained.budget,
        rules=len(model.rules),
        held_out=None if model.held_out_accuracy is None else 100 * model.held_out_accuracy,
        disagreements=run.disagreements,
    )
