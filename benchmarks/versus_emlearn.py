"""Accuracy for flash, and instructions for accuracy, beside emlearn: one compiler, one emulated Cortex-M0+.

python benchmarks/versus_emlearn.py DATA [--sets letter shuttle] [-o DIR] [--reuse DIR]

emlearn's scaling and one-hot coding cost it nothing, and its best build is picked on the test rows.
Needs the `benchmark` extra, and arm-none-eabi-gcc with newlib. Exits 1 if one of our builds is faulty.
"""

import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

import chart
from builds import (
    BUDGETS,
    EMLEARN_BUDGETS,
    OUTPUT,
    TARGET,
    TOLERANCE,
    Build,
    best_within,
    fastest,
    good_enough,
    readme_forests,
    size_name,
)
from common import for_each_set, parse, sensor_parser, show
from emlearn_builds import LEFT_OUT, emlearn_builds
from rulebit_builds import DEFAULT, SWEEP, rulebit_builds
from rulebit_device.toolchain import find_toolchain

HELD_OUT_BUDGET = 2048
HELD_OUT_POINTS = 3


def measure(job: Callable[[str], list[Build]], data: Path, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        list(chain.from_iterable(for_each_set(job, data, names).values())), columns=Build._fields
    )


def their_builds(data: Path, names: list[str], reuse: Path | None, compiler: str) -> pd.DataFrame:
    """The rows of an earlier run with the same tools, and new ones for the sets that it lacks."""
    tools = f"emlearn {version('emlearn')}, {compiler}"
    parts = []
    if reuse:
        earlier = pd.read_csv(reuse / "emlearn.csv")
        parts.append(earlier[earlier.tools == tools])
        names = sorted(set(names) - set(parts[0]["set"]))
    if names:
        print("Building emlearn's models", file=sys.stderr)
        parts.append(measure(partial(emlearn_builds, data), data, names).dropna(axis=1).assign(tools=tools))
    return pd.concat(parts, ignore_index=True)


def best_by_budget(builds: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({budget: best_within(builds, budget) for budget in EMLEARN_BUDGETS})


def report_accuracy(ours: pd.DataFrame, theirs: pd.DataFrame, folder: Path) -> None:
    by_budget = ours[ours.model == DEFAULT].pivot(index="set", columns="budget", values="accuracy")
    sides = {"rulebit": by_budget.set_axis(BUDGETS, axis=1), "emlearn": best_by_budget(theirs)}
    table = pd.concat(sides, axis=1).rename(columns=size_name, level=1)
    table.loc["mean"] = table.mean(skipna=False)
    show("Test accuracy by flash budget, %", table, LEFT_OUT, decimals=2)
    our_means, their_means = (side.mean(skipna=False) for side in sides.values())
    chart.draw(our_means, their_means, len(by_budget), folder / "accuracy.svg")


def report_reference(theirs: pd.DataFrame, path: Path) -> None:
    reference = pd.read_csv(path)
    reference = reference[reference["set"].isin(theirs["set"])]
    sides = {"this run": theirs[theirs["set"].isin(reference["set"])], path.name: reference}
    if reference.empty:
        return
    table = pd.DataFrame({name: _summary(builds) for name, builds in sides.items()})
    both = theirs.merge(reference, on=["set", "model", "method"], suffixes=("", "_then"))
    show(
        f"emlearn in this run beside {path.name}",
        table,
        f"Over the {len(both)} builds in both: flash {gmean(both.flash / both.flash_then):.2f}x, "
        f"instructions {gmean(both.instructions / both.instructions_then):.2f}x in geometric mean; "
        f"accuracy differs by {(both.accuracy - both.accuracy_then).abs().median():.2f} point in the median.",
    )


def _summary(builds: pd.DataFrame) -> dict[str, float]:
    forests = readme_forests(builds)
    return {
        **{
            f"mean accuracy at {size_name(size)}": mean
            for size, mean in best_by_budget(builds).mean().items()
        },
        "readme forest: mean accuracy": forests.accuracy.mean(),
        "readme forest: instructions": gmean(forests.instructions),
        "fastest as accurate: instructions": gmean(_fastest_by_set(builds, forests.accuracy).instructions),
    }


def _fastest_by_set(builds: pd.DataFrame, goals: pd.Series) -> pd.DataFrame:
    picked = [fastest(builds[builds["set"] == name], goal) for name, goal in goals.items()]
    return pd.DataFrame(picked).set_index("set")


def report_speed(ours: pd.DataFrame, theirs: pd.DataFrame) -> None:
    forest = readme_forests(theirs)
    their_best, our_best = (_fastest_by_set(side, forest.accuracy) for side in (theirs, ours))
    short = our_best.accuracy < forest.accuracy.map(good_enough)
    rivals = {"the readme forest": forest, "emlearn's fastest": their_best}
    figures = ["accuracy", "instructions", "flash"]
    sides = {
        "readme forest": forest[figures],
        "emlearn's fastest": their_best[["model", *figures]],
        "our fastest": our_best[["method", "rules", *figures]].assign(
            short=short.map({True: "*", False: ""})
        ),
    }
    show(
        f"The fastest model within {TOLERANCE} point of the readme forest's test accuracy",
        pd.concat(sides, axis=1).rename(columns={"instructions": "instr.", "method": "layout"}).sort_index(),
        SWEEP,
        f"* On {short.sum()} of {len(short)} sets none of ours is that accurate: our most accurate counts.",
        *(
            f"Against {name}, in geometric mean: "
            f"{gmean(side.instructions / our_best.instructions):.2f}x fewer instructions, "
            f"{gmean(side.flash / our_best.flash):.1f}x less flash"
            for name, side in rivals.items()
        ),
    )


def report_held_out(ours: pd.DataFrame) -> None:
    rows = ours[(ours.model == DEFAULT) & (ours.budget == HELD_OUT_BUDGET)].set_index("set")
    printed = rows.held_out.astype(float)
    gap = printed - rows.accuracy
    show(
        f"The accuracy that train prints at {size_name(HELD_OUT_BUDGET)}, %",
        pd.DataFrame({"held out": printed, "test": rows.accuracy, "difference": gap}),
        f"Within {HELD_OUT_POINTS} points on {(gap.abs() <= HELD_OUT_POINTS).sum()} of {len(rows)} sets.",
    )


def check(ours: pd.DataFrame) -> None:
    faulty = ours[(ours.flash > ours.budget.astype(float)) | (ours.disagreements > 0)]
    if len(faulty):
        sys.exit(
            f"FAILED: these builds exceed their budget or disagree with the desktop.\n{faulty.to_string()}"
        )
    print(f"All {len(ours)} of our builds fit their budget and agree with the desktop.")


def main() -> None:
    parser = sensor_parser(__doc__)
    parser.add_argument("-o", "--output", type=Path, default=OUTPUT, metavar="DIR")
    parser.add_argument("--reuse", type=Path, metavar="DIR", help="take emlearn's rows from an earlier run")
    asked = parse(parser)
    if asked.reuse and not (asked.reuse / "emlearn.csv").is_file():
        parser.error(f"{asked.reuse} holds no emlearn.csv")
    data, names, folder = asked.data, asked.sets, asked.output.resolve()
    folder.mkdir(parents=True, exist_ok=True)

    compiler = find_toolchain(TARGET).compiler.description
    theirs = their_builds(data, names, asked.reuse, compiler)
    theirs.to_csv(folder / "emlearn.csv", index=False)  # with the other sets' rows, for the next --reuse
    theirs = theirs[theirs["set"].isin(names)]
    print("Building our models", file=sys.stderr)
    ours = measure(
        partial(rulebit_builds, data, readme_forests(theirs).accuracy.to_dict(), folder), data, names
    )
    ours.to_csv(folder / "rulebit.csv", index=False)

    print(f"{TARGET}, {theirs.tools.iloc[0]} at -Os\n")
    report_accuracy(ours, theirs, folder)
    if (reference := data / "sensors" / "emlearn.csv").exists():
        report_reference(theirs, reference)
    report_speed(ours, theirs)
    report_held_out(ours)
    check(ours)


if __name__ == "__main__":
    main()
