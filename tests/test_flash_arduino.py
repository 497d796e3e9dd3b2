"""The real arduino-builder and avrdude, against a simulated Uno on a pty."""

import ctypes
import os
import select
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import needs
from command import PUMP, run
from random_models import random_model
from rulebit_device import arduino, serial_sketch
from rulebit_device.arduino import flash_arduino
from rulebit_device.arduino_tools import BuilderAndAvrdude, find_tools
from rulebit_device.serial_sketch import Sketch, check_board, open_port
from rulebit_device.vectors import check_vectors
from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.model import Condition, Input, Model, Rule
from simulated_uno import pty, simulated_uno

# A cut at the float nearest to 1000.1, with a code for each float.
CUT = int(np.float32(1000.1) * 2**14)
MODEL = Model(
    inputs=(
        Input("kPa", "float", exponent=14, offset=CUT),
        Input("mode", "category", categories=("idle", 'a,"b"', "温度", "2")),
    ),
    classes=("low", "high", "gap", "quoted\n*/", "温度", "two"),
    class_counts=(9, 1, 1, 1, 1, 1),
    rules=(
        Rule((Condition(0, ">=", 0),), 1, 1),
        Rule((Condition(0, "missing"),), 2, 1),
        *(Rule((Condition(1, "==", code),), code + 2, 40_000) for code in (1, 2, 3)),
    ),
)


@pytest.fixture(scope="module", autouse=True)
def debian_tools():
    """Keeps an installed arduino-cli out of these tests."""
    tools = needs.tool("arduino-builder"), needs.tool("avrdude")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("rulebit_device.arduino.find_tools", lambda fqbn: BuilderAndAvrdude(*tools, fqbn))
        yield tools


def flash(port, model=MODEL, board="uno", layout=None, confirm=lambda message: True):
    return flash_arduino(model, board=board, port=port, name="Stream", layout=layout, confirm=confirm)


def test_a_silent_board_is_an_error(monkeypatch):
    monkeypatch.setattr(serial_sketch, "START_SECONDS", 0.1)
    monkeypatch.setattr(serial_sketch, "ANSWER_SECONDS", 0.05)
    with pty() as (_, port), pytest.raises(DeviceError, match="did not answer"):
        check_board(port, Sketch(None, "rulebit"), MODEL, check_vectors(MODEL, 1))


def test_a_port_without_a_bootloader_is_named(tmp_path, debian_tools, monkeypatch):
    builder, avrdude = debian_tools
    impatient = tmp_path / "avrdude"
    impatient.write_text(f'#!/bin/sh\nexec {shlex.quote(avrdude)} -x attempts=1 "$@"\n')
    impatient.chmod(0o755)
    tools = BuilderAndAvrdude(builder, str(impatient), "arduino:avr:uno")
    monkeypatch.setattr("rulebit_device.arduino.find_tools", lambda fqbn: tools)
    with pty() as (_, port), pytest.raises(DeviceError, match=f"No bootloader answered on {port}"):
        flash(port)


@pytest.mark.parametrize(
    ("printed", "is_silent"),
    [
        ("warning: attempt 2 of 10: not in sync: resp=0x00\nerror: verification mismatch", False),
        ("stk500v2_getsync() error: timeout communicating with programmer", True),
    ],
)
def test_a_failed_upload_is_blamed_on_the_bootloader_only_if_none_answered(printed, is_silent):
    def upload(*given):
        raise DeviceError(printed)

    with pty() as (_, port), pytest.raises(DeviceError) as raised:
        arduino._upload(SimpleNamespace(upload=upload), None, None, port, {})
    assert ("No bootloader" in str(raised.value)) == is_silent


def test_no_means_that_nothing_is_sent():
    messages = []
    with pty() as (far, port):
        with pytest.raises(InputError, match="left as it is"):
            flash(port, confirm=messages.append)
        assert not select.select([far], [], [], 0)[0]
    assert "replaces the board's program" in messages[0] and port in messages[0]


def test_a_busy_port_is_named():
    with pty() as (_, port), open_port(port), pytest.raises(DeviceError, match="close any serial monitor"):
        flash(port)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"board": "umo"}, "no board 'umo'"),
        ({"board": "leonardo"}, "install arduino-cli"),
        ({"model": random_model(rules=600, cuts=600), "layout": "masks"}, "32,256 bytes of flash"),
        ({"model": random_model(inputs=275, kinds=("integer",))}, "2,048 bytes of RAM"),
    ],
)
def test_what_cannot_work_is_refused_before_asking(options, message):
    with pty() as (_, port), pytest.raises(InputError, match=message):
        flash(port, confirm=pytest.fail, **options)


def test_arduino_cli_is_preferred(tmp_path, monkeypatch):
    mock = shlex.join([sys.executable, str(needs.ROOT / "tests" / "mock_arduino_cli.py")])
    (tmp_path / "arduino-cli").write_text(f'#!/bin/sh\nexec {mock} "$@"\n')
    (tmp_path / "arduino-cli").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr("rulebit_device.arduino.find_tools", find_tools)
    with simulated_uno(tmp_path) as port:
        result = flash(port, random_model(), board="arduino:avr:nano:cpu=atmega328old", layout="branches")
    assert (result.tool, result.layout) == ("arduino-cli", "branches") and result.flash


def test_the_example_tells_a_blocked_pump(tmp_path, debian_tools):
    folder = shutil.copytree(needs.ROOT / "examples" / "uno" / "pump_alarm", tmp_path / "pump_alarm")
    run("train", PUMP, "--target", "atmega328p", "--flash", 700, "-o", tmp_path / "pump.json")
    run("compile", tmp_path / "pump.json", "--name", "pump", "-o", folder / "src")
    tools, sketch = BuilderAndAvrdude(*debian_tools, "arduino:avr:uno"), folder / "pump_alarm.ino"
    (build := tmp_path / "build").mkdir()
    tools.compile(sketch, build)
    with simulated_uno(tmp_path) as port:
        tools.upload(sketch, build, port, tools.properties(sketch, build))
        with open_port(port) as link:
            link.timeout = 20
            states = [link.read_until().strip() for _ in range(3)]
    assert sorted(states[1:]) == [b"blocked", b"healthy"]  # the port may open in the middle of the first


def test_decimals_become_the_desktops_floats(tmp_path):
    header = needs.ROOT / "device" / "rulebit_device" / "sketch" / "decimal.h"
    source = 'extern "C" bool parse(const char *text, float *to) { return parse_decimal(text, *to); }'
    command = [
        needs.tool("g++"),
        "-shared",
        "-fPIC",
        "-include",
        header,
        "-xc++",
        "-",
        "-o",
        tmp_path / "d.so",
    ]
    subprocess.run(command, input=source, text=True, check=True)
    parse, result = ctypes.CDLL(tmp_path / "d.so").parse, ctypes.c_float()
    parse.restype = ctypes.c_bool

    values = np.random.default_rng(0).integers(0x7F80_0000, size=5000, dtype=np.uint32).view(np.float32)
    texts = [f"{each:{form}}" for each in values.tolist() for form in (".3e", ".9g", ".17g", ".2f")]
    texts += ["-0", "16777217", "16777219", "8388608.5", "7e-46", "7.1e-46", "3.4028235e38", "3.4028236e38"]
    texts += [".5", "5.", "1e-99999", "0e99999", "-Infinity"]
    for text in texts:
        assert parse(text.encode(), ctypes.byref(result))
        with np.errstate(over="ignore"):
            assert bytes(result) == np.float32(float(text)).tobytes(), text
    for text in ("", ".", "-", "1e", "e1", "1.2.3", "1 2", "0x10", "--1"):
        assert not parse(text.encode(), ctypes.byref(result)), text


# Last in the file, since the chip takes a core for as long as this fixture lasts.
@pytest.fixture(scope="module")
def flashed(tmp_path_factory):
    with simulated_uno(tmp_path_factory.mktemp("uno")) as port:
        yield flash(port)


def ask(port, text):
    with open_port(port) as link:
        link.write(text.encode())
        return link.read_until().decode().removesuffix("\r\n")


def test_avrdude_uploads_and_the_board_agrees(flashed):
    assert (flashed.board, flashed.vectors) == ("arduino:avr:uno", len(check_vectors(MODEL, 200)))
    assert 0 < flashed.microseconds <= flashed.worst_microseconds
    assert 2000 < flashed.flash < 10_000 and 0 < flashed.ram < 400


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("1000.1,idle\n", "high"),
        ("1000.0999,idle\n", "low"),
        ("1000.099945068359,idle\n", "low"),  # either side of halfway between two floats
        ("1000.099945068360,idle\n", "high"),
        ("\r\n \n +1.0001E3 , idle \r\n", "high"),
        ("-inf,new\r", "low"),
        ("1e400,\n", "high"),
        (",idle\n", "gap"),
        ("n/a,idle\n", "gap"),
        ("--,idle\n", "gap"),
        ('"0","a,""b"""\n', "quoted */"),
        ("0,温度\n", "温度"),
        ("0,2.0\n", "two"),
        ("284.3-9.4,idle\n", "error: column 1 is not a number"),
        ("1\n", "error: column 2 is absent"),
        ("1,idle,1,idle\n", "error: column 3 is one too many"),
        ('1,"idle\n', "error: column 2 has no closing quote"),
        ("1\0002,idle\n", "error: column 1 holds a zero byte"),
        ("1" * 300 + ",idle\n", "error: column 1 is too long"),
    ],
    ids=lambda text: ascii(text[:24]),
)
def test_the_sketch_answers_lines(flashed, line, answer):
    assert ask(flashed.port, line) == answer
    assert ask(flashed.port, "0,idle\n") == "low"


def test_lines_sent_too_fast_get_errors_and_no_wrong_class(flashed):
    with open_port(flashed.port) as link:
        link.timeout = 0.5
        link.write(b"1e-45,idle\n" * 40 + b"\n")
        answers = set(link.readlines())
        link.write(b"\n" * 70)
        link.readlines()
    assert answers - {b"low\r\n"} == {b"error: bytes came too fast; wait for each answer\r\n"}
    assert ask(flashed.port, "0,idle\n") == "low"


def test_a_wrong_score_fails_the_check(flashed):
    greeting = ask(flashed.port, "\x05\n")
    other = replace(MODEL, rules=(replace(MODEL.rules[0], weight=2), *MODEL.rules[1:]))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(DeviceError, match="disagree"):
        patch.setattr(serial_sketch, "ANSWER_SECONDS", 1)
        check_board(flashed.port, Sketch(None, greeting), other, check_vectors(other, 50))
