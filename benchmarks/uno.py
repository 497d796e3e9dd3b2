"""Flash, RAM and exact cycles on an Uno's ATmega328P, beside the forest of emlearn's README.

python benchmarks/uno.py DATA --sets pendigits
"""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
import pandas as pd

from builds import README_FOREST
from common import for_each_set, parse, sensor_parser, show
from datasets import Split, sensor_split
from emlearn_builds import emlearn, trees_in_c
from forests import as_floats, as_int16, readme_forest
from rulebit import RuleClassifier
from rulebit_device.avr import ATMEGA328P, AvrFunction, Chip, compile_source, link
from rulebit_device.emulation import emulate
from rulebit_trainer.columns import readings_of
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import Layout

TARGET: Final = "atmega328p"
BUDGET = 2048
WRAPPER, PREDICT = Path(__file__).parent / "harness" / "emlearn_on_avr.c", "forest_predict"
LARGER_CHIP = Chip("ATmega1284P", 131072, 16384)  # runs the same code in the same cycles
CYCLES_A_MILLISECOND = 16_000
LAYOUTS: tuple[Layout, ...] = ("lists", "branches")
NOTE = f"emlearn's builds run on an {LARGER_CHIP.name}. A dash: too large even for that."
COLUMNS = ["accuracy", "flash", "static RAM", "stack", "mean cycles", "worst cycles"]


def ours(split: Split) -> dict[str, list[Any]]:
    """One model, in the layout that the budget binds and in the fastest."""
    classifier = RuleClassifier(flash=BUDGET, target=TARGET, n_jobs=1).fit(split.train, split.train_labels)
    model, figures = classifier.model_, {}
    for layout in LAYOUTS:
        run = emulate(model, readings_of(model.inputs, split.test), TARGET, layout, exhaustive=True)
        if run.disagreements:
            raise SystemExit(run.first_disagreement)
        accuracy = 100 * np.mean(classifier.classes_[run.predicted] == split.test_labels)
        cost = run.flash, run.ram, run.stack, run.mean_cycles, run.worst_cycles
        figures[f"rulebit --flash 2k, {layout}"] = [accuracy, *cost]
    return figures


def theirs(split: Split) -> dict[str, list[Any]]:
    """Run on the larger chip, since the forest seldom fits an Uno. Beyond that, there are sizes only."""
    rows = as_int16(as_floats(split))
    forest, figures = readme_forest().fit(rows.train, rows.train_labels), {}
    for method in ("inline", "loadable"):
        title = f"emlearn {README_FOREST}, {method}"
        row = figures[title] = [np.nan] * len(COLUMNS)
        try:
            with TemporaryDirectory() as folder:
                source = Path(shutil.copy(WRAPPER, folder))
                source.with_name("forest.h").write_text(trees_in_c(forest, method), encoding="utf-8")
                image = link(compile_source(source, [Path(emlearn.includedir)]), [PREDICT])
            row[1:3] = image.flash, image.ram
            calls = AvrFunction(image, PREDICT, LARGER_CHIP).call(rows.test, rows.test.shape[1])
        except (InputError, ValueError):  # the chip's limits, and emlearn's own
            continue
        row[0] = 100 * np.mean(calls.results == rows.test_labels)
        row[3:] = calls.stack.max(), calls.cycles.mean(), calls.cycles.max()
    return figures


def measure(data: Path, name: str) -> pd.DataFrame:
    split = sensor_split(data, name)
    table = pd.DataFrame.from_dict(ours(split) | theirs(split), orient="index", columns=COLUMNS)
    table["worst ms"] = table["worst cycles"] / CYCLES_A_MILLISECOND
    table["fits"] = (table["flash"] <= ATMEGA328P.flash) & (
        table["static RAM"] + table["stack"] <= ATMEGA328P.ram
    )
    return table


def main() -> None:
    asked = parse(sensor_parser(__doc__))
    for name, table in for_each_set(partial(measure, asked.data), asked.data, asked.sets).items():
        show(f"{name} on an ATmega328P at 16 MHz", table, NOTE, decimals=2)


if __name__ == "__main__":
    main()
