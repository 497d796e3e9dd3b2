"""What rules cost on the device. The compiler knows; the trainer is told, since it cannot import it."""

from collections.abc import Callable
from typing import NamedTuple

from .model import Model


class BitPrices(NamedTuple):
    """What one more of each costs, in bits."""

    vote: float  # a rule on a path of tests that another rule has
    test: float  # a test of a cut that is in use
    cut: float  # a cut that no rule has
    flip: float  # the other side of a test that another rule makes
    toll: float = 0.0  # no flash: what a layout made for speed would give to spare every call one test
    new_class: float = 0.0  # what the first rule of a class costs beyond its vote


class Costs(NamedTuple):
    """Both read the layout and the target from the model."""

    flash_bytes: Callable[[Model], int]
    bit_prices: Callable[[Model], BitPrices]

    def fits(self, model: Model) -> bool:
        return model.flash is None or self.flash_bytes(model) <= model.flash
