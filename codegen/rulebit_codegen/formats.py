"""The files of each output format."""

from pathlib import Path
from typing import Literal

from rulebit_trainer.files import write_files
from rulebit_trainer.model import Layout, Model
from rulebit_trainer.options import check_choice

from .coding import coding_tables
from .layouts import pack
from .names import Constants, check_name
from .rendering import render
from .tables import tie_order_table

Format = Literal["c", "micropython"]

_TEMPLATES: dict[Format, dict[str, str]] = {
    "c": {"{}.h": "c/model.h", "{}.c": "c/model.c"},
    "micropython": {"{}.py": "micropython/model.py"},
}


def generate(
    model: Model, format: Format = "c", name: str = "model", layout: Layout | None = None
) -> dict[str, str]:
    """Each file's name and text. The layout defaults to the one that the model was trained for."""
    check_choice("format", format, Format)
    check_name(name)
    layout = layout or model.layout
    context = {
        "model": model,
        "name": name,
        "NAME": name.upper(),
        "layout": layout,
        "packed": pack(model, layout, "micropython" if format == "micropython" else "c"),
        "coding": coding_tables(model),
        "tie_order": tie_order_table(model),
        "constants": Constants.of(model),
    }
    return {file.format(name): render(template, context) for file, template in _TEMPLATES[format].items()}


def write(
    model: Model, folder: Path, format: Format = "c", name: str = "model", layout: Layout | None = None
) -> list[Path]:
    files = {folder / file: text for file, text in generate(model, format, name, layout).items()}
    write_files(files)
    return list(files)
