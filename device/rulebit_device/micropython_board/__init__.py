"""Flashing a model to a MicroPython board or a CircuitPython drive."""

from pathlib import Path

from rulebit_codegen import generate
from rulebit_trainer.model import Layout, Model

from ..ports import only_board, usb_ports
from . import circuitpython
from .flashing import flash_over_serial
from .result import Flashed

__all__ = ["Flashed", "flash_micropython"]


def flash_micropython(
    model: Model, *, port: str | None = None, name: str = "model", layout: Layout | None = None
) -> Flashed:
    """`port` is a serial port, or the folder of a CircuitPython drive."""
    sources = generate(model, "micropython", name, layout)
    port = port or _find_board()
    if Path(port).is_dir():
        return circuitpython.copy_to_drive(Path(port), name, sources[f"{name}.py"])
    return flash_over_serial(model, port, name, sources)


def _find_board() -> str:
    drives, ports = circuitpython.drives(), usb_ports()
    # A CircuitPython board shows a serial console beside its drive.
    return only_board(drives if len(drives) == len(ports) else drives | ports)
