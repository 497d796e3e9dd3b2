"""Results on standard output, as text, CSV or JSON."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import Any

from rich.cells import cell_len

from rulebit_trainer.errors import counted
from rulebit_trainer.wording import quoted

Result = Mapping[str, Any]

MOST_CLASSES_IN_A_MATRIX = 30
# How each figure of an emulation is shown; a target reports only those that it can measure.
_COSTS = {
    "flash": ("flash", "{:,} bytes"),
    "encode_flash": ("encode adds", "{:,} bytes"),
    "ram": ("static RAM", "{:,} bytes"),
    "state_bytes": ("window state", "{:,} bytes"),
    "stack": ("peak stack", "{:,} bytes"),
    "heap": ("heap after import", "{:,} bytes"),
    "mean_instructions": ("instructions, mean", "{:,.0f}"),
    "worst_instructions": ("instructions, worst", "{:,}"),
    "mean_cycles": ("cycles, mean", "{:,.0f}"),
    "worst_cycles": ("cycles, worst", "{:,}"),
    "microseconds": ("time a call", "{:,.1f} microseconds"),
    "viper_microseconds": ("time a call, with viper", "{:,.1f} microseconds"),
    "nanoseconds": ("time a call", "{:,.0f} nanoseconds"),
}


def as_json(result: Any) -> None:
    print(json.dumps(result, indent=2, ensure_ascii=False))


def training(result: Result) -> None:
    print(
        f"Trained on {result['rows']:,} {result['unit']} and {counted(len(result['inputs']), 'input')}. "
        f"The label is {quoted(result['label'])}, with {len(result['class_counts'])} classes."
    )
    if len(result["compared"]) > 1:
        rows = [
            (t["learner"], percent(t["accuracy"]), f"{t['rules']:,}", f"{t['flash']:,}")
            for t in result["compared"]
        ]
        table(
            [
                (
                    "tried on part of the rows",
                    "held-out accuracy" + ", weighted" * result["weighted"],
                    "rules",
                    "bytes",
                ),
                *rows,
            ]
        )
    source = f" from {result['learner']}" if result["rules"] else ""
    size = f"at most {result['flash']:,} bytes on {result['target']}"
    print(f"The model has {counted(result['rules'], 'rule')}{source}, in {size}.")
    if result["accuracy"] is not None:
        print(f"Held-out accuracy: {percent(result['accuracy'])}")
        _classes(result["classes"])
    if "emulation" in result:
        print()
        emulation(result["emulation"] | {"classes": []}, "accuracy on the training rows")
    print()
    files(result)


def evaluation(result: Result) -> None:
    print(f"{result['rows']:,} {result['unit']}, labelled by {quoted(result['label'])}:")
    table(
        [
            ("accuracy", percent(result["accuracy"])),
            ("balanced accuracy", percent(result["balanced_accuracy"])),
            ("no rule matches", percent(result["unmatched"])),
        ]
    )
    print()
    _classes(result["classes"])
    names = [quoted(each["label"]) for each in result["classes"]]
    if len(names) <= MOST_CLASSES_IN_A_MATRIX:
        print()
        table(
            [
                ("true \\ predicted", *names),
                *((n, *row) for n, row in zip(names, result["confusion"], strict=True)),
            ]
        )


def emulation(result: Result, accuracy_title: str = "accuracy") -> None:
    print(f"On {result['target']}, in the {result['layout']} layout, with {result['compiler']}:")
    rows = cost_rows(result)
    if result["accuracy"] is not None:
        rows.append((accuracy_title, percent(result["accuracy"])))
    checked = f"{result['rows']:,} rows and {result['probes']:,} probes"
    table([*rows, ("disagreements", f"{result['disagreements']:,} in {checked}")], align="<")
    if result["classes"]:
        print()
        _classes(result["classes"])


def cost_rows(result: Result) -> list[tuple[str, str]]:
    return [
        (title, form.format(result[key]))
        for key, (title, form) in _COSTS.items()
        if result.get(key) is not None
    ]


def files(result: Result) -> None:
    print(f"Wrote {', '.join(result['files'])}")


def comparison(result: Result) -> None:
    print(f"Means over {result['folds']} folds; flash is for {result['layout']} on {result['target']}.")
    for budget, standings in groupby(result["learners"], itemgetter("budget")):
        if budget is not None:
            print(f"\nWithin {budget:,} bytes:")
        _standings(list(standings))


def _standings(standings: list[Result]) -> None:
    titles = "learner", "accuracy", "spread", "balanced", "unmatched", "rules", "flash", "CPU seconds"
    rows = [
        (
            each["learner"],
            *(percent(each[key]) for key in ("accuracy", "spread", "balanced_accuracy", "unmatched")),
            *("-" if each[key] is None else f"{each[key]:,.0f}" for key in ("rules", "flash")),
            "-" if each["seconds"] is None else f"{each['seconds']:.2f}",
        )
        for each in standings
    ]
    table([titles, *rows])
    for each in standings:
        if each["refusal"]:
            print(f"{each['learner']}: {each['refusal']}")


def predictions(columns: Mapping[str, Any], in_json: bool) -> None:
    lists = {name: column.tolist() for name, column in columns.items()}
    if in_json:
        print(json.dumps(lists, ensure_ascii=False))
        return
    lists["prediction"] = map(cache(_inert), lists["prediction"])
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(lists)
    writer.writerows(zip(*lists.values(), strict=True))


def _inert(label: object) -> str:
    """An apostrophe keeps a spreadsheet from running a label as a formula. A sign or a number is none."""
    text = str(label)
    is_formula = re.match(r"\s*[=+\-@]", text) and not re.fullmatch(r"[+-]*|[+-][\d.]+(e[+-]?\d+)?", text)
    return f"'{text}" if is_formula else text


def _classes(classes: Iterable[Result]) -> None:
    rows = [
        (quoted(c["label"]), f"{c['rows']:,}", percent(c["recall"]), percent(c["precision"])) for c in classes
    ]
    table([("class", "rows", "recall", "precision"), *rows])


def percent(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f} %"


def table(rows: Sequence[Sequence[object]], align: str = ">") -> None:
    """Indented columns that never wrap: the first on the left, the others as `align` says."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [
            f"{cell:{align if place else '<'}{width - cell_len(cell) + len(cell)}}"
            for place, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        print(f"  {'  '.join(padded)}".rstrip())
