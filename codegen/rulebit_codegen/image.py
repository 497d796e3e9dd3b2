"""A model's tables as one binary that a fixed scorer runs. docs/images.md gives the format."""

import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

from rulebit_trainer.errors import InputError
from rulebit_trainer.model import MAX_SCORE, MAX_WEIGHT, Model

from .cuts import two_tables
from .lists import Lists
from .rendering import render, render_with_viper
from .tables import byte_width
from .tokens import Walk
from .trie import LONGEST_PATH, tries

MAGIC = b"RBIT"
VERSION = 1
DECIDE_BY_SUM = 0
HEADER = struct.Struct("<4sIBBBBIHHHHHH")
CRC = struct.Struct("<I")
MOST_CLASSES = (MAX_SCORE + 1) // (MAX_WEIGHT + 1)  # a vote must fit MicroPython's small integers
_MOST_CELLS = 2**16 - 1
_MOST_CUTS = _MOST_CELLS // 2 - LONGEST_PATH  # so that every token fits in 16 bits

# All that the fixed scorers are rendered from: nothing of any model.
_FORMAT = {
    "MAGIC": MAGIC,
    "MAGIC_NUMBER": int.from_bytes(MAGIC, "little"),
    "VERSION": VERSION,
    "DECIDE_BY_SUM": DECIDE_BY_SUM,
    "combine": "sum",
    "HEADER": HEADER,
    "LONGEST_PATH": LONGEST_PATH,
    "MOST_CUTS": _MOST_CUTS,
    "MAX_WEIGHT": MAX_WEIGHT,
    "MAX_SCORE": MAX_SCORE,
    "STATUSES": {
        "OK": "",
        "CUT_SHORT": "there are fewer bytes than the image says it has",
        "DAMAGED": "no image, a wrong CRC, or tables that make no sense",
        "NEWER": "a version or a way to decide that this scorer does not know",
        "OTHER_INPUTS": "made for other inputs, scales, categories or classes",
    },
}


def image_files(model: Model, name: str, context: Mapping[str, Any]) -> dict[str, str | bytes]:
    """The image, the firmware's side of it, which holds no rules, and the fixed scorers."""
    files: dict[str, str | bytes] = {f"{name}.bin": image_bytes(model)}
    for suffix in ("h", "c", "py"):
        files[f"{name}.{suffix}"] = render(f"image/firmware.{suffix}", {**context, **_FORMAT})
    plain, viper = render_with_viper("image/scorer.py", "image/viper.py", _FORMAT)
    return files | {
        "rulebit_image.h": render("image/scorer.h", _FORMAT),
        "rulebit_image.c": render("image/scorer.c", _FORMAT),
        "rulebit_image.py": plain,
        "rulebit_image_viper.py": viper,
    }


def image_bytes(model: Model) -> bytes:
    if model.window:
        raise InputError(
            "An image holds rules alone, and this model also computes features from windows of samples. "
            "Compile it as C or MicroPython."
        )
    if model.combine != "sum":
        way = "its best rule" if model.combine == "best" else "a mean of weights"
        raise InputError(
            f"An image can only sum votes, and this model decides by {way}. "
            "Compile it as C or MicroPython, or train a model that sums."
        )
    _check_limit("inputs", len(model.inputs), _MOST_CELLS)
    _check_limit("classes", len(model.classes), MOST_CLASSES)
    _check_limit("weight in all", sum(rule.weight for rule in model.rules), MAX_SCORE)
    if not model.rules:
        return _assemble(model, 0, cuts=[], inputs=[], votes=[], tokens=[])
    walk = min(map(Walk, tries(model)), key=lambda each: each.tests)
    packed = Lists(model, model.target, walk, two_tables(model, walk.cuts), bits=None, ranked=True)
    tables = {name: packed.tables[name].values for name in ("cuts", "inputs", "votes", "tokens")}
    _check_limit("tests and votes", len(tables["tokens"]), _MOST_CELLS)
    _check_limit("cuts", len(tables["cuts"]), _MOST_CUTS)
    return _assemble(model, packed.cuts.first_equal, **tables)


def _assemble(
    model: Model,
    first_equal: int,
    cuts: Sequence[int],
    inputs: Sequence[int],
    votes: Sequence[int],
    tokens: Sequence[int],
) -> bytes:
    token_width, vote_width = (byte_width(0, max(cells, default=0)) for cells in (tokens, votes))
    tables = [
        (model.tie_order, byte_width(0, len(model.classes) - 1)),
        (cuts, 2),
        (inputs, byte_width(0, len(model.inputs) - 1)),
        (votes, vote_width),
        (tokens, token_width),
    ]
    body = b"".join(
        cell.to_bytes(width, "little", signed=cell < 0) for cells, width in tables for cell in cells
    )
    size = HEADER.size + len(body) + CRC.size
    counts = len(model.inputs), len(model.classes), len(cuts), first_equal, len(votes), len(tokens)
    head = HEADER.pack(
        MAGIC, size, VERSION, DECIDE_BY_SUM, token_width, vote_width, model.fingerprint, *counts
    )
    return head + body + CRC.pack(zlib.crc32(head + body))


def _check_limit(what: str, count: int, most: int) -> None:
    if count > most:
        raise InputError(
            f"The model has {count} {what}, and an image's limit is {most}. "
            "Train a smaller one, or compile it as C."
        )
