"""Why a model answers as it does for a row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rulebit_trainer.calibration import probabilities
from rulebit_trainer.errors import InputError
from rulebit_trainer.matching import holding
from rulebit_trainer.messages import notes
from rulebit_trainer.model import Input, Model
from rulebit_trainer.rows import Rows
from rulebit_trainer.scoring import Scorer, margins
from rulebit_trainer.wording import code_text

from .readable import ReadableRule

_ROWS_BY_DEFAULT = 10


def explanations(model: Model, rows: Rows, numbers: Sequence[int]) -> list[dict[str, Any]]:
    """One for each data row of `numbers`; given none, for the first few."""
    places = [_place(model, rows, number) for number in numbers]
    if not places:
        places = list(range(min(len(rows.codes), _ROWS_BY_DEFAULT)))
        if len(rows.codes) > len(places):
            notes.info(f"These are the first {len(places)} of {len(rows.codes):,}. Choose others with --row.")
    codes, scorer = rows.codes[places], Scorer(model)
    scores = scorer.scores(codes)
    best, leads = scorer.best(scores), margins(scores)
    chances = probabilities(model, scores, best).max(axis=1)
    held = holding(model, codes)
    used = np.flatnonzero(held.any(axis=1)).tolist()
    rules = {index: {"index": index} | vars(ReadableRule.of(model, model.rules[index])) for index in used}
    labels = [None] * len(places) if rows.labels is None else rows.labels[places].tolist()
    return [
        {
            "row": int(rows.numbers[place]),
            "readings": _readings(model, rows, place),
            "rules": [rules[index] for index in np.flatnonzero(held[:, row]).tolist()],
            "scores": dict(zip(map(str, model.classes), scores[row].tolist(), strict=True)),
            "prediction": model.classes[best[row]],
            "probability": round(float(chances[row]), 4),
            "margin": int(leads[row]),
            "label": labels[row],
        }
        for row, place in enumerate(places)
    ]


def _readings(model: Model, rows: Rows, place: int) -> dict[str, str]:
    codes = rows.codes[place].tolist()
    if model.window:
        return {each.name: code_text(each, code) for each, code in zip(model.inputs, codes, strict=True)}
    cells = zip(model.inputs, rows.readings[place], codes, strict=True)
    return {each.name: _reading(each, reading, code) for each, reading, code in cells}


def _reading(each: Input, reading: np.float32, code: int) -> str:
    if each.kind == "category":
        return "missing, or a new category" if code == each.fill else code_text(each, code)
    if np.isnan(reading):
        return "missing" if each.reserves_missing else f"missing, taken as {code_text(each, code)}"
    return str(reading).removesuffix(".0")


def _place(model: Model, rows: Rows, number: int) -> int:
    place = int(np.abs(rows.numbers - float(min(number, 2**53))).argmin())
    if rows.numbers[place] != number:
        lacking = "No window ends at" if model.window else "The data has no"
        raise InputError(f"{lacking} row {number}. The nearest is --row {rows.numbers[place]}.")
    return place
