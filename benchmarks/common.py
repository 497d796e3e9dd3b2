"""What the benchmarks on the sensor sets share: arguments, running on every core, and printing."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
from joblib import Parallel, delayed

from datasets import sensor_names

Result = TypeVar("Result")


def sensor_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds sensors/")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="default: all")
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The arguments, with `sets` checked and filled in."""
    asked = parser.parse_args()
    asked.data = asked.data.resolve()
    known = sensor_names(asked.data)
    if not known:
        parser.error(f"{asked.data} holds no sensors/NAME/train.csv")
    if unknown := set(asked.sets or ()) - set(known):
        parser.error(f"there is no set {', '.join(sorted(unknown))}")
    asked.sets = sorted(set(asked.sets or known))
    return asked


def for_each_set(job: Callable[[str], Result], data: Path, names: Sequence[str]) -> dict[str, Result]:
    """Run `job` on every core, the largest set first so that the cores end together."""
    order = sorted(names, key=lambda name: -(data / "sensors" / name / "train.csv").stat().st_size)
    parallel = Parallel(n_jobs=-1 if len(names) > 1 else 1, batch_size=1, return_as="generator")
    results = {}
    for name, result in zip(order, parallel(delayed(job)(name) for name in order), strict=True):
        results[name] = result
        print(f"  {name} ({len(results)} of {len(names)})", file=sys.stderr)
    return {name: results[name] for name in names}


def show(title: str, table: pd.DataFrame, *conclusions: Any, decimals: int = 1) -> None:
    print(title, table.round(decimals).to_string(na_rep="-"), *conclusions, sep="\n", end="\n\n", flush=True)
