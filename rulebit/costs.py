"""Tells the trainer what the compiler's output costs."""

from rulebit_codegen import bit_prices, flash_bytes
from rulebit_trainer.prices import Costs

COSTS = Costs(flash_bytes, bit_prices)
