"""Models that no compiler or chip would take are refused before any code is written."""

from rulebit_trainer.errors import InputError
from rulebit_trainer.model import Layout, Model

from .branches import Branches
from .layouts import Packed, pack_as_c
from .windowing import window_bytes

MOST_TABLE_BYTES = 16 << 20
MOST_TABLE_BYTES_IN_MICROPYTHON = 4 << 20  # its time to read one grows with the square
MOST_BRANCHES = 20_000  # tests and votes. Compilers' time grows almost with their square, to minutes
ATMEGA328P_FLASH = 32_768
_LARGEST_ON_AVR = 32_767  # bytes of one object
_LEAST_TEST_ON_AVR, _LEAST_VOTE_ON_AVR = 6, 2  # bytes


def check_layout_limits(packed: Packed, layout: Layout, in_micropython: bool) -> None:
    most = MOST_TABLE_BYTES_IN_MICROPYTHON if in_micropython else MOST_TABLE_BYTES
    if packed.table_bytes > most:
        raise InputError(
            f"In the {layout} layout, the model's tables take {packed.table_bytes:,} bytes, "
            f"and the limit is {most:,}. {_remedy(layout)}"
        )
    if isinstance(packed, Branches) and packed.size > MOST_BRANCHES:
        raise InputError(
            f"The model has {packed.size:,} tests and votes, and the limit of the branches layout "
            f"is {MOST_BRANCHES:,}. {_remedy(layout)}"
        )


def _remedy(layout: Layout) -> str:
    return f"{'Train' if layout == 'lists' else 'Use --layout lists, or train'} with a --flash budget."


def least_avr_flash(model: Model, layout: Layout) -> int:
    """Bytes that predict cannot go below, whatever the compiler does."""
    packed = pack_as_c(model, layout)
    if isinstance(packed, Branches):
        return _LEAST_TEST_ON_AVR * len(packed.forks) + _LEAST_VOTE_ON_AVR * len(model.rules)
    return packed.table_bytes


def check_chip_has_room(model: Model, layout: Layout, target: str) -> None:
    """Only the ATmega328P is one chip. The other targets come with any amount of memory."""
    if target != "atmega328p":
        return
    if (least := least_avr_flash(model, layout)) > _LARGEST_ON_AVR:
        raise InputError(
            f"The ATmega328P has {ATMEGA328P_FLASH:,} bytes of flash. In the {layout} layout, "
            f"the model needs over {least:,}. {_remedy(layout)}"
        )
    if (state := window_bytes(model)) > _LARGEST_ON_AVR:
        raise InputError(
            f"The model's window takes {state:,} bytes of RAM, which no AVR has. "
            "Train with a shorter --window."
        )
