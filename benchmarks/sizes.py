"""Fit the size model to real links, and write codegen's code_sizes.json.

    python benchmarks/sizes.py [--models N] [--scorer NAME]... [--check] [--combine WAY] [MODEL.json]...

Each scorer, and the code of windows, is compiled for N random models, and for the given ones, by every
compiler on every target. Run it after any change to the C templates.
--check only measures the present prices, on other random models.
So does --combine, for a way to decide whose surcharge is set by hand in codegen's ways.py.
"""

import argparse
import json
import math
import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import linprog

from rulebit_codegen import flash_bytes
from rulebit_codegen.layouts import pack
from rulebit_codegen.sizes import PRICES_FILE, Features
from rulebit_codegen.windowing import Windowing
from rulebit_trainer.model import MAX_TOP, Combination, Layout, Model, Target
from rulebit_trainer.model_file import load_model

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from linked_sizes import COMPILERS, linked_sizes  # type: ignore[import-not-found]
from random_models import shaped_model  # type: ignore[import-not-found]
from window_models import shaped_window_model  # type: ignore[import-not-found]

LAYOUTS: dict[str, Layout] = {
    "lists in bits": "lists",
    "lists in cells": "lists",
    "masks": "masks",
    "branches": "branches",
    "no rules": "lists",
    "window": "lists",
}
# What branches cannot go below. Without these, a part could be paid for by one that usually comes with it.
FLOORS = {"tests": 6, "votes": 4, "classes": 8, "copies": 6, "weights beyond 8 bits": 2, "32-bit sums": 1}
# Room for shapes that the sample lacks: a share of every price, and bytes.
MARGINS = {
    "lists in bits": (0, 4),
    "lists in cells": (0, 40),
    "masks": (0, 12),
    "branches": (0.08, 48),
    "window": (0, 40),
}


def sample(scorer: str, target: Target, given: list[Model], seeds: range, way: Combination) -> list[Model]:
    wide_votes = scorer == "lists in cells" and target != "atmega328p"
    models = [model for model in given if bool(model.window) == (scorer == "window")]
    models += [shaped_window_model(n) if scorer == "window" else shaped_model(n, wide_votes) for n in seeds]
    if scorer == "no rules":
        models = [replace(model, rules=()) for model in models[-12:]]
    tops = cycle((0, 3, 1, 0, MAX_TOP, 2, 7) if way == "mean" else (0,))
    models = [
        replace(model, layout=LAYOUTS[scorer], target=target, combine=way, top=next(tops)) for model in models
    ]
    return [model for model in models if model.window or pack(model, model.layout, target).scorer == scorer]


class Links(NamedTuple):
    """For each model: what takes code, the most bytes of that code, and of all that the budget counts."""

    features: list[Features]
    code: np.ndarray
    whole: np.ndarray


def measure(scorer: str, target: Target, models: list[Model]) -> Links:
    def linked(call: str) -> np.ndarray:
        return np.array([linked_sizes(models, family, call) for family in COMPILERS[target]])

    if scorer == "window":  # what push adds to predict
        windows, push = [each for each in map(Windowing.of, models) if each], linked("push")
        code = (push - linked("predict")).max(axis=0) - [each.table_bytes(target) for each in windows]
        return Links([each.code_features for each in windows], code, push.max(axis=0))
    packed, whole = [pack(model, model.layout, target) for model in models], linked("predict").max(axis=0)
    return Links([each.features for each in packed], whole - [each.table_bytes for each in packed], whole)


def fit(scorer: str, features: list[Features], code: np.ndarray) -> dict[str, float]:
    """The prices that no link exceeds, with the least excess: in bytes, or as a share of a large link."""
    names = sorted({name for each in features for name in each})
    amounts = np.array([[each.get(name, 0) for name in names] for each in features], float)
    bounds = [(FLOORS.get(name, 0), None) for name in names]
    prices = linprog(
        (amounts / np.maximum(code, 1000)[:, None]).sum(axis=0), A_ub=-amounts, b_ub=-code, bounds=bounds
    ).x
    share, extra = MARGINS.get(scorer, (0, 0))
    prices *= 1 + share
    prices[names.index("base")] += extra
    rounded = (math.ceil(round(100 * price, 4)) / 100 for price in prices)
    return {name: price for name, price in zip(names, rounded, strict=True) if price}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("given", nargs="*", type=Path, metavar="MODEL.json")
    parser.add_argument("--models", type=int, default=300)
    parser.add_argument("--scorer", action="append", choices=LAYOUTS)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--combine", choices=("best", "mean"), default="sum")
    options = parser.parse_args()
    options.check |= options.combine != "sum"
    given, prices = [load_model(path) for path in options.given], json.loads(PRICES_FILE.read_bytes())
    first_seed, exceeded = 10**6 * options.check, 0
    seeds = range(first_seed, first_seed + options.models)
    jobs = [
        (scorer, target, models)
        for scorer in options.scorer or LAYOUTS
        for target in COMPILERS
        if (models := sample(scorer, target, given, seeds, options.combine))
    ]
    results = Parallel(-1, return_as="generator")(delayed(measure)(*job) for job in jobs)
    for (scorer, target, models), (features, code, whole) in zip(jobs, results, strict=True):
        if options.check:
            spare = [flash_bytes(model) for model in models] - whole
        else:
            own = prices.setdefault(scorer, {})[target] = fit(scorer, features, code)
            spare = [sum(own.get(name, 0) * n for name, n in each.items()) for each in features] - code
        exceeded += (spare < 0).sum()
        print(
            f"{scorer:15} {target:14} {len(models):4} models, code {np.median(code):5.0f} B, to spare: "
            f"least {spare.min():4.0f} B, median {np.median(spare):4.0f} B, {np.median(spare / whole):.1%}"
        )
    if not options.check:
        PRICES_FILE.write_text(json.dumps(prices, indent=1) + "\n")
    return int(exceeded > 0)


if __name__ == "__main__":
    sys.exit(main())
