"""The model file: JSON with one input or rule a line. docs/model-file.md describes it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from .errors import InputError
from .files import write_files
from .model import Model

FORMAT = "rulebit-model"
VERSION = 1
MAX_BYTES = 256 << 20


class _Heading(BaseModel, strict=True):
    format: str
    version: int


@cache
def _schema() -> TypeAdapter[Model]:
    return TypeAdapter(Model)


def to_json(model: Model) -> str:
    fields = {"format": FORMAT, "version": VERSION} | _schema().dump_python(model, mode="json")
    tables = {key: fields.pop(key) for key in ("inputs", "rules")}
    lines = [f'  "{key}": {_one_line(value)}' for key, value in fields.items()]
    for key, rows in tables.items():
        lines.append(f'  "{key}": [' + ",".join(f"\n    {_one_line(row)}" for row in rows) + "\n  ]")
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _one_line(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def save_model(model: Model, path: Path) -> None:
    write_files({path: to_json(model)})


def load_model(path: Path) -> Model:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 20} MB, the limit for a model file.")
        text = path.read_text(encoding="utf-8-sig")
        heading = _Heading.model_validate_json(text)
    except OSError as error:
        raise InputError(
            f"Cannot read the model {path}: {error.strerror}. `rulebit train` makes one."
        ) from None
    except (UnicodeDecodeError, ValidationError):
        heading = None
    if heading is None or heading.format != FORMAT or heading.version < 1:
        raise InputError(f"{path} is damaged or is not a rulebit model. Give a file made by `rulebit train`.")
    if heading.version > VERSION:
        raise InputError(
            f"{path} has format version {heading.version}, and this rulebit reads up to {VERSION}. "
            "Upgrade to a newer rulebit."
        )
    try:
        return _schema().validate_json(text, strict=True)
    except ValidationError as error:
        raise InputError(f"{path} is damaged: {_first_problem(error)}. Restore it or train again.") from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    if not problem["loc"]:
        return problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
