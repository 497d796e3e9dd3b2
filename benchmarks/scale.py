"""Every command and the Python calls, on made-up tables from small to huge.

python benchmarks/scale.py [--shapes tenth million] [--forest]

Each step is a process of its own, timed from its start to its end, with `--flash 2k`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from common import show
from large_tables import SHAPES, Shape

FLASH = "2k"
GROWING = ["train", "train, no budget", "predict", "evaluate"]
TEST_ROWS = 200_000


class Step(NamedTuple):
    seconds: float
    megabytes: float
    output: Path

    def result(self) -> Any:
        return json.loads(self.output.read_text())


def commands(shape: Shape, folder: Path) -> dict[str, list[Any]]:
    data, model = folder / "data.csv", folder / "model.json"
    windows = ["--window", shape.window, "--group", "take"] if shape.window else []
    return {
        "train": ["train", data, "-o", model, "--flash", FLASH, *windows],
        "train, no budget": ["train", data, "-o", folder / "free.json", *windows],
        "predict": ["predict", model, data],
        "evaluate": ["evaluate", model, data],
        "explain": ["explain", model, data, "--row", shape.window or 1],
        "report": ["report", model, data, "-o", folder / "report.html"],
        "compile": ["compile", model, "-o", folder],
        "emulate C": ["emulate", model, data, "--json"],
        "emulate MicroPython": ["emulate", model, data, "--target", "micropython", "--json"],
    }


def run_command(arguments: list[Any], output: Path) -> Step:
    started, command = time.perf_counter(), [sys.executable, "-m", "rulebit", *map(str, arguments)]
    with output.open("wb") as file, subprocess.Popen(command, stdout=file) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"FAILED: {' '.join(command)}")
    return Step(time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def write_table(name: str, rows: int, path: Path) -> None:
    SHAPES[name].make(rows, 0).to_csv(path, index=False)


def time_estimator(name: str, rows: int, is_forest: bool) -> dict[str, float]:
    """Fit and predict on a DataFrame, and the accuracy on new rows."""
    from sklearn.ensemble import RandomForestClassifier

    from rulebit import RuleClassifier

    shape = SHAPES[name]
    table, test = shape.make(rows, 0), shape.make(min(10 * rows, TEST_ROWS), 1)
    labels, truth = table.pop("label"), test.pop("label")
    groups, test_groups = ({"groups": each.pop("take")} if shape.window else {} for each in (table, test))
    ours = RuleClassifier(flash=FLASH, window=shape.window)
    estimator = RandomForestClassifier(n_jobs=2, random_state=0) if is_forest else ours
    started = time.perf_counter()
    estimator.fit(table, labels, **groups)
    fitted = time.perf_counter()
    estimator.predict(table, **groups)
    times = {"fit": fitted - started, "predict": time.perf_counter() - fitted}
    return times | {"accuracy": 100 * estimator.score(test, truth, **test_groups)}


def apart(function: Any, *arguments: Any) -> Any:
    """A child's peak memory starts from its parent's, so this process must hold no table or learner."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(name: str, rows: int, folder: Path) -> dict[tuple[str, str], float]:
    apart(write_table, name, rows, folder / "data.csv")
    steps = {}
    for title, arguments in commands(SHAPES[name], folder).items():
        print(f"{name}: {title}", file=sys.stderr)
        steps[title] = run_command(arguments, folder / f"{title}.txt")
    python = apart(time_estimator, name, rows, False)
    figures = {("seconds", title): step.seconds for title, step in steps.items()}
    figures |= {("seconds", f"Python {call}"): python[call] for call in ("fit", "predict")}
    figures |= {("MB", title): step.megabytes for title, step in steps.items()}
    in_c, in_micropython = steps["emulate C"].result(), steps["emulate MicroPython"].result()
    return figures | {
        ("model", "accuracy on new rows"): python["accuracy"],
        ("model", "flash"): in_c["flash"],
        ("model", "instructions a call"): in_c["mean_instructions"],
        ("model", "MicroPython microseconds"): in_micropython["microseconds"],
    }


def report_growth(table: pd.DataFrame) -> None:
    growth = (table["million"] / table["tenth"]).unstack(0).loc[GROWING, ["seconds", "MB"]]
    show("From 100,000 rows to 1,000,000, each grows by", growth)


def report_forest(rows: int, ours: pd.Series) -> None:
    forest, seconds = apart(time_estimator, "million", rows, True), ours["seconds"]
    print(
        f"RandomForestClassifier(n_jobs=2) fits the million rows in {forest['fit']:.0f} s, predicts them in "
        f"{forest['predict']:.1f} s, and scores {forest['accuracy']:.1f} %.\n"
        f"`train` takes {seconds['train'] / forest['fit']:.3f} of that time, reading the file included; "
        f"`fit` takes {seconds['Python fit'] / forest['fit']:.3f}."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--forest", action="store_true", help="also fit a forest to the million rows: slow")
    parser.add_argument("--rows", type=int, help="for a quick look: so many rows in every table")
    asked = parser.parse_args()
    if asked.forest and "million" not in asked.shapes:
        parser.error("--forest needs the shape million")
    results = {}
    for name in asked.shapes:
        with tempfile.TemporaryDirectory() as folder:
            results[name] = measure(name, asked.rows or SHAPES[name].rows, Path(folder))
    table = pd.DataFrame(results)
    show("Wall time, peak memory and the model", table)
    if {"tenth", "million"} <= set(table):
        report_growth(table)
    if asked.forest:
        report_forest(asked.rows or SHAPES["million"].rows, table["million"])


if __name__ == "__main__":
    main()
