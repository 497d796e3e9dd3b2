"""The files of each output format."""

import zlib
from pathlib import Path
from typing import Any, Literal

from rulebit_trainer.files import write_files
from rulebit_trainer.model import Layout, Model, Target
from rulebit_trainer.options import check_choice

from .coding import coding_tables
from .layouts import pack
from .names import Constants, check_name
from .rendering import render
from .tables import Table

Format = Literal["c", "micropython"]


def generate(
    model: Model, format: Format = "c", name: str = "model", layout: Layout | None = None
) -> dict[str, str]:
    """Each file's name and text. The layout defaults to the one that the model was trained for."""
    check_choice("format", format, Format)
    check_name(name)
    layout = layout or model.layout
    packed = pack(model, layout, _target(model, format))
    context = {
        "model": model,
        "name": name,
        "NAME": name.upper(),
        "layout": layout,
        "packed": packed,
        "coding": coding_tables(model),
        "tie_order": Table("tie_order", "", model.tie_order),
        "constants": Constants.of(model),
    }
    if format == "c":
        return {f"{name}.h": render("c/model.h", context), f"{name}.c": render("c/model.c", context)}
    return _micropython_files(name, context, has_scorer=bool(model.rules))


def _micropython_files(name: str, context: dict[str, Any], has_scorer: bool) -> dict[str, str]:
    """The viper file has no tables, so a CRC of its text is all that the module needs to trust it."""
    context = context | {"viper": True, "viper_check": 0}
    viper = {}
    if has_scorer:
        context["viper_check"] = zlib.crc32(render("micropython/viper.py", context).encode()) >> 2
        viper[f"{name}_viper.py"] = render("micropython/viper.py", context)
    return {f"{name}.py": render("micropython/model.py", context | {"viper": False}), **viper}


def write(
    model: Model, folder: Path, format: Format = "c", name: str = "model", layout: Layout | None = None
) -> list[Path]:
    files = {folder / file: text for file, text in generate(model, format, name, layout).items()}
    write_files(files)
    return list(files)


def _target(model: Model, format: Format) -> Target:
    """What to pack for. C that was packed for one target still compiles for any."""
    if format == "micropython":
        return "micropython"
    return "cortex-m0plus" if model.target == "micropython" else model.target
