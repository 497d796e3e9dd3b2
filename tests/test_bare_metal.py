"""Generated C on a whole Cortex-M0 chip in qemu, from reset, with no library."""

from pathlib import Path

import pytest

import needs
from building import STRICT, initializer, run
from random_models import random_model, random_readings
from rulebit_codegen import LAYOUTS, write
from rulebit_trainer import scoring
from rulebit_trainer.encoding import encode_readings

EXAMPLE = needs.ROOT / "examples" / "bare_c"
QEMU = "qemu-system-arm -M microbit -display none -monitor none -serial none -semihosting -kernel"


@pytest.mark.parametrize("form", [*LAYOUTS, "image"])
def test_a_chip_answers_as_the_desktop_does(form, tmp_path):
    model = random_model(2, rules=70, cuts=40)
    readings = random_readings(model, 200)
    if form == "image":
        write(model, tmp_path, "image")
        (tmp_path / "image.inc").write_text(initializer(list((tmp_path / "model.bin").read_bytes())))
    else:
        write(model, tmp_path, "c", layout=form)
    (tmp_path / "readings.inc").write_text(initializer(readings.view("u4")[:, None]))
    flags = [
        "-mcpu=cortex-m0",
        "-mthumb",
        "-std=c99",
        "-Os",
        "-ffreestanding",
        *STRICT,
        "-I.",
        f"-I{EXAMPLE}",
    ]
    sources = [Path(__file__).parent / "bare_metal.c", EXAMPLE / "board.c", *tmp_path.glob("*.c")]
    run("arm-none-eabi-gcc", *flags, "-nostdlib", "-T", EXAMPLE / "board.ld", *sources, folder=tmp_path)

    codes, _ = encode_readings(model.inputs, readings)
    expected = [model.classes[best] for best in scoring.predict(model, codes)]
    assert len(set(expected)) > 1
    assert run(*QEMU.split(), "a.out", folder=tmp_path).splitlines() == expected
