"""Look for a case on which the desktop and the generated code disagree.

    python benchmarks/agreement.py [--models N] [--cases N] [--seed N]

A case is one random model with one row. Each is answered in all three layouts: in C under ASan and UBSan, by
gcc and clang in turn, and in MicroPython as bytecode and as viper. Class, scores and encode must be equal.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from joblib import Parallel, delayed

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from agreeing import census, disagreements, random_cases  # type: ignore[import-not-found]
from random_models import any_model  # type: ignore[import-not-found]

MODELS_A_BUILD = 10


def share(seed: int) -> float:
    """A large model gets fewer cases, so that it does not take all the time."""
    model = any_model(seed)
    return 1 / (20 + len(model.rules) + 2 * len(model.inputs) + len(model.classes))


def try_models(rows_by_seed: list[tuple[int, int]], compiler: str) -> tuple[list[str], Counter[str]]:
    batch = [random_cases(f"any_model({seed})", any_model(seed), rows, seed) for seed, rows in rows_by_seed]
    counts = Counter[str]()
    for cases in batch:
        counts.update(census(cases))
    return disagreements(batch, compiler), counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", type=int, default=500)
    parser.add_argument("--cases", type=int, default=1_000_000, help="at least so many in all")
    parser.add_argument("--seed", type=int, default=1000, help="of the first model")
    asked = parser.parse_args()
    shares = {seed: share(seed) for seed in range(asked.seed, asked.seed + asked.models)}
    rows = [(seed, 1 + int(asked.cases * each / sum(shares.values()))) for seed, each in shares.items()]
    jobs = (
        delayed(try_models)(rows[start : start + MODELS_A_BUILD], ("gcc", "clang")[number % 2])
        for number, start in enumerate(range(0, len(rows), MODELS_A_BUILD))
    )
    failures, counts = 0, Counter[str]()
    for found, tried in Parallel(-1, return_as="generator")(jobs):
        failures += len(found)
        counts.update(tried)
        print(*(f"{each}\n" for each in found), sep="", end="", flush=True)
    for kind, count in counts.items():
        print(f"{count:>11,} cases {kind}")
    print(f"{asked.models:,} models; builds that disagree with the desktop: {failures:,}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
