"""A simulated Uno with a real bootloader, behind a pty of our own."""

import os
import subprocess
import tty
from contextlib import contextmanager
from pathlib import Path

import pytest

import needs
from rulebit_device.avr import build_on_simavr

BOOTLOADER = Path("/usr/share/arduino/hardware/arduino/avr/bootloaders/atmega/ATmegaBOOT_168_atmega328.hex")


def need_simavr():
    needs.tool("avr-gcc")
    if not Path("/usr/include/simavr/sim_avr.h").exists():
        pytest.skip("needs libsimavr-dev")


@contextmanager
def pty():
    """The far end's descriptor, and the port's path."""
    far, near = os.openpty()
    tty.setraw(near)
    try:
        yield far, os.ttyname(near)
    finally:
        os.close(far)
        os.close(near)


@contextmanager
def simulated_uno(folder):
    need_simavr()
    if not BOOTLOADER.exists():
        pytest.skip("needs arduino-core-avr")
    build_on_simavr(Path(__file__).with_suffix(".c"), folder / "uno")
    with pty() as (far, port), subprocess.Popen([folder / "uno", BOOTLOADER], stdin=far) as chip:
        try:
            yield port
        finally:
            chip.kill()
