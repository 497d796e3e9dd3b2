"""Put a model on an Arduino board, and prove that it answers as the desktop does."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from rulebit_codegen.room import least_avr_flash
from rulebit_trainer.errors import DeviceError, InputError, listing
from rulebit_trainer.messages import progress
from rulebit_trainer.model import Layout, Model

from .arduino_tools import ArduinoCli, BuilderAndAvrdude, Properties, find_tools
from .ports import INSTALL_FLASH, choose_port
from .serial_sketch import BAUD, check_board, open_port, write_sketch
from .vectors import check_vectors

BOARDS = {
    "uno": "arduino:avr:uno",
    "nano": "arduino:avr:nano:cpu=atmega328",
    "nano-old": "arduino:avr:nano:cpu=atmega328old",
    "pro-mini": "arduino:avr:pro:cpu=16MHzatmega328",
    "mega": "arduino:avr:mega:cpu=atmega2560",
    "leonardo": "arduino:avr:leonardo",
    "micro": "arduino:avr:micro",
}
_VECTORS = 200
_SKETCH_STACK = 160  # bytes allowed for the sketch's own calls and an interrupt
_PUSH_STACK = 64  # beside the features
_AVR_TABLE_REACH = 65536  # of pgm_read_*
_TOO_LARGE = r"Sketch too big|Not enough memory|overflowed by|will not fit|not within region|is too large"
# avrdude's last words for an Uno's bootloader, and for a Mega's. An early attempt may fail harmlessly.
_NO_BOOTLOADER = r"attempt (\d+) of \1:|timeout communicating with programmer"
_SHRINK = "Use --layout lists, or train with a smaller --flash budget, fewer inputs or a shorter --window."


@dataclass(frozen=True)
class ArduinoFlash:
    """Sizes are the whole sketch's, in bytes; None if the tools did not say.

    Times are those of predict or, for a model of windows, of a push that ends one.
    """

    board: str  # the FQBN
    port: str
    baud: int
    tool: str
    layout: str
    flash: int | None
    ram: int | None
    vectors: int
    microseconds: float
    worst_microseconds: int


def flash_arduino(
    model: Model,
    *,
    board: str,
    port: str | None,
    name: str,
    layout: Layout | None = None,
    confirm: Callable[[str], bool],
) -> ArduinoFlash:
    """Build, ask `confirm`, upload and check. The port is not opened before `confirm` agrees."""
    if not find_spec("serial"):
        raise InputError(f"To flash a board, {INSTALL_FLASH}.")
    tools = find_tools(fqbn := _fqbn(board))
    port, layout = choose_port(port), layout or model.layout
    vectors = check_vectors(model, _VECTORS)
    with TemporaryDirectory(prefix="rulebit-") as folder:
        progress.info(f"Building for {fqbn}")
        sketch, build = write_sketch(model, name, layout, Path(folder)), Path(folder) / "build"
        build.mkdir()
        properties = tools.properties(sketch.main, build)
        if _is_avr(properties) and 0 < _limit(properties, "maximum_size") < least_avr_flash(model, layout):
            raise _does_not_fit(fqbn, properties)  # which the compiler could take minutes to say
        flash, ram = _compile(tools, sketch.main, build, properties)
        _check_room(model, layout, flash, ram, properties)
        if not confirm(f"This replaces the board's program: the one on {port} will be lost."):
            raise InputError(
                "The board was left as it is. Answer yes, or pass --yes, to replace its program."
            )
        progress.info(f"Uploading to {port}")
        _upload(tools, sketch.main, build, port, properties)
    times = check_board(port, sketch, model, vectors)
    return ArduinoFlash(
        fqbn, port, BAUD, tools.name, layout, flash, ram, len(vectors), fmean(times), max(times)
    )


def _fqbn(board: str) -> str:
    if re.fullmatch(r"\w[\w.-]*(:[\w.-]+){2}(:[\w.,=-]+)?", board):
        return board
    if board.lower() not in BOARDS:
        raise InputError(
            f"There is no board {board!r}. Choose from {listing(BOARDS)}, "
            "or give a fully qualified name such as arduino:avr:uno."
        )
    return BOARDS[board.lower()]


def _compile(
    tools: ArduinoCli | BuilderAndAvrdude, sketch: Path, build: Path, properties: Properties
) -> tuple[int | None, int | None]:
    """The sketch's flash and static RAM."""
    try:
        report = tools.compile(sketch, build)
    except DeviceError as error:
        if not re.search(_TOO_LARGE, str(error)):
            raise
        raise _does_not_fit(tools.fqbn, properties) from None
    return _figure("Sketch uses", report), _figure("Global variables use", report)


def _does_not_fit(fqbn: str, properties: Properties) -> InputError:
    flash, ram = (_limit(properties, key) for key in ("maximum_size", "maximum_data_size"))
    limits = [f"{size:,} bytes of {kind}" for kind, size in (("flash", flash), ("RAM", ram)) if size]
    room = f", which gives it {' and '.join(limits)}" if limits else ""
    return InputError(f"The sketch does not fit {fqbn}{room}. {_SHRINK}")


def _is_avr(properties: Properties) -> bool:
    return properties.get("build.arch", "").lower() == "avr"


def _figure(words: str, report: str) -> int | None:
    found = re.search(rf"{words} (\d+) bytes", report)
    return int(found[1]) if found else None


def _limit(properties: Properties, key: str) -> int:
    return int(properties.get(f"upload.{key}") or 0)


def _check_room(model: Model, layout: Layout, flash: int | None, ram: int | None, board: Properties) -> None:
    """The limits that the linker does not see: the stack, and how far an AVR's table reads reach."""
    stack = _SKETCH_STACK + 4 * len(model.classes) + (2 * len(model.inputs) if layout == "masks" else 0)
    stack += (_PUSH_STACK + 2 * len(model.inputs)) if model.window else 0
    most = _limit(board, "maximum_data_size")
    if ram and most and ram + stack > most:
        raise InputError(
            f"The board has {most:,} bytes of RAM, and the sketch needs about {ram + stack:,}. {_SHRINK}"
        )
    if _is_avr(board) and layout != "branches" and (flash or 0) > _AVR_TABLE_REACH:
        raise InputError(
            f"An AVR reads tables from its first {_AVR_TABLE_REACH:,} bytes of flash, "
            f"and the sketch takes {flash:,}. {_SHRINK}"
        )


def _upload(
    tools: ArduinoCli | BuilderAndAvrdude, sketch: Path, build: Path, port: str, properties: Properties
) -> None:
    try:
        open_port(port).close()
    except OSError as error:
        raise DeviceError(
            f"{port} cannot be opened, so the board was left as it is. Check the cable and your permission "
            f"to use the port, and close any serial monitor. {error}"
        ) from None
    try:
        tools.upload(sketch, build, port, properties)
    except DeviceError as error:
        cause = f"No bootloader answered on {port}." if re.search(_NO_BOOTLOADER, str(error)) else error
        raise DeviceError(
            f"{cause}\nCheck the cable and --board, and flash again. Many Nano clones are nano-old."
        ) from None
