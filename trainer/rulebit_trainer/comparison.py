"""Every learner and a decision tree, on the same folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import NamedTuple, get_args

import numpy as np

from .errors import InputError
from .evaluation import Evaluation, answers, summarise
from .examples import Examples
from .folds import Fold, make_folds
from .jit import running_time
from .messages import progress, silenced
from .model import Learner
from .options import Options
from .prices import Costs
from .training import train
from .tree import Tree
from .workers import on_cluster, run_all

TREE = "decision tree"


@dataclass(frozen=True)
class Standing:
    """Means over the folds; `spread` is the standard deviation of their accuracies."""

    learner: str
    budget: int | None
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


def compare(
    examples: Examples, options: Options, budgets: Sequence[int | None], costs: Costs
) -> tuple[list[Standing], int]:
    """Each learner's standing at each budget, and the number of folds."""
    folds = make_folds(examples, every_part=True)
    if not folds:
        raise InputError(f"{len(examples)} rows are too few to compare learners on held-out rows.")
    entrants = [(learner, budget) for budget in budgets for learner in (*get_args(Learner), TREE)]
    alone = replace(options, jobs=1, scheduler=None)
    tasks = [
        partial(_run, learner, fold, replace(alone, flash=budget), costs)
        for learner, budget in entrants
        for fold in folds
    ]
    with silenced(), on_cluster(options.scheduler):
        runs = iter(run_all(tasks, options.jobs))
    return [_standing(*entrant, [next(runs) for _ in folds]) for entrant in entrants], len(folds)


def _run(learner: str, fold: Fold, options: Options, costs: Costs) -> _Run | str:
    """A learner's figures on one fold, or why it has none."""
    progress.info("Trying %s", learner)
    if learner == TREE:
        # scikit-learn cannot be stopped, so Ctrl-C leaves it behind, on a thread that nothing waits for.
        with ThreadPool(1) as pool:
            return pool.apply(_run_tree, (fold, options, costs))
    started, held = running_time(), fold.held
    try:
        model = train(fold.train, replace(options, learner=learner), costs)  # type: ignore[arg-type]
        seconds, flash = running_time() - started, costs.flash_bytes(model)
    except InputError as refusal:
        return str(refusal)
    evaluation = summarise(held.classes, held.labels, *answers(model, held.codes))
    return _Run(evaluation, len(model.rules), flash, seconds)


def _run_tree(fold: Fold, options: Options, costs: Costs) -> _Run:
    started, held = running_time(), fold.held
    tree = Tree.fit(fold.train, options, costs)
    seconds, predicted = running_time() - started, tree.predict(held)
    evaluation = summarise(held.classes, held.labels, predicted, np.zeros(len(held), bool))
    return _Run(evaluation, tree.leaves, tree.flash, seconds)


def _standing(learner: str, budget: int | None, outcomes: Sequence[_Run | str]) -> Standing:
    runs = [each for each in outcomes if isinstance(each, _Run)]
    if len(runs) < len(outcomes):
        return Standing(learner, budget, refusal=next(each for each in outcomes if isinstance(each, str)))
    accuracies, sizes = [run.evaluation.accuracy for run in runs], [run.flash for run in runs]
    return Standing(
        learner,
        budget,
        accuracy=float(np.mean(accuracies)),
        spread=float(np.std(accuracies, ddof=1)),
        balanced_accuracy=float(np.mean([run.evaluation.balanced_accuracy for run in runs])),
        unmatched=float(np.mean([run.evaluation.unmatched for run in runs])),
        rules=float(np.mean([run.rules for run in runs])),
        flash=None if None in sizes else float(np.mean(np.array(sizes))),
        seconds=float(np.mean([run.seconds for run in runs])),
    )
