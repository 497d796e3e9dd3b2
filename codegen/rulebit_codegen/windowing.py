"""What a model of windows adds: the state that holds the samples, and the table of the features in use."""

from dataclasses import dataclass, replace
from functools import cached_property

from rulebit_trainer.model import Model, Target, Window

from .sizes import Features, code_bytes
from .tables import Table, by_name

WAITING = -1
_NEEDS = {"range": ("min", "max"), "deviation": ("mean",), "crossings": ("mean",), "slope": ("mean",)}
_PURPOSES = {
    "offset": "Taken from the shifted total.",
    "input": "The feature's place in x.",
    "channel": "Its channel's place in a stored sample.",
    "total": "Its place in totals. A difference counts on from the last place, by its block's length.",
    "shift": "The bits that its total drops.",
}


def channel_model(model: Model) -> Model:
    """A model whose inputs are what `encode` takes: the channels, if there is a window."""
    return replace(model, inputs=model.window.channels, rules=(), window=None) if model.window else model


def used_inputs(model: Model) -> list[int]:
    return sorted({condition.input for rule in model.rules for condition in rule.conditions})


def window_bytes(model: Model) -> int:
    """The size of the C struct that holds a window's state, or 0 for a model without a window."""
    windowing = Windowing.of(model)
    return windowing.state_bytes if windowing else 0


@dataclass(frozen=True)
class Windowing:
    window: Window
    inputs: list[int]  # those in use, channel by channel

    @staticmethod
    def of(model: Model) -> "Windowing | None":
        if not (window := model.window):
            return None
        return Windowing(window, sorted(used_inputs(model), key=lambda at: window.features[at].channel))

    @cached_property
    def channels(self) -> list[int]:
        """Those that are stored."""
        return sorted({self.window.features[at].channel for at in self.inputs})

    @property
    def cells(self) -> int:
        return self.window.size * len(self.channels)

    @property
    def counter_bytes(self) -> int:
        return 2 if self.cells < 2**16 else 4

    @property
    def state_bytes(self) -> int:
        return 2 * self.counter_bytes + 2 * self.cells + -2 * self.cells % self.counter_bytes

    @cached_property
    def kinds(self) -> list[str]:
        """Those in use, in the order of `totals`. A difference is last."""
        used = {self.window.features[at].kind for at in self.inputs}
        return sorted(used, key=lambda kind: (kind == "difference", kind))

    @cached_property
    def computed(self) -> set[str]:
        return {each for kind in self.kinds for each in (kind, *_NEEDS.get(kind, ()))}

    @cached_property
    def columns(self) -> dict[str, list[int]]:
        features = [self.window.features[at] for at in self.inputs]
        return {
            "offset": [each.offset for each in features],
            "input": self.inputs,
            "channel": [self.channels.index(each.channel) for each in features],
            "total": [self.kinds.index(each.kind) + each.block - 1 for each in features],
            "shift": [each.shift for each in features],
        }

    @cached_property
    def tables(self) -> dict[str, Table]:
        """Widest first, so that a row needs least padding. A column of one value is left to the code."""
        tables = [
            Table(f"feature_{name}", _PURPOSES[name], values)
            for name, values in self.columns.items()
            if len(set(values)) > 1
        ]
        return by_name(*sorted(tables, key=lambda table: -table.width))

    def table_bytes(self, target: Target) -> int:
        widths = [table.width for table in self.tables.values()]
        padding = 0 if target in ("atmega328p", "micropython") else -sum(widths) % max(widths, default=1)
        return (sum(widths) + padding) * len(self.inputs)

    @property
    def code_features(self) -> Features:
        return {
            "base": 1,
            "features": bool(self.inputs),
            "table": bool(self.tables),
            "channels": len(self.channels),
            "several channels": len(self.channels) > 1,
            "far channels": sum(channel >= 30 for channel in self.channels),
            "over 120 cells": self.cells > 120,
            "over 2000 cells": self.cells > 2000,
            "over 30 inputs": len(self.window.features) > 30,
            "over 200 inputs": len(self.window.features) > 200,
            "levels": bool(self.computed - {"difference"}),
            "centred": bool(self.computed & {"deviation", "crossings"}),
            **dict.fromkeys(self.computed, 1),
        }

    def flash_bytes(self, target: Target) -> int:
        """What push and all that it links add to predict."""
        return self.table_bytes(target) + code_bytes("window", target, self.code_features)
