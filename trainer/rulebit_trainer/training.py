"""Runs the learners, compares them on held-out rows, and calibrates the winner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from . import budget, covering, sigdirect
from .calibration import calibrated
from .errors import InputError
from .evaluation import class_counts, warn_of_silent_classes
from .examples import Examples
from .folds import Fold, given_fold, make_folds
from .messages import notes
from .model import Condition, Model, Rule, Trial
from .options import Options
from .prices import Costs
from .scoring import predict
from .sigdirect.mining import useful_jobs
from .sigdirect.trimming import trimmed
from .validation import Verdict, answer
from .weighting import reweighted, weighted
from .workers import on_cluster, run_all

_WEIGHING = "auto", "budget", "sigdirect"  # the others cover rows, and have no weights to fit
_ENOUGH_FOR_A_FIGURE = 25  # held-out rows
_TRIAL_EFFORT = 0.01  # of SigDirect's work limit, on a fold
_CELLS_FOR_FULL_EFFORT = 5_000_000


@dataclass(frozen=True)
class _Entry:
    """A learner's showing on held-out rows, and how to train it on all rows."""

    verdict: Verdict
    finish: Callable[[], Model]
    tried: Sequence[Verdict]


def train(
    examples: Examples,
    options: Options,
    costs: Costs,
    validation: Examples | None = None,
    **names: str | None,
) -> Model:
    """`names` gives the model's `label_name` and `group_name`."""
    examples = weighted(examples, options.class_weight)
    if examples.weights is not None and (options.learner not in _WEIGHING or options.decide[0] != "s"):
        raise InputError(
            "Weights need rules that are summed: the learners auto, budget, or sigdirect with s1 to s3."
        )
    blank = _blank(examples, options, names)
    if options.learner in _WEIGHING:
        _check_budget(blank, costs)
    if validation is not None:
        folds = [given_fold(examples, weighted(validation, options.class_weight))]
    elif not (folds := make_folds(examples)):
        notes.warning(
            f"{len(examples)} rows are too few to hold any out, so nothing shows that the rules hold."
        )
    with on_cluster(options.scheduler):
        return _best_model(examples, folds, blank, options, costs)


def _best_model(examples: Examples, folds: list[Fold], blank: Model, options: Options, costs: Costs) -> Model:
    # A table too small to split can only be judged on itself.
    entries = _enter(examples, folds or [given_fold(examples, examples)], blank, options, costs)
    winner = max(entries, key=lambda entry: entry.verdict.accuracy)
    if options.learner == "auto" and folds and not winner.verdict.beats_guessing(blank.tie_order[0]):
        by_weight = "" if examples.weights is None else ", by weight,"
        notes.warning(
            f"Nothing beat the most common class{by_weight} on held-out rows by more than luck, so the model "
            f"has no rules and always answers {blank.classes[blank.tie_order[0]]!r}."
        )
        model, verdict = blank, Verdict(folds, [answer(blank, fold) for fold in folds])
    else:
        model, verdict = winner.finish(), winner.verdict
        _warn_of_shortcomings(model, examples)
    tried = [(its_model, fold.held) for its_model, fold in zip(verdict.models, verdict.folds, strict=True)]
    model = calibrated(model, examples, tried)
    return _with_findings(model, verdict, entries, costs) if folds else model


def _blank(examples: Examples, options: Options, names: Mapping[str, str | None]) -> Model:
    """The model with no rules."""
    learner = "budget" if options.learner == "auto" else options.learner
    wishes = {"layout": options.chosen_layout, "target": options.target, "flash": options.flash}
    return examples.model((), learner=learner, alpha=float(options.alpha), **wishes, **names)


def _warn_of_shortcomings(model: Model, examples: Examples) -> None:
    if model.rules:
        warn_of_silent_classes(model.classes, examples.labels, predict(model, examples.codes))
    else:
        fitting = "" if model.flash is None else f" that fits in {model.flash} bytes"
        notes.warning(f"Found no significant rule{fitting}, so the model always gives the most common class.")
    if not model.search_complete:
        notes.warning("The search was cut at its limits: the model is usable, but may lack longer rules.")


def _with_findings(model: Model, verdict: Verdict, entries: list[_Entry], costs: Costs) -> Model:
    tried = [(each, each is entry.verdict) for entry in entries for each in entry.tried]
    trials = [_trial(*each, costs) for each in tried] if len(tried) > 1 else []
    return replace(
        model,
        held_out_accuracy=float((verdict.predicted == verdict.labels).mean()),
        held_out_counts=class_counts(len(model.classes), verdict.labels, verdict.predicted),
        trials=tuple(dict.fromkeys(trials)),
    )


def _enter(
    examples: Examples, folds: list[Fold], blank: Model, options: Options, costs: Costs
) -> list[_Entry]:
    """The learners that `options` asks for, the one that wins a tie first."""
    if options.learner not in ("auto", "budget") and len(folds[0].held) >= _ENOUGH_FOR_A_FIGURE:
        folds = folds[:1]  # nothing is chosen on them
    if options.learner not in _WEIGHING:
        return [_enter_covering(examples, folds, blank, options, costs)]
    effort = _trial_effort(examples, options)
    tasks = [partial(_sigdirect, fold.train, blank, options, effort) for fold in folds]
    mined, entries = run_all(tasks, useful_jobs(examples, options)), []
    if options.learner != "budget":
        verdict = Verdict(
            folds, [answer(trimmed(m, costs), fold) for m, fold in zip(mined, folds, strict=True)]
        )
        entries.append(
            _Entry(verdict, lambda: trimmed(_sigdirect(examples, blank, options, 1.0), costs), [verdict])
        )
    if options.learner != "sigdirect":
        plan = budget.plan(folds, blank, costs, [model.rules for model in mined], options.jobs)
        entries.append(_Entry(plan.verdict, partial(plan.carry_out, examples, costs), plan.by_size))
    return entries


def _trial_effort(examples: Examples, options: Options) -> float:
    """On a large table a brief search is far worse than a full one, and would understate SigDirect."""
    share = examples.codes.size / _CELLS_FOR_FULL_EFFORT if options.learner == "sigdirect" else 0
    return min(max(share, _TRIAL_EFFORT), 1.0)


def _enter_covering(
    examples: Examples, folds: list[Fold], blank: Model, options: Options, costs: Costs
) -> _Entry:
    tasks = [partial(covering.learn, rows, options) for rows in (examples, *(fold.train for fold in folds))]
    model, *tried = (_with_rules(blank, found) for found in run_all(tasks, options.jobs))
    if not costs.fits(model):
        raise InputError(
            f"The {options.learner} model is over the budget of {blank.flash} bytes, and dropping rules "
            f"would undo its coverage. Use the budget learner, or the smallest budget that works: "
            f"{costs.flash_bytes(model)} bytes."
        )
    verdict = Verdict(folds, [answer(*pair) for pair in zip(tried, folds, strict=True)])
    return _Entry(verdict, lambda: model, [verdict])


def _sigdirect(examples: Examples, blank: Model, options: Options, effort: float) -> Model:
    return reweighted(_with_rules(blank, sigdirect.learn(examples, options, effort=effort)), examples)


def _with_rules(blank: Model, found: Model) -> Model:
    learned = ("rules", "learner", "decide", "combine", "top", "search_complete")
    return replace(blank, **{field: getattr(found, field) for field in learned})


def _trial(verdict: Verdict, chosen: bool, costs: Costs) -> Trial:
    model = verdict.models[0]
    return Trial(
        model.learner, len(model.rules), costs.flash_bytes(model), round(verdict.accuracy, 5), chosen
    )


def _check_budget(blank: Model, costs: Costs) -> None:
    """Refuse a budget that holds not even one rule, on whichever input and cut that rule may fall."""
    if blank.flash is None:
        return
    last = len(blank.inputs) - 1
    test = Condition(last, "==", 0) if blank.inputs[last].categories else Condition(last, "missing")
    if blank.inputs[last].kind != "category":
        test = Condition(last, ">=", 12345)
    needed = costs.flash_bytes(replace(blank, rules=(Rule((test,), len(blank.classes) - 1, 15),)))
    if blank.flash < needed:
        raise InputError(
            f"No rule fits in {blank.flash} bytes on {blank.target} in the {blank.layout} layout. "
            f"The smallest budget that works is {needed} bytes."
        )
