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


def _fields(model: Model) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION} | _schema().dump_python(model, mode="json")


def to_json(model: Model) -> str:
    fields = _fields(model)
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
        model = _schema().validate_json(text, strict=True)
        problem = _first_odd_key(json.loads(text), _fields(model))
    except ValidationError as error:
        problem = _first_problem(error)
    if problem:
        raise InputError(f"{path} is damaged: {problem}. Restore it or train again.")
    return model


def _first_odd_key(given: Any, complete: Any) -> str | None:
    """A misspelt or lost key would otherwise take its default, and change the model in silence."""
    if given == complete:
        return None
    if isinstance(given, dict):
        if odd := given.keys() ^ complete.keys():
            return f"the key {min(odd)!r} is {'unknown' if min(odd) in given else 'missing'}"
        given, complete = list(given.values()), [complete[key] for key in given]
    return next(filter(None, map(_first_odd_key, given, complete)), None) if isinstance(given, list) else None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    if not problem["loc"]:
        return problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
