"""The ways to lay a model out. Each has a module that packs it, and a template for each language."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from rulebit_trainer.model import Condition, Layout, Model, Rule, Target
from rulebit_trainer.options import check_choice
from rulebit_trainer.prices import BitPrices

from . import branches, lists, masks
from .sizes import Features, code_bytes
from .tables import Table
from .windowing import Windowing


class Packed(Protocol):
    @property
    def scorer(self) -> str: ...

    @property
    def features(self) -> Features: ...

    @property
    def table_bytes(self) -> int: ...

    @property
    def tables(self) -> Mapping[str, Table]: ...

    @property
    def flash_bytes(self) -> int: ...


class PackedRules(Packed, Protocol):
    @property
    def prices(self) -> BitPrices: ...


@dataclass(frozen=True)
class NoRules:
    """In any layout, predict then returns a constant."""

    target: Target
    tables: Mapping[str, Table] = field(default_factory=dict)
    scorer = "no rules"
    table_bytes = 0

    @property
    def features(self) -> Features:
        return {"base": 1}

    @property
    def flash_bytes(self) -> int:
        return code_bytes(self.scorer, self.target, self.features)


_PACKERS: dict[Layout, Callable[[Model, Target], PackedRules]] = {
    "masks": masks.pack,
    "lists": lists.pack,
    "branches": branches.pack,
}
LAYOUTS = tuple(_PACKERS)


def pack(model: Model, layout: Layout, target: Target) -> Packed:
    check_choice("layout", layout, Layout)
    return _PACKERS[layout](model, target) if model.rules else NoRules(target)


def pack_as_c(model: Model, layout: Layout) -> Packed:
    """C that was packed for one target still compiles for any."""
    return pack(model, layout, "cortex-m0plus" if model.target == "micropython" else model.target)


def flash_bytes(model: Model) -> int:
    """The most that predict and all that it links take at -Os, in the model's layout and on its target.

    For a model of windows, that is push, with the feature code.
    """
    windowing = Windowing.of(model)
    rules = pack(model, model.layout, model.target).flash_bytes
    return rules + (windowing.flash_bytes(model.target) if windowing else 0)


def bit_prices(model: Model) -> BitPrices:
    """What one more of each part would add to a model of this shape."""
    return _PACKERS[model.layout](model if model.rules else _typical(model), model.target).prices


def _typical(model: Model) -> Model:
    """The model with made-up rules, about as many as fit in 512 bytes."""
    conditions = []
    for number in range(32):
        index = number * len(model.inputs) // 32
        if count := len(model.inputs[index].categories):
            conditions.append(Condition(index, "==", number % count))
        elif model.inputs[index].kind != "category":
            conditions.append(Condition(index, ">=", 7 * number))
    paths = [(first, second) for first in conditions for second in conditions[:3]]
    rules = [Rule(path, number % len(model.classes), 7) for number, path in enumerate(paths)]
    return replace(model, rules=tuple(rules) or (Rule((Condition(0, "missing"),), 0, 7),))
