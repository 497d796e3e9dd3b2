"""Rules as users see them."""

import math
from dataclasses import dataclass
from typing import Self

from rulebit_trainer.model import Label, Model, Rule
from rulebit_trainer.wording import condition_text, p_text, rule_text, simplified


@dataclass(frozen=True)
class ReadableRule:
    """One rule and its evidence. `correct` of the `covered` training rows have the class `label`."""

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
            conditions=tuple(condition_text(model.inputs[c.input], c) for c in simplified(rule.conditions)),
            label=model.classes[rule.label],
            weight=rule.weight,
            covered=rule.covered,
            correct=rule.correct,
            support=rule.correct / sum(model.class_counts),
            confidence=rule.confidence,
            p=math.exp(rule.log_p),
            log_p=rule.log_p,
            count=rule.count,
        )

    def __repr__(self) -> str:
        evidence = f"support {self.correct} ({self.support:.1%}), confidence {self.confidence:.1%}"
        return f"{self.text}  # {evidence}, p {p_text(self.log_p)}"
