"""The ways to lay a model out. Each has a module that packs it, and a template for each language."""

from collections.abc import Callable, Mapping
from typing import Protocol

from rulebit_trainer.model import Layout, Model
from rulebit_trainer.options import check_choice

from . import masks
from .tables import Language, Table


class Packed(Protocol):
    @property
    def tables(self) -> Mapping[str, Table]: ...


_PACKERS: dict[Layout, Callable[[Model, Language], Packed]] = {"masks": masks.pack}
LAYOUTS = tuple(_PACKERS)


def pack(model: Model, layout: Layout, language: Language) -> Packed:
    check_choice("layout", layout, Layout)
    return _PACKERS[layout](model, language)
