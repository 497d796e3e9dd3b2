"""One self-contained HTML page on a model. docs/report.md describes it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray

from rulebit_codegen import flash_bytes
from rulebit_trainer import wording
from rulebit_trainer.evaluation import Evaluation, class_results, evaluate
from rulebit_trainer.labels import UNKNOWN, index_among
from rulebit_trainer.matching import matches
from rulebit_trainer.model import Model, Rule

from .. import printing
from ..readable import ReadableRule
from .distributions import distributions
from .trade_off import trade_off

_MOST_CLASSES_IN_A_MATRIX = 30
_MOST_MISTAKES = 30
_RULES_TO_RECOGNISE_ROWS_BY = 32


class RuleRow(NamedTuple):
    rule: ReadableRule
    conditions: str
    class_index: int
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
    result, truth = evaluate(model, codes, labels), index_among(model.classes, labels)
    columns, bound = np.asfortranarray(codes), flash_bytes(model)
    page = _environment().get_template("report.html.j2")
    return page.render(
        model=model,
        unit="windows" if model.window else "rows",
        on_training_rows=on_training_rows,
        result=result,
        unknown=int(np.count_nonzero(truth == UNKNOWN)),
        held_out=class_results(model.classes, model.held_out_counts),
        has_matrix=len(model.classes) <= _MOST_CLASSES_IN_A_MATRIX,
        mistakes=_commonest_mistakes(result),
        decision=wording.decision_text(model),
        rules=[_rule_row(model, rule, columns, truth) for rule in model.rules],
        trade_off=trade_off(model.trials, bound),
        inputs=distributions(model, columns, truth),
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
    return 2 * sum(int(matches(model, rule, codes).sum()) == rule.covered for rule in counted) >= len(counted)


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


def _rule_row(model: Model, rule: Rule, codes: NDArray[np.int16], truth: NDArray[np.int32]) -> RuleRow:
    held = truth[matches(model, rule, codes)]
    confidence = float(np.mean(held == rule.label)) if len(held) else None
    conditions = wording.conditions_text(model, rule.conditions)
    return RuleRow(ReadableRule.of(model, rule), conditions, rule.label, len(held), confidence)


def _commonest_mistakes(result: Evaluation) -> list[tuple[int, int, int]]:
    """The true class, the answer, and how many rows."""
    wrong = np.array(result.confusion)
    np.fill_diagonal(wrong, 0)
    places = np.argsort(-wrong, axis=None, kind="stable")[:_MOST_MISTAKES].tolist()
    pairs = (divmod(place, len(wrong)) for place in places)
    return [(own, answer, int(wrong[own, answer])) for own, answer in pairs if wrong[own, answer]]
