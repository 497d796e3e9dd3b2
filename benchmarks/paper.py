"""Accuracy and training time on the SigDirect paper's sets and folds, beside a random forest.

python benchmarks/paper.py DATA [--sets iris zoo] [--folds 3] [--learner sigdirect]
"""

import argparse
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from datasets import FOLDS, Split, one_hot, paper_expected, paper_folds, paper_names
from rulebit import RuleClassifier
from rulebit_trainer.model import Decision, Learner, Model
from rulebit_trainer.scoring import Scorer
from rulebit_trainer.sigdirect import exact_weight

RULES_AT_ONCE = 256
SUMS: tuple[Decision, ...] = ("s1", "s2", "s3")


def timed_fit(estimator: Any, split: Split) -> float:
    started = time.perf_counter()
    estimator.fit(split.train, split.train_labels)
    return time.perf_counter() - started


def accuracy(estimator: Any, split: Split) -> float:
    return 100 * estimator.score(split.test, split.test_labels)


def exact_scores(model: Model, codes: NDArray[np.int16]) -> NDArray[Any]:
    """Scores under the paper's float weights. A class for each rule shows where that rule fires."""
    totals = np.zeros((len(codes), len(model.classes)))
    for start in range(0, len(model.rules), RULES_AT_ONCE):
        rules = model.rules[start : start + RULES_AT_ONCE]
        apart = tuple(replace(rule, label=place, weight=1) for place, rule in enumerate(rules))
        probe = Model(model.inputs, tuple(range(RULES_AT_ONCE)), (1,) * RULES_AT_ONCE, apart)
        for rule, fired in zip(rules, Scorer(probe).scores(codes).T, strict=False):
            totals[:, rule.label] += exact_weight(rule, model.decide or "s2") * fired
    return totals


def exact_accuracy(fitted: RuleClassifier, split: Split) -> float:
    answers = Scorer(fitted.model_).best(exact_scores(fitted.model_, fitted.encode(split.test)))
    return 100 * float(np.mean(fitted.classes_[answers] == split.test_labels))


def measure_fold(split: Split, learner: Learner) -> dict[str, float]:
    ours, forest, encoded = (
        RuleClassifier(learner=learner),
        RandomForestClassifier(random_state=0),
        one_hot(split),
    )
    figures = {"seconds": timed_fit(ours, split), "forest_seconds": timed_fit(forest, encoded)}
    figures |= {"complete": ours.model_.search_complete, "rules": len(ours.model_.rules)}
    figures["forest"] = accuracy(forest, encoded)
    if learner != "sigdirect":
        return figures | {learner: accuracy(ours, split)}
    for decide in SUMS:
        fitted = ours
        if decide != ours.decide:
            fitted = RuleClassifier(learner=learner, decide=decide).fit(split.train, split.train_labels)
        figures[decide] = accuracy(fitted, split)
    return figures | {"s2_float": exact_accuracy(ours, split)}


def measure_set(data: Path, name: str, folds: int, learner: Learner) -> pd.Series:
    print(f"Measuring {name}", file=sys.stderr)
    by_fold = pd.DataFrame(measure_fold(split, learner) for split in paper_folds(data, name, folds))
    figures = by_fold.mean()
    figures.update(by_fold[["seconds", "forest_seconds", "complete"]].sum())
    figures["fold1_seconds"] = by_fold["seconds"][0]
    return figures


def peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def report(results: pd.DataFrame, expected: pd.DataFrame, folds: int) -> None:
    results = results.assign(paper_s2=expected["table5_s2"])
    print(pd.concat([results, results.mean().to_frame("mean").T]).round(3).to_string(), end="\n\n")
    print(f"Complete searches: {results['complete'].sum():.0f} of {len(results) * folds}")
    if "s2_float" in results:
        cost = (results["s2_float"] - results["s2"]).mean()
        print(f"Integer weights cost {cost:.3f} point of mean S2 accuracy")
    ours, forest = results["seconds"].sum(), results["forest_seconds"].sum()
    print(f"Wall time: {ours:.1f} s, the forest {forest:.1f} s, ratio {ours / forest:.3f}")
    print(f"Peak memory of this process, forests included: {peak_megabytes():.0f} MB")
    reference = expected["fold1_reference_cpu_s"][results.index].astype(str)
    speedup = np.exp(np.log(reference.str.lstrip(">").astype(float) / results["fold1_seconds"]).mean())
    print(
        f"Fold 1, wall time against the public implementation's CPU time: {speedup:.0f}x in geometric mean "
        f"({reference.str.startswith('>').sum()} of its runs were stopped, and count at their time limit)"
    )


def paper_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds paper/")
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--folds", type=int, default=FOLDS, choices=range(1, FOLDS + 1), metavar="N")
    return parser


def parse_paper(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The arguments, with `sets` checked and filled in."""
    asked = parser.parse_args()
    if not (asked.data / "paper" / "expected.csv").is_file():
        parser.error(f"{asked.data} holds no paper/expected.csv")
    known = paper_names(asked.data)
    asked.sets = asked.sets or known
    if unknown := set(asked.sets) - set(known):
        parser.error(f"there is no set {', '.join(sorted(unknown))}")
    return asked


def main() -> None:
    parser = paper_parser(__doc__.splitlines()[0])
    parser.add_argument("--learner", default="sigdirect", choices=get_args(Learner))
    asked = parse_paper(parser)
    measure_fold(next(paper_folds(asked.data, "iris")), asked.learner)  # loads the kernels, untimed
    results = {name: measure_set(asked.data, name, asked.folds, asked.learner) for name in asked.sets}
    report(pd.DataFrame(results).T, paper_expected(asked.data), asked.folds)


if __name__ == "__main__":
    main()
