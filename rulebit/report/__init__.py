"""One self-contained HTML page on a model. docs/report.md describes it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

from rulebit_codegen import flash_bytes
from rulebit_trainer import wording
from rulebit_trainer.counting import rule_counts
from rulebit_trainer.evaluation import Evaluation, class_results, evaluate
from rulebit_trainer.labels import UNKNOWN, index_among
from rulebit_trainer.messages import progress
from rulebit_trainer.model import Model, Rule

from .. import printing
from .distributions import distributions, input_uses
from .trade_off import trade_off

_MOST_MISTAKES = 30
_RULES_AT_A_TIME = 500  # a browser takes a second to lay out a few thousand
_RULES_TO_RECOGNISE_ROWS_BY = 32


class RuleRow(NamedTuple):
    rule: Rule
    conditions: str
    covered: int  # of the report's rows
    confidence: float | None


def render(
    model: Model,
    codes: NDArray[np.int16],
    labels: NDArray[Any],
    emulation: Mapping[str, Any] | None,
    on_training_rows: bool,
) -> str:
    """The page for `model` on labelled rows. Without an `emulation`, its cost is a bound on the size."""
    progress.info("Making the report")
    result, truth = evaluate(model, codes, labels), index_among(model.classes, labels)
    bound, uses = flash_bytes(model), input_uses(model)
    page = _environment().get_template("report.html.j2")
    return page.render(
        model=model,
        unit="windows" if model.window else "rows",
        on_training_rows=on_training_rows,
        result=result,
        unknown=int(np.count_nonzero(truth == UNKNOWN)),
        held_out=class_results(model.classes, model.held_out_counts),
        has_matrix=len(model.classes) <= printing.MOST_CLASSES_IN_A_MATRIX,
        mistakes=_commonest_mistakes(result),
        decision=wording.decision_text(model),
        rules=_rule_rows(model, None if on_training_rows else rule_counts(model, codes, truth)),
        rules_at_a_time=_RULES_AT_A_TIME,
        trade_off=trade_off(model.trials, bound),
        used_inputs=len(uses),
        charts=distributions(model, uses, codes, truth),
        bound=bound,
        emulation=emulation,
        costs=printing.cost_rows(emulation or {}),
    )


def are_training_rows(model: Model, codes: NDArray[np.int16], labels: NDArray[Any]) -> bool:
    """Whether the rows have the counts that the model records, for its classes and for most of its rules."""
    truth = index_among(model.classes, labels)
    if tuple(np.bincount(truth[truth != UNKNOWN], minlength=len(model.classes))) != model.class_counts:
        return False
    counted = [rule for rule in model.rules if rule.covered][:_RULES_TO_RECOGNISE_ROWS_BY]
    counts = rule_counts(replace(model, rules=tuple(counted)), codes, truth)
    agreeing = sum(rule.covered == covered for rule, (covered, _) in zip(counted, counts, strict=True))
    return 2 * agreeing >= len(counted)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "number": "{:,}".format,
        "percent": printing.percent,
        "p": wording.p_text,
        "name": _name,
    }
    return environment


def _name(name: object) -> str:
    """As it is, unless a page would hide part of it."""
    text = str(name)
    return text if text and text.isprintable() and text == text.strip() else wording.quoted(text)


def _rule_rows(model: Model, counts: list[list[int]] | None) -> Iterator[RuleRow]:
    for rule, (covered, correct) in zip(model.rules, counts or repeat((0, 0)), strict=False):
        conditions = wording.conditions_text(model, rule.conditions)
        yield RuleRow(rule, conditions, covered, correct / covered if covered else None)


def _commonest_mistakes(result: Evaluation) -> list[tuple[int, int, int]]:
    """The true class, the answer, and how many rows."""
    wrong = np.array(result.confusion)
    np.fill_diagonal(wrong, 0)
    places = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES].tolist()
    pairs = (divmod(place, len(wrong)) for place in places)
    return [(own, answer, int(wrong[own, answer])) for own, answer in pairs if wrong[own, answer]]
