"""Training and desktop prediction beside RandomForestClassifier(), and the same answers on every target.

python benchmarks/speed.py DATA [--sets letter shuttle] [--learner L] [--targets rv32imc]

Each side runs with its defaults, ours with flash=2048. Exits 1 if a target disagrees with the desktop.
"""

import sys
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from scipy.stats import gmean
from sklearn.ensemble import RandomForestClassifier

from common import parse, sensor_parser, show
from datasets import Split, one_hot, sensor_split
from paper import accuracy, peak_megabytes, timed_fit
from rulebit import RuleClassifier
from rulebit_device import emulation
from rulebit_trainer.columns import readings_of
from rulebit_trainer.model import Learner

FLASH = 2048
TARGETS = ("cortex-m0plus", "cortex-m4", "rv32imc", "micropython")
WARM_UP_ROWS = 500
EXACT_FIT = Path("as_found/wall_robot_4.csv")  # three cuts give every label


def time_estimator(estimator: Any, split: Split) -> dict[str, float]:
    started = time.process_time()
    seconds = timed_fit(estimator, split)
    return {
        "fit s": seconds,
        "CPU s": time.process_time() - started,
        "predict ms": 1000 * min(timeit.repeat(lambda: estimator.predict(split.test), number=1, repeat=3)),
        "accuracy": accuracy(estimator, split),
    }


def measure(data: Path, name: str, learner: Learner, targets: list[str]) -> dict[tuple[str, str], Any]:
    split = sensor_split(data, name)
    ours = RuleClassifier(learner=learner, flash=FLASH)
    step = 1 + len(split.train) // WARM_UP_ROWS
    ours.fit(split.train[::step], split.train_labels[::step])  # loads numba's cache
    figures = {"rulebit": time_estimator(ours, split)}
    model = ours.model_
    figures["rulebit"] |= {"rules": len(model.rules), "peak MB": round(peak_megabytes())}
    figures["forest"] = time_estimator(RandomForestClassifier(random_state=0), one_hot(split))
    runs = [emulation.emulate(model, readings_of(model.inputs, split.test), target) for target in targets]
    figures["targets"] = {
        "checked": sum(run.rows + run.probes for run in runs),
        "differ": sum(run.disagreements for run in runs),
    }
    return {(side, figure): value for side, each in figures.items() for figure, value in each.items()}


def report(table: pd.DataFrame) -> None:
    ours, forest, targets = table["rulebit"], table["forest"], table["targets"]
    fit, cpu, predict = (ours[figure] / forest[figure] for figure in ("fit s", "CPU s", "predict ms"))
    show(
        f"flash={FLASH} beside RandomForestClassifier(); ratios are geometric means",
        table,
        f"Training takes {gmean(fit):.2f}x the forest's time ({gmean(cpu):.2f}x its CPU time); "
        f"at worst {fit.max():.2f}x, on {fit.idxmax()}.",
        f"Peak memory of a process that reads and trains: "
        f"{ours['peak MB'].max()} MB, on {ours['peak MB'].idxmax()}.",
        f"predict is {1 / gmean(predict):.1f}x as fast; "
        f"at worst {1 / predict.max():.1f}x, on {predict.idxmax()}.",
        f"Mean accuracy: {ours.accuracy.mean():.1f} %, the forest {forest.accuracy.mean():.1f} %.",
        f"{targets.differ.sum()} of {targets.checked.sum()} rows and probes differ on a target.",
        decimals=2,
    )


def report_exact_fit(path: Path, learner: Learner) -> None:
    table = pd.read_csv(path)
    labels = table.pop("label")
    classifier = RuleClassifier(learner=learner).fit(table, labels)
    errors = (classifier.predict(table) != labels).sum()
    print(f"{path.name}, no budget: {errors} errors on its {len(table)} rows, {len(classifier.rules_)} rules")


def main() -> None:
    parser = sensor_parser(__doc__)
    parser.add_argument("--learner", default="auto", choices=get_args(Learner))
    parser.add_argument(
        "--targets",
        nargs="*",
        default=list(TARGETS),
        choices=emulation.TARGETS,
        help="give none to skip the check",
    )
    asked = parse(parser)
    # One set at a time, for fair times, and a process for each, so that each has its own peak memory.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        results = {}
        for name in asked.sets:
            print(f"Measuring {name}", file=sys.stderr)
            results[name] = pool.submit(measure, asked.data, name, asked.learner, asked.targets).result()
    table = pd.DataFrame.from_dict(results, orient="index")
    report(table)
    if (asked.data / EXACT_FIT).exists():
        report_exact_fit(asked.data / EXACT_FIT, asked.learner)
    if table["targets"].differ.any():
        sys.exit("FAILED: a target disagrees with the desktop.")


if __name__ == "__main__":
    main()
