"""What a user can ask of training, checked once for every interface."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, get_args

from .errors import InputError, listing
from .model import Decision, Layout, Learner, Target


@dataclass(frozen=True)
class Options:
    learner: Learner = "auto"
    alpha: float = 0.05
    decide: Decision = "s2"
    layout: Layout | None = None
    target: Target = "cortex-m0plus"
    jobs: int = -1  # as joblib counts them: -1 is every core

    def __post_init__(self) -> None:
        check_choice("learner", self.learner, Learner)
        check_choice("decide", self.decide, Decision)
        check_choice("target", self.target, Target)
        if self.layout is not None:
            check_choice("layout", self.layout, Layout)
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise InputError(f"alpha must be above 0 and below 1, not {self.alpha!r}.")


def check_choice(what: str, given: object, choices: Any) -> None:
    """Refuse a value that the Literal type `choices` does not list."""
    if given not in get_args(choices):
        raise InputError(f"There is no {what} {given!r}. Choose from {listing(get_args(choices))}.")
