"""The sketch that classifies lines sent over serial, and this computer's end of the line."""

import time
import zlib
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jinja2 import StrictUndefined, Template
from numpy.typing import NDArray

from rulebit_codegen import generate
from rulebit_codegen.names import c_string
from rulebit_trainer.errors import DeviceError
from rulebit_trainer.messages import progress
from rulebit_trainer.model import Layout, Model
from rulebit_trainer.scoring import Scorer

from .tools import write_scratch
from .vectors import Push, check_recordings

if TYPE_CHECKING:
    from serial import Serial

BAUD = 115200
START_SECONDS = 15.0  # for the bootloader to hand over, and a USB port to come back
ANSWER_SECONDS = 2.5  # longer than a bootloader waits, so that asking again cannot hold the board in it
_SOURCES = Path(__file__).parent / "sketch"
_CHECK, _CHECK_PUSH = b"\x05", b"\x06"
_LONGEST_NUMBER = 40  # characters


class Sketch(NamedTuple):
    main: Path  # the .ino file, in a folder of the same name
    greeting: str  # tells this build from any other


def write_sketch(model: Model, name: str, layout: Layout | None, parent: Path) -> Sketch:
    # src/ is compiled but is not on the include path, so the model's header hides none of the core's.
    files = {f"src/{file}": text for file, text in generate(model, "c", name, layout).items()}
    greeting = f"rulebit {name} {zlib.crc32(''.join(files.values()).encode()):08x}"
    for each in ("classify.ino", "cells.h", "decimal.h"):
        files[each] = (_SOURCES / each).read_text(encoding="utf-8")
    files["settings.h"] = _settings(model, name, greeting)
    folder = parent / "classify"
    (folder / "src").mkdir(parents=True)
    write_scratch(folder, files)
    return Sketch(folder / "classify.ino", greeting)


def _settings(model: Model, name: str, greeting: str) -> str:
    # An input without categories would pass for a number, so it gets one that only an empty cell matches.
    lists = [each.categories or ("",) * (each.kind == "category") for each in model.columns]
    categories = [category for each in lists for category in each]
    source = (_SOURCES / "settings.h.j2").read_text(encoding="utf-8")
    return Template(source, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True).render(
        name=name,
        has_window=bool(model.window),
        greeting=greeting,
        baud=BAUD,
        cell_size=_LONGEST_NUMBER + 1 + max((len(each.encode()) for each in categories), default=0),
        first_category=list(accumulate(map(len, lists), initial=0)),
        categories=map(c_string, categories),
    )


def open_port(port: str) -> "Serial":
    from serial import Serial  # from the `flash` extra

    return Serial(port, BAUD, timeout=ANSWER_SECONDS, write_timeout=ANSWER_SECONDS, exclusive=True)


def check_board(port: str, sketch: Sketch, model: Model, vectors: NDArray[np.int16]) -> list[int]:
    """Require the desktop's class and scores for each vector. Return the microseconds of each predict.

    A model of windows must also agree after each of some samples, and its times are those of push.
    """
    scorer = Scorer(model)
    scores = scorer.scores(vectors)
    expected = np.column_stack([scorer.best(scores), scores]).tolist()
    times = []
    try:
        with _connect(port, sketch.greeting) as link:
            for number, (codes, right) in enumerate(zip(vectors.tolist(), expected, strict=True), 1):
                progress.info(f"Checking the board: {number / len(vectors):.0%}")
                times.append(_check_vector(link, sketch.greeting, codes, right))
            if model.window:
                times = _check_pushes(link, check_recordings(model))
    except OSError as error:
        raise DeviceError(f"The sketch was uploaded, but {port} failed during the check: {error}") from None
    return times


def _connect(port: str, greeting: str) -> "Serial":
    deadline = time.monotonic() + START_SECONDS
    link = _open_when_back(port, deadline)
    try:
        while not (heard := _read_line(link)).endswith(greeting):
            if time.monotonic() > deadline:
                raise DeviceError(
                    f"The sketch was uploaded, but did not answer on {port} within {START_SECONDS:g} "
                    "seconds. Check that --board names this board."
                )
            if not heard:
                link.write(b"\n" + _CHECK + b"\n")
    except BaseException:
        link.close()
        raise
    return link


def _open_when_back(port: str, deadline: float) -> "Serial":
    """A board with its own USB drops off the bus when it restarts."""
    while time.monotonic() < deadline:
        try:
            return open_port(port)
        except OSError:
            time.sleep(0.2)
    return open_port(port)


def _read_line(link: "Serial") -> str:
    return link.read_until().decode(errors="replace").strip()


def _check_vector(link: "Serial", greeting: str, codes: list[int], right: list[int]) -> int:
    answer = _ask(link, _CHECK + ",".join(map(str, codes)).encode(), greeting)
    words = answer.split()
    if not _agrees(words, right):
        raise DeviceError(
            f"The board and the desktop disagree on {codes}. The desktop gives class {right[0]} and scores "
            f"{right[1:]}; the board's class, time and scores are {answer!r}."
        )
    return int(words[1])


def _check_pushes(link: "Serial", recordings: list[list[Push]]) -> list[int]:
    """The microseconds of each push that ends a window. The board is left with a started window."""
    times = []
    for number, pushes in enumerate(recordings):
        progress.info(f"Pushing samples on the board: {number / len(recordings):.0%}")
        for sample, right in pushes:
            answer = _ask(link, _CHECK_PUSH + ",".join(map(str, sample)).encode())
            words = answer.split()
            if not _agrees(words, right):
                raise DeviceError(
                    f"The board and the desktop disagree after the sample {sample}. The desktop's class and "
                    f"features are {right}; the board's class, time and features are {answer!r}."
                )
            times += [int(words[1])] * (len(right) > 1)
        _ask(link, b"start")
    return times


def _ask(link: "Serial", line: bytes, greeting: str | None = None) -> str:
    link.write(line + b"\n")
    answer = _read_line(link)
    if answer == greeting:  # it was asked for just as the board gave it unasked
        answer = _read_line(link)
    if not answer:
        raise DeviceError(
            f"The sketch was uploaded, but fell silent for {ANSWER_SECONDS:g} seconds during the check."
        )
    return answer


def _agrees(words: list[str], right: list[int]) -> bool:
    """The second word is a time."""
    return words[:1] + words[2:] == list(map(str, right)) and "".join(words[1:2]).isdecimal()
