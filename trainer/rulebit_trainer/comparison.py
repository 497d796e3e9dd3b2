"""Every learner and a decision tree, on the same folds."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np

from .errors import InputError
from .evaluation import Evaluation, summarise
from .examples import Examples
from .folds import Fold, make_folds
from .messages import progress, silenced
from .model import Learner
from .options import Options
from .prices import Costs
from .scoring import Scorer
from .training import train
from .tree import Tree
from .workers import run_all

TREE = "decision tree"


@dataclass(frozen=True)
class Standing:
    """Means over the folds; `spread` is the standard deviation of their accuracies."""

    learner: str
    accuracy: float | None = None
    spread: float | None = None
    balanced_accuracy: float | None = None
    unmatched: float | None = None
    rules: float | None = None
    flash: float | None = None
    seconds: float | None = None
    refusal: str | None = None  # why it has no figures


class _Run(NamedTuple):
    evaluation: Evaluation
    rules: int
    flash: int | None
    seconds: float


def compare(examples: Examples, options: Options, costs: Costs) -> list[Standing]:
    folds = make_folds(examples, every_part=True)
    if not folds:
        raise InputError(f"{len(examples)} rows are too few to compare learners on held-out rows.")
    learners = [*get_args(Learner), TREE]
    few = folds[0].train.take(np.arange(len(folds[0].train))[:: 1 + len(examples) // 100])
    with silenced():
        for learner in learners:  # loading the kernels is no part of a learner's time
            _run(learner, folds[0]._replace(train=few), replace(options, flash=None), costs)
        tasks = [partial(_run, learner, fold, options, costs) for learner in learners for fold in folds]
        runs = iter(run_all(tasks, options.jobs))
    return [_standing(learner, [next(runs) for _ in folds]) for learner in learners]


def _run(learner: str, fold: Fold, options: Options, costs: Costs) -> _Run | str:
    progress.info("Trying %s", learner)
    started, held = time.thread_time(), fold.held
    if learner == TREE:
        tree = Tree.fit(fold.train, options, costs)
        seconds, predicted = time.thread_time() - started, tree.predict(held)
        evaluation = summarise(held.classes, held.labels, predicted, np.zeros(len(held), bool))
        return _Run(evaluation, tree.leaves, tree.flash, seconds)
    try:
        model = train(fold.train, replace(options, learner=learner, jobs=1), costs)  # type: ignore[arg-type]
        seconds, flash = time.thread_time() - started, costs.flash_bytes(model)
    except InputError as refusal:
        return str(refusal)
    scorer = Scorer(model)
    scores = scorer.scores(held.codes)
    evaluation = summarise(held.classes, held.labels, scorer.best(scores), scores.max(axis=1) == 0)
    return _Run(evaluation, len(model.rules), flash, seconds)


def _standing(learner: str, outcomes: Sequence[_Run | str]) -> Standing:
    runs = [each for each in outcomes if isinstance(each, _Run)]
    if len(runs) < len(outcomes):
        return Standing(learner, refusal=next(each for each in outcomes if isinstance(each, str)))
    accuracies, sizes = [run.evaluation.accuracy for run in runs], [run.flash for run in runs]
    return Standing(
        learner,
        accuracy=float(np.mean(accuracies)),
        spread=float(np.std(accuracies, ddof=1)),
        balanced_accuracy=float(np.mean([run.evaluation.balanced_accuracy for run in runs])),
        unmatched=float(np.mean([run.evaluation.unmatched for run in runs])),
        rules=float(np.mean([run.rules for run in runs])),
        flash=None if None in sizes else float(np.mean(np.array(sizes))),
        seconds=float(np.mean([run.seconds for run in runs])),
    )
