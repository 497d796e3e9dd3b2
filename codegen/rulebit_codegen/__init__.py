"""Turns a model into C and MicroPython."""

from .formats import Format, generate, write
from .layouts import LAYOUTS

__all__ = ["LAYOUTS", "Format", "generate", "write"]
