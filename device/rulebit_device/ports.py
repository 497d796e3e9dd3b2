"""Finding the serial port of a board."""

from rulebit_trainer.errors import InputError

INSTALL_FLASH = "install rulebit's `flash` extra (pip install 'rulebit[flash]')"


def usb_ports() -> dict[str, str]:
    """Each USB serial port and its description. None is opened."""
    try:
        from serial.tools.list_ports import comports
    except ImportError:
        raise InputError(f"To find a board, {INSTALL_FLASH}.") from None
    return {each.device: each.description for each in sorted(comports()) if each.vid is not None}


def choose_port(given: str | None) -> str:
    """The port given, or else the only USB serial port."""
    return given or only_board(usb_ports())


def only_board(found: dict[str, str]) -> str:
    """The one place in `found`, which maps places to descriptions. A guess could flash the wrong board."""
    if not found:
        raise InputError("Found no board on USB. Plug one in with a data cable, or name it with --port.")
    if len(found) > 1:
        lines = "".join(f"\n  {place}  ({description})" for place, description in found.items())
        raise InputError(f"Found several boards. Choose one with --port:{lines}")
    return next(iter(found))
