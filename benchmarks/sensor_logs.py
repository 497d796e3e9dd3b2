"""Windows of raw samples, and rare faults, beside random forests.

python benchmarks/sensor_logs.py DATA
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from datasets import one_hot, sensor_split
from rulebit import RuleClassifier
from rulebit_device.emulation import emulate
from rulebit_trainer.rows import Data, code_rows

FOLDS, SEEDS = 4, 10


def exercise_fold(log: pd.DataFrame, fold: int) -> dict[str, float]:
    train, test = log[log.recording % FOLDS != fold], log[log.recording % FOLDS == fold]
    channels = log.columns.drop(["recording", "label"])
    classifier = RuleClassifier(window=200, step=100, flash="2k")
    model = classifier.fit(train[channels], train.label, groups=train.recording).model_
    data = Data(test[channels], groups=test.recording.to_numpy())
    rows = code_rows(model, data)
    chip, board = (
        emulate(model, rows.readings, each, None, data.recordings) for each in (model.target, "micropython")
    )
    return {
        "windows": len(rows.codes),
        "accuracy": 100 * classifier.score(test, test.label, groups=test.recording),
        "held out": 100 * (model.held_out_accuracy or 0),
        "rules": len(model.rules),
        "flash": chip.flash or 0,
        "disagreements": chip.disagreements + board.disagreements,
    }


def rare_faults(data: Path) -> str:
    split = sensor_split(data, "ai4i2020")
    ours = RuleClassifier(flash="1k", class_weight="balanced").fit(split.train, split.train_labels)
    numeric, forests = one_hot(split), []
    for seed in range(SEEDS):
        forest = RandomForestClassifier(class_weight="balanced", max_depth=8, random_state=seed)
        answers = forest.fit(numeric.train, numeric.train_labels).predict(numeric.test)
        forests.append(balanced_accuracy_score(split.test_labels, answers))
    accuracy = balanced_accuracy_score(split.test_labels, ours.predict(split.test))
    return f"ai4i2020, balanced accuracy: {accuracy:.1%} at 1k; {SEEDS} forests, {np.mean(forests):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds streams/ and sensors/")
    data = parser.parse_args().data
    print(rare_faults(data))
    log = pd.read_csv(data / "streams" / "accel_exercise.csv")
    folds = pd.DataFrame([exercise_fold(log, fold) for fold in range(FOLDS)])
    print(folds.round(1).to_string())
    print(f"accel_exercise: {np.average(folds.accuracy, weights=folds.windows):.1f} % of all windows")


if __name__ == "__main__":
    main()
