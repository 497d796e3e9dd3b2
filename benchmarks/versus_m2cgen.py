"""Time and heap in MicroPython, beside m2cgen's export of the readme forest in the same interpreter.

python benchmarks/versus_m2cgen.py DATA [--sets letter shuttle] [--models DIR] [--layout lists]

Our models are those that versus_emlearn.py left in DIR: its fastest at the readme forest's accuracy.
Both sides take int16 codes. m2cgen's time leaves out picking the highest score; ours includes it.
Needs the `benchmark` extra, and micropython on PATH. Exits 1 on a wrong answer, or if a 2k model fails.
"""

import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, get_args

import m2cgen
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import gmean

from builds import OUTPUT, fastest_model_path
from common import for_each_set, parse, sensor_parser, show
from datasets import sensor_split
from forests import as_floats, as_int16, readme_forest
from in_micropython import MAIN, Timing, time_module
from rulebit import RuleClassifier, load
from rulebit_codegen import generate
from rulebit_device.tools import first_on_path
from rulebit_trainer.errors import DeviceError
from rulebit_trainer.model import Layout

ROWS = 100  # of the test rows, evenly spaced
SMALL_FLASH, SMALL_HEAP = 2048, "16k"
FAILED = "OUT OF MEMORY"


class Module(NamedTuple):
    files: dict[str, str]
    function: str
    rows: NDArray[np.int16]
    expected: NDArray[Any]  # the desktop's class indices

    def run(self, heap: str = "64M", precompiled: bool = False) -> Timing:
        timing = time_module(self.files, self.function, self.rows, heap, precompiled)
        if wrong := np.count_nonzero(timing.answers != self.expected):
            raise DeviceError(f"{self.function} differs from the desktop on {wrong} rows.")
        return timing

    def plain(self) -> "Module":
        """Without the viper file, as on a board that has no native emitter."""
        return self._replace(files={MAIN: self.files[MAIN]})


class Prepared(NamedTuple):
    forest: Module
    forest_accuracy: float
    ours: Module
    accuracy: float
    small: dict[str, Any]


def our_module(classifier: RuleClassifier, rows: pd.DataFrame, layout: Layout | None = None) -> Module:
    files = generate(classifier.model_, "micropython", Path(MAIN).stem, layout)
    files = {name: text for name, text in files.items() if not name.endswith("_fired.py")}  # never imported
    expected = pd.Index(classifier.classes_).get_indexer(classifier.predict(rows))
    return Module(files, "predict", classifier.encode(rows), expected)


def in_small_heap(classifier: RuleClassifier, rows: pd.DataFrame) -> dict[str, Any]:
    """For each way to install the model, the heap in use after import, or FAILED."""
    module = our_module(classifier, rows)
    result: dict[str, Any] = {"rules": len(classifier.model_.rules)}
    for suffix, precompiled in ((".py", False), (".mpy", True)):
        for kind, each in ((suffix, module.plain()), (f"{suffix} with viper", module)):
            try:
                timing = each.run(SMALL_HEAP, precompiled)
                result[kind] = timing.heap if timing.ran_viper or each is not module else "fell back"
            except DeviceError as error:
                if "MemoryError" not in str(error):
                    raise
                result[kind] = FAILED
    return result


def prepare(data: Path, folder: Path, layout: Layout | None, name: str) -> Prepared:
    """All that is not timed."""
    split = sensor_split(data, name)
    spaced = slice(None, None, 1 + len(split.test) // ROWS)
    codes = as_int16(as_floats(split))
    forest = readme_forest().fit(codes.train, codes.train_labels)
    ours = load(fastest_model_path(folder, name))
    small = RuleClassifier(flash=SMALL_FLASH, target="micropython", n_jobs=1).fit(
        split.train, split.train_labels
    )
    return Prepared(
        Module(
            {MAIN: m2cgen.export_to_python(forest)},
            "score",
            codes.test[spaced],
            forest.predict(codes.test[spaced]),
        ),
        100 * forest.score(codes.test, codes.test_labels),
        our_module(ours, split.test[spaced], layout),
        100 * ours.score(split.test, split.test_labels),
        in_small_heap(small, split.test[spaced]),
    )


def time_forest(forest: Module) -> Timing:
    """NaN where a tree is too long for MicroPython's jumps."""
    try:
        return forest.run()
    except DeviceError as error:
        if "bytecode overflow" not in str(error):
            raise
        return Timing(np.empty(0, np.int64), np.nan, np.nan, False)


def measure(prepared: Prepared) -> dict[tuple[str, str], Any]:
    timings = {
        "m2cgen": time_forest(prepared.forest),
        "bytecode": prepared.ours.plain().run(),
        "viper": prepared.ours.run(),
    }
    return {
        ("accuracy", "m2cgen"): prepared.forest_accuracy,
        ("accuracy", "rulebit"): prepared.accuracy,
        **{("microseconds", kind): timing.microseconds for kind, timing in timings.items()},
        **{("heap", kind): timing.heap for kind, timing in timings.items()},
        ("ran viper", ""): timings["viper"].ran_viper,
    }


def report(table: pd.DataFrame) -> None:
    compiled = table["heap", "m2cgen"].notna()
    times, heaps = table["microseconds"][compiled], table["heap"][compiled]
    show(
        "One call, and the heap in use after import (with viper's machine code)",
        table,
        f"MicroPython can compile m2cgen's export on {compiled.sum()} of {len(table)} sets; only they count.",
        *(
            f"{kind.capitalize()}, in geometric mean: {gmean(times.m2cgen / times[kind]):.1f}x as fast, "
            f"in 1/{gmean(heaps.m2cgen / heaps[kind]):.1f} of the heap"
            for kind in ("bytecode", "viper")
        ),
        decimals=2,
    )


def main() -> None:
    parser = sensor_parser(__doc__)
    parser.add_argument(
        "--models", type=Path, default=OUTPUT, metavar="DIR", help="versus_emlearn.py's output"
    )
    parser.add_argument(
        "--layout", choices=get_args(Layout), help="default: the one that each was trained for"
    )
    asked = parse(parser)
    if not first_on_path(["micropython"]):
        parser.error("put micropython on PATH")
    if absent := [name for name in asked.sets if not fastest_model_path(asked.models, name).exists()]:
        parser.error(f"{asked.models} has no model for {', '.join(absent)}: run versus_emlearn.py first")

    print("Training and exporting", file=sys.stderr)
    prepared = for_each_set(partial(prepare, asked.data, asked.models, asked.layout), asked.data, asked.sets)
    report(pd.DataFrame.from_dict({name: measure(each) for name, each in prepared.items()}, orient="index"))

    small = pd.DataFrame.from_dict({name: each.small for name, each in prepared.items()}, orient="index")
    show(f"Heap in use by a model trained with flash={SMALL_FLASH}, with heapsize={SMALL_HEAP}", small)
    if failed := small.index[small.eq(FAILED).any(axis=1)].tolist():
        sys.exit(f"FAILED in a {SMALL_HEAP} heap: {', '.join(failed)}")
    print(f"All {len(small)} import and answer as the desktop does.")


if __name__ == "__main__":
    main()
