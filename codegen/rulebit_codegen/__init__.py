"""Turns a model into C, MicroPython, firmware packages and images."""

from .formats import Format, Language, generate, write
from .layouts import LAYOUTS, bit_prices, flash_bytes
from .windowing import window_bytes

__all__ = ["LAYOUTS", "Format", "Language", "bit_prices", "flash_bytes", "generate", "window_bytes", "write"]
