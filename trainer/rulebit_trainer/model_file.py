"""The model file: JSON with one input or rule a line. docs/model-file.md describes it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from .errors import InputError, brief
from .files import write_files
from .limits import MAX_CLASSES, MAX_COLUMNS, MAX_MODEL_BYTES, MAX_RULES
from .model import Model, Rule

FORMAT = "rulebit-model"
VERSION = 1

_BATCH = 2000  # rules a call of pydantic, which Ctrl-C cannot interrupt
_schema = cache(TypeAdapter[Any])
_one_line = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

Fields = dict[str, Any]
Place = tuple[str | int, ...]


def save_model(model: Model, path: Path) -> None:
    write_files({path: to_json(model)})


def load_model(path: Path) -> Model:
    fields = _parse(path)
    format, version = fields.pop("format", None), fields.pop("version", None)
    if format != FORMAT:
        raise _not_a_model(path, f"its format is not {FORMAT}")
    if not (isinstance(version, int | float) and version >= 1):
        raise _not_a_model(path, "its version is no number from 1 up")
    if version > VERSION:
        raise InputError(
            f"{path} has format version {brief(str(version))}, and this rulebit reads up to {VERSION}. "
            "Upgrade to a newer rulebit."
        )
    _check_limits(str(path), fields)
    try:
        return _model_of(fields)
    except InputError as error:
        raise InputError(f"{path} is damaged: {brief(str(error))}. Restore it or train again.") from None


def to_json(model: Model) -> str:
    """The file's text. What `load_model` would refuse is an InputError."""
    _check_limits("The model cannot be saved: it", vars(model))
    fields: Fields = {"format": FORMAT, "version": VERSION, **_outline(model)}
    fields["rules"] = _plain_rules(model.rules)
    tables = {key: fields.pop(key) for key in ("inputs", "rules")}
    lines = [f'  "{key}": {_one_line(value)}' for key, value in fields.items()]
    for key, rows in tables.items():
        lines.append(f'  "{key}": [' + ",".join(f"\n    {_one_line(row)}" for row in rows) + "\n  ]")
    text = "{\n" + ",\n".join(lines) + "\n}\n"
    _check_size("The model cannot be saved: it", len(text.encode()))
    return text


def read_within_limit(path: Path, advice: str) -> bytes:
    """A model file or a text of rules. A pipe has no size, so reading stops at the limit too."""
    try:
        _check_size(str(path), path.stat().st_size)
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {advice}") from None
    _check_size(str(path), len(content))
    return content


def _check_size(subject: str, size: int) -> None:
    if size > MAX_MODEL_BYTES:
        raise InputError(f"{subject} takes more than {MAX_MODEL_BYTES >> 20} MiB, the limit for a model.")


def _check_limits(subject: str, fields: Fields) -> None:
    for key, most in {"rules": MAX_RULES, "classes": MAX_CLASSES, "inputs": MAX_COLUMNS}.items():
        if isinstance(listed := fields.get(key), list | tuple) and len(listed) > most:
            raise InputError(
                f"{subject} has {len(listed):,} {key}, and the limit is {most:,}. Train a smaller model."
            )


def _parse(path: Path) -> Fields:
    content = read_within_limit(path, "`rulebit train` makes a model.")
    try:
        parsed = json.loads(content, object_hook=lambda fields: fields)  # a hook lets Ctrl-C through
    except json.JSONDecodeError as error:
        fault = f"it is no valid JSON at line {error.lineno}, column {error.colno}"
        raise _not_a_model(path, fault if content else "it is empty") from None
    except UnicodeDecodeError:
        raise _not_a_model(path, "it is not UTF-8 text") from None
    except (ValueError, RecursionError):
        raise _not_a_model(path, "a number is too long, or lists nest too deeply") from None
    return parsed if isinstance(parsed, dict) else {}


def _not_a_model(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} is damaged or is not a rulebit model: {reason}. Give a file made by `rulebit train`."
    )


def _model_of(fields: Fields) -> Model:
    if not isinstance(listed := fields.get("rules"), list):
        raise InputError("it has no list of rules")
    outline, rules = _exactly(Model, fields | {"rules": []}), []
    for start, batch in _batches(listed):
        numbered = {str(index): rule for index, rule in enumerate(batch, start)}  # for a fault's place
        rules += _exactly(dict[str, Rule], numbered, "rules").values()
    return replace(outline, rules=tuple(rules))


def _outline(model: Model) -> Fields:
    """All but the rules, as plain values that are known to load."""
    try:
        fields = _schema(Model).dump_python(replace(model, rules=()), mode="json", warnings=False)
        _exactly(Model, fields)
    except ValueError as error:
        raise InputError(f"The model cannot be saved: {brief(str(error))}.") from None
    return fields


def _plain_rules(rules: Sequence[Rule]) -> Iterator[Fields]:
    for _, batch in _batches(rules):
        yield from _schema(tuple[Rule, ...]).dump_python(batch, mode="json")


def _batches(rules: Sequence[Any]) -> Iterator[tuple[int, Sequence[Any]]]:
    return ((start, rules[start : start + _BATCH]) for start in range(0, len(rules), _BATCH))


def _exactly(kind: Any, given: Fields, *place: str) -> Any:
    """`given` as a `kind`. A misspelt or lost key must not take its default, and change the model unseen."""
    try:
        value = _schema(kind).validate_python(given)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        raise _fault((*place, *problem["loc"]), problem["msg"].removeprefix("Value error, ")) from None
    _check_same(given, _schema(kind).dump_python(value, mode="json"), place)
    return value


def _check_same(given: Any, written: Any, place: Place) -> None:
    if given == written:
        return
    if isinstance(given, dict) and isinstance(written, dict):
        if odd := given.keys() ^ written.keys():
            raise _fault(place, f"the key {min(odd)!r} is {'unknown' if min(odd) in given else 'missing'}")
        for key in given:
            _check_same(given[key], written[key], (*place, key))
    elif isinstance(given, list) and isinstance(written, list):
        for index, (one, other) in enumerate(zip(given, written, strict=True)):
            _check_same(one, other, (*place, index))
    else:
        raise _fault(place, f"it should be written as {_one_line(written)}")


def _fault(place: Place, problem: str) -> InputError:
    return InputError(f"{'.'.join(map(str, place))}: {problem}" if place else problem)
