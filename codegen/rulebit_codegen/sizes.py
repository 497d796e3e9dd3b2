"""The bytes of code that a scorer, or a window's push, compiles to, without a compiler.

code_sizes.json prices each feature of each scorer on each target. benchmarks/sizes.py fits those prices to
real links, as the tightest sum that no compiler exceeds.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from rulebit_trainer.model import Target

Features = Mapping[str, float]
"""How much a model has of each thing that takes code."""

PRICES_FILE = Path(__file__).with_name("code_sizes.json")


def code_prices(scorer: str, target: Target) -> Mapping[str, float]:
    """Empty for MicroPython, where only tables count."""
    return {} if target == "micropython" else _all_prices()[scorer][target]


def code_bytes(scorer: str, target: Target, features: Features) -> int:
    prices = code_prices(scorer, target)
    return math.ceil(sum(prices.get(name, 0) * amount for name, amount in features.items()))


@cache
def _all_prices() -> dict[str, dict[str, dict[str, float]]]:
    return json.loads(PRICES_FILE.read_bytes())
