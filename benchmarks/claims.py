"""Checks the claims of the SigDirect, CDCR-P and CMR papers on the SigDirect paper's sets and folds.

python benchmarks/claims.py DATA [--folds 3] [--sets iris zoo]
"""

import sys
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from scipy.stats import friedmanchisquare, wilcoxon
from sklearn.tree import DecisionTreeClassifier

from common import show
from datasets import Split, one_hot, paper_expected, paper_folds
from paper import SUMS, paper_parser, parse_paper
from rulebit_trainer import covering, sigdirect
from rulebit_trainer.columns import readings_of
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.examples import Examples
from rulebit_trainer.labels import index_among
from rulebit_trainer.model import Decision, Learner, Model
from rulebit_trainer.options import Options, Pruning
from rulebit_trainer.preparing import make_examples
from rulebit_trainer.scoring import Scorer

COVERING: tuple[Learner, ...] = ("cdcr-p", "cdcr", "cvcr")
LEVEL = 0.05
TRAINING_ROWS = range(100, 1001, 100)


def coded(split: Split) -> tuple[Examples, Examples]:
    train = make_examples(split.train, split.train_labels.to_numpy())
    codes = encode_readings(train.inputs, readings_of(train.inputs, split.test))[0]
    # A class that training lacks gets an index that no answer equals.
    labels = index_among(train.classes, split.test_labels.to_numpy())
    return train, Examples(train.inputs, train.classes, codes, labels)


def judge(model: Model, test: Examples) -> tuple[float, float]:
    """Accuracy and unmatched rows, in percent."""
    scorer = Scorer(model)
    scores = scorer.scores(test.codes)
    return 100 * np.mean(scorer.best(scores) == test.labels), 100 * np.mean(~scores.any(axis=1))


def measure_fold(split: Split) -> dict[str, float]:
    train, test = coded(split)
    figures: dict[str, float] = {}
    for learner in COVERING:
        model = covering.learn(train, Options(learner=learner))
        figures[learner], figures[f"{learner}_unmatched"] = judge(model, test)
    for prune in get_args(Pruning):
        options, suffix = Options(learner="sigdirect", prune=prune), "_coverage" * (prune == "coverage")
        mined = sigdirect.mine(train, options, 1.0, prune)
        figures[f"complete{suffix}"] = mined.complete
        for decide in SUMS if suffix else get_args(Decision):
            model = sigdirect.model_of(mined, train, replace(options, decide=decide))
            figures[decide + suffix] = judge(model, test)[0]
    return figures


def measure_set(data: Path, name: str, folds: int) -> pd.Series:
    print(f"Measuring {name}", file=sys.stderr)
    return pd.DataFrame(map(measure_fold, paper_folds(data, name, folds))).mean()


def compare(results: pd.DataFrame, better: str, worse: str, sign: int = 1) -> str:
    """Whether `better` is ahead of `worse` over the sets. With a `sign` of -1, less is better."""
    lead = (sign * (results[better] - results[worse])).round(9)
    # Ties are split between the two sums of ranks, as in the SigDirect paper.
    p = wilcoxon(lead, zero_method="zsplit").pvalue if lead.any() and len(lead) > 1 else 1.0
    verdict = "holds" if lead.mean() > 0 else "FAILS" if lead.mean() < 0 else "level"
    verdict += ", significant" if p < LEVEL else ", not significant"
    return (
        f"{better} beats {worse}: {verdict}; lead {lead.mean():+.2f}, "
        f"wins-losses-ties {(lead > 0).sum()}-{(lead < 0).sum()}-{(lead == 0).sum()}, Wilcoxon p {p:.2g}"
    )


def check_order(results: pd.DataFrame, columns: list[str], sign: int = 1) -> list[str]:
    """Tests of the claim that each column is better than the next."""
    table = results[columns].round(9)
    all_tied = (table.nunique(axis=1) == 1).all()
    p = 1.0 if all_tied else friedmanchisquare(*table.to_numpy().T).pvalue
    steps = [compare(results, better, worse, sign) for better, worse in pairwise(columns)]
    return [*steps, f"Friedman p of {', '.join(columns)}: {p:.2g}"]


def show_claim(title: str, table: pd.DataFrame, *conclusions: str) -> None:
    show(title, pd.concat([table, table.mean().to_frame("mean").T]), *conclusions, decimals=2)


def report(results: pd.DataFrame, expected: pd.DataFrame) -> None:
    unmatched = [f"{learner}_unmatched" for learner in COVERING]
    orders = check_order(results, list(COVERING)) + check_order(results, unmatched, -1)
    show_claim("Accuracy and unmatched rows, %", results[[*COVERING, *unmatched]], *orders)

    orders = [line for measure in "123" for line in check_order(results, [way + measure for way in "sba"])]
    show_claim("Accuracy of each way to decide, %", results[list(get_args(Decision))], *orders)

    columns = [decide + suffix for decide in SUMS for suffix in ("", "_coverage")]
    table = results[columns].join(expected[["table5_s2", "table5_s2_coverage"]])
    show_claim(
        "Accuracy with instance-centric and coverage pruning, and share of complete searches, %",
        table.join(100 * results[["complete", "complete_coverage"]]),
        *(compare(results, decide, f"{decide}_coverage") for decide in SUMS),
    )


def measure_sample(split: Split, rows: int, seed: int) -> dict[str, float]:
    sample = split.train.sample(rows, random_state=seed)
    split = split._replace(train=sample, train_labels=split.train_labels[sample.index])
    (train, test), encoded = coded(split), one_hot(split)
    tree = DecisionTreeClassifier(random_state=0).fit(encoded.train, encoded.train_labels)
    accuracy, unmatched = judge(covering.learn(train, Options(learner="cmr")), test)
    return {
        "cmr": accuracy,
        "tree": 100 * tree.score(encoded.test, encoded.test_labels),
        "cmr_unmatched": unmatched,
    }


def report_mushroom(data: Path, folds: int) -> None:
    splits = list(paper_folds(data, "mushroom", folds))
    by_size = {
        rows: pd.DataFrame(measure_sample(split, rows, seed) for seed, split in enumerate(splits)).mean()
        for rows in TRAINING_ROWS
    }
    results = pd.DataFrame(by_size).T
    ahead = f"CMR is ahead at {(results['cmr'] > results['tree']).sum()} of {len(results)} sizes"
    show_claim("Accuracy on mushroom by number of training rows, %", results, ahead)


def main() -> None:
    asked = parse_paper(paper_parser(__doc__.splitlines()[0]))
    results = {name: measure_set(asked.data, name, asked.folds) for name in asked.sets}
    report(pd.DataFrame(results).T, paper_expected(asked.data))
    if "mushroom" in asked.sets:
        report_mushroom(asked.data, asked.folds)


if __name__ == "__main__":
    main()
