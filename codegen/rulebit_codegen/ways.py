"""The ways to decide, as words and as flash. Their code is in each language's ways.j2."""

from typing import NamedTuple

from rulebit_trainer.model import BEST_UNIT, Model, Target


class Surcharge(NamedTuple):
    """Bytes of C beyond what the layout takes to sum. `benchmarks/sizes.py --combine` checks them."""

    base: int = 0
    vote: int = 0  # in branches, where each is a call
    test: int = 0  # in branches, which have fewer registers between calls


_BEST, _MEAN = Surcharge(280, 12, 2), Surcharge(420, 12, 2)
_BEST_ON_AVR, _MEAN_ON_AVR = Surcharge(400, 12, 4), Surcharge(700, 12, 8)


def surcharge(model: Model, target: Target) -> Surcharge:
    if model.combine == "sum" or target == "micropython":
        return Surcharge()
    best, mean = (_BEST_ON_AVR, _MEAN_ON_AVR) if target == "atmega328p" else (_BEST, _MEAN)
    return best if model.combine == "best" else mean


def score_text(model: Model) -> str:
    if model.combine == "sum":
        return "the summed weights of the rules that fire"
    if model.combine == "best":
        return (
            f"the highest weight of the rules that fire, times {BEST_UNIT}, "
            f"plus their number (at most {BEST_UNIT - 1})"
        )
    which = f"{model.top} highest " if model.top else ""
    return f"the mean of the {which}weights of the rules that fire, rounded down"
