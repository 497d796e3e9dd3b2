"""Turns a model into C and MicroPython."""

from .formats import Format, generate, write
from .layouts import LAYOUTS, bit_prices, flash_bytes

__all__ = ["LAYOUTS", "Format", "bit_prices", "flash_bytes", "generate", "write"]
