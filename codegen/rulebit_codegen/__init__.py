"""Turns a model into C and MicroPython."""
