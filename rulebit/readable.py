"""Rules as users see them, and edit them."""

import math
from dataclasses import dataclass
from typing import Self

from rulebit_codegen import flash_bytes
from rulebit_trainer.editing import edited
from rulebit_trainer.errors import InputError, counted
from rulebit_trainer.model import Label, Model, Rule
from rulebit_trainer.wording import condition_text, decision_text, p_text, quoted, rule_text, shown


@dataclass(frozen=True)
class ReadableRule:
    """One rule and its evidence. `correct` of the `covered` training rows have the class `label`.

    A rule that was typed and has not been counted covers no rows.
    """

    text: str
    conditions: tuple[str, ...]
    label: Label
    weight: int
    covered: int
    correct: int
    support: float
    confidence: float
    p: float
    log_p: float
    count: int

    @classmethod
    def of(cls, model: Model, rule: Rule) -> Self:
        return cls(
            text=rule_text(model, rule),
            conditions=tuple(condition_text(model.inputs[c.input], c) for c in shown(model, rule.conditions)),
            label=model.classes[rule.label],
            weight=rule.weight,
            covered=rule.covered,
            correct=rule.correct,
            support=rule.correct / model.training_rows,
            confidence=rule.confidence,
            p=math.exp(rule.log_p),
            log_p=rule.log_p,
            count=rule.count,
        )

    def __repr__(self) -> str:
        if not self.covered:
            return f"{self.text}  # not counted"
        evidence = f"support {self.correct} ({self.support:.1%}), confidence {self.confidence:.1%}"
        return f"{self.text}  # {evidence}, p {p_text(self.log_p)}"


def rules_text(model: Model) -> str:
    """The text form, which `with_rules` reads back."""
    lines = [
        f"# {counted(len(model.rules), 'rule')} for {quoted(model.label_name)}. {decision_text(model)}",
        f"# If no rule holds, the answer is {quoted(model.classes[model.tie_order[0]])}.",
        "# p is not corrected for the number of rules tried.",
        *(repr(ReadableRule.of(model, rule)) for rule in model.rules),
    ]
    return "\n".join(lines) + "\n"


def with_rules(model: Model, text: str) -> Model:
    """The model with the rules of `text` in place of its own. They must fit its flash budget."""
    new = edited(model, text)
    if new.flash is not None:
        check_budget(new, flash_bytes(new))
    return new


def check_budget(model: Model, needed: int) -> None:
    if model.flash is not None and needed > model.flash:
        raise InputError(
            f"These rules need {needed:,} bytes on {model.target}, and the budget is {model.flash:,}. "
            f"Drop a rule, use cuts that other rules use, or raise the budget with --flash {needed}."
        )
