"""What a user can ask of training, checked once for every interface."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args

from .errors import InputError, listing
from .model import MAX_TOP, Decision, Layout, Learner, Target

Pruning = Literal["instance", "coverage"]


@dataclass(frozen=True)
class Options:
    learner: Learner = "auto"
    flash: int | None = None
    alpha: float = 0.05
    decide: Decision = "s2"
    prune: Pruning = "instance"
    top: int = 3  # these three are CMR's
    min_support: float = 0.01
    min_confidence: float = 0.95
    layout: Layout | None = None
    target: Target = "cortex-m0plus"
    class_weight: str | Mapping[Any, float] | None = None
    jobs: int = -1  # as joblib counts them: -1 is every core
    scheduler: str | None = None  # the address of a Dask cluster

    def __post_init__(self) -> None:
        check_choice("learner", self.learner, Learner)
        check_choice("decide", self.decide, Decision)
        check_choice("target", self.target, Target)
        if self.layout is not None:
            check_choice("layout", self.layout, Layout)
        if not (isinstance(self.alpha, Real) and 0 < self.alpha < 1):
            raise InputError(f"alpha must be above 0 and below 1, not {self.alpha!r}.")
        check_choice("prune", self.prune, Pruning)
        if not (isinstance(self.top, Integral) and 1 <= self.top <= MAX_TOP):
            raise InputError(f"top must be a whole number from 1 to {MAX_TOP}, not {self.top!r}.")
        for name, share in (("min_support", self.min_support), ("min_confidence", self.min_confidence)):
            if not (isinstance(share, Real) and 0 <= share <= 1):
                raise InputError(f"{name} must be from 0 to 1, not {share!r}.")
        if self.learner in ("auto", "budget") and self.decide[0] != "s":
            raise InputError(
                f"{self.decide} is a way for SigDirect to decide. Choose the learner sigdirect too."
            )
        if not isinstance(self.jobs, Integral) or self.jobs == 0:
            raise InputError(f"jobs must be a number of cores, or -1 for all, not {self.jobs!r}.")
        if not (self.scheduler is None or (isinstance(self.scheduler, str) and self.scheduler)):
            raise InputError(f"scheduler must be an address such as tcp://HOST:8786, not {self.scheduler!r}.")

    @property
    def chosen_layout(self) -> Layout:
        return self.layout or ("masks" if self.flash is None else "lists")


def parse_flash(given: object) -> int | None:
    """Bytes, from 900 or "900" or "2k"."""
    if given is None:
        return None
    if match := re.fullmatch(r"(\d+)(?:\.0)? ?b?|(\d+(?:\.\d+)?) ?k(?:i?b)?", str(given).strip().lower()):
        return int(match[1]) if match[1] else int(float(match[2]) * 1024)
    raise InputError(f"flash must be a number of bytes, such as 900 or 2k, not {given!r}.")


def check_choice(what: str, given: object, choices: Any) -> None:
    """Refuse a value that the Literal type `choices` does not list."""
    if given not in get_args(choices):
        raise InputError(f"There is no {what} {given!r}. Choose from {listing(get_args(choices))}.")
