"""`rulebit flash`."""

import sys
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

import typer
from typer import Option

from rulebit_trainer.errors import InputError

from . import printing
from .arguments import AsJson, ModelFile, Name, OtherLayout
from .console import working

# A board reports only the figures that it can measure.
_FIGURES = {
    "form": ("form", "{}"),
    "flash": ("flash", "{:,} bytes"),
    "ram": ("static RAM", "{:,} bytes"),
    "microseconds": ("time a call", "{:,.1f} microseconds"),
    "worst_microseconds": ("time, worst call", "{:,} microseconds"),
    "free_heap": ("free heap", "{:,} bytes"),
}


def flash(
    model: ModelFile,
    port: Annotated[
        str | None,
        Option(metavar="P", help="A serial port or a CIRCUITPY drive.", show_default="the only board on USB"),
    ] = None,
    board: Annotated[
        str | None, Option(metavar="B", help="An Arduino board, such as uno. Replaces its program.")
    ] = None,
    yes: Annotated[bool, Option("--yes", help="Replace an Arduino's program without asking.")] = False,
    name: Name = "model",
    layout: OtherLayout = None,
    as_json: AsJson = False,
) -> None:
    """Put the model on a board, and check it there against the desktop."""
    with working():
        from rulebit_trainer.model_file import load_model

        loaded = load_model(model)
        if board is None:
            from rulebit_device.micropython_board import flash_micropython

            result = asdict(flash_micropython(loaded, port=port, name=name, layout=layout))
        else:
            from rulebit_device.arduino import flash_arduino

            confirm = partial(_confirm, yes=yes)
            result = asdict(
                flash_arduino(loaded, board=board, port=port, name=name, layout=layout, confirm=confirm)
            )
    (printing.as_json if as_json else _print)(result)


def _confirm(warning: str, yes: bool) -> bool:
    print(f"Warning: {warning}", file=sys.stderr)
    if yes:
        return True
    if not sys.stdin.isatty():
        raise InputError("There is no terminal to ask on. Give --yes to replace the board's program.")
    return typer.confirm("Go on?", err=True)


def _print(result: dict[str, Any]) -> None:
    print(f"Flashed {result['port']} ({result.get('firmware') or result['board']}):")
    rows = [(file, f"{size:,} bytes") for file, size in result.get("files", {}).items()]
    for key, (title, form) in _FIGURES.items():
        if result.get(key) is not None:
            rows.append((title, form.format(result[key])))
    checked = f"{result['vectors']:,}, all as on the desktop" if result["vectors"] else "none run on a drive"
    printing.table([*rows, ("vectors", checked)], align="<")
