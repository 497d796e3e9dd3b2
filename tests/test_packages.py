"""Each package is a folder that its ecosystem takes as it is, and its example answers as the desktop does."""

import os
import sys
import tarfile
from pathlib import Path

import numpy as np
import pytest

from building import STRICT, run
from pty_board import Board
from random_models import random_model
from rulebit_codegen import generate, write
from rulebit_trainer import scoring
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import MAX_EXPONENT, MAX_OFFSET, Condition, Input, Model, Rule

PACKAGES = ("arduino", "platformio", "zephyr", "esp-idf", "cmake")
STAND_INS = Path(__file__).parent / "build_systems"
# Its one rule fires on the examples' readings: the medians, and the first category.
MODEL = Model(
    inputs=(
        Input("temp (°C)", "float", exponent=4, offset=300, fill=21),
        Input("PI", "integer", fill=-7),
        Input("*/", "category", categories=("red", "green")),
        Input("vast", "float", exponent=-MAX_EXPONENT, offset=MAX_OFFSET),
    ),
    classes=("usual", 'a "rare" one'),
    class_counts=(9, 1),
    rules=(
        Rule(
            (Condition(0, ">=", 21), Condition(0, "<", 22), Condition(1, "<", -6), Condition(2, "==", 0)),
            1,
            1,
        ),
    ),
)
ANSWER = 'a "rare" one\n'


def cmake(source, folder, *options, env=None):
    flags = f"-DCMAKE_C_FLAGS={' '.join(STRICT)}"
    run("cmake", "-S", source, "-B", "build", flags, *options, folder=folder, env=env)
    run("cmake", "--build", "build", folder=folder)
    return folder / "build"


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_holds_the_plain_c_and_can_be_written_again(package, tmp_path):
    write(random_model(), tmp_path, package, "pump")
    write(MODEL, tmp_path, package, "pump", "branches")
    held = {path.name: path.read_text(encoding="utf-8") for path in (tmp_path / "src").iterdir()}
    assert held == generate(MODEL, "c", "pump", "branches")


@pytest.mark.parametrize(("format", "file"), [("cmake", "CMakeLists.txt"), ("micropython", "package.json")])
def test_a_project_s_own_file_is_never_replaced(format, file, tmp_path):
    (tmp_path / file).write_text("mine")
    with pytest.raises(InputError, match="would be lost"):
        write(MODEL, tmp_path, format)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {file: "mine"}


def test_cmake_builds_the_example(tmp_path):
    write(MODEL, tmp_path / "my rules", "cmake", "pump")
    assert run(cmake("my rules", tmp_path) / "classify", folder=tmp_path) == ANSWER


def test_a_cross_compiled_project_takes_two_cmake_packages(tmp_path):
    for name in ("pump", "fan"):
        write(MODEL, tmp_path / name, "cmake", name)
    (tmp_path / "main.c").write_text(
        '#include "pump.h"\n#include "fan.h"\nint16_t x[4];\n'
        "int main(void) { return pump_predict(x) + fan_predict(x); }\n"
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(pump C)\n"
        "add_subdirectory(pump)\nadd_subdirectory(fan)\n"
        "add_executable(pump main.c)\nset_target_properties(pump PROPERTIES SUFFIX .elf)\n"
        "target_link_libraries(pump pump_rules fan_rules -nostdlib -Wl,--gc-sections,--entry=main)\n"
    )
    run("arm-none-eabi-gcc", "--version", folder=tmp_path)
    toolchain = (
        "SYSTEM_NAME=Generic",
        "C_COMPILER=arm-none-eabi-gcc",
        "TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
    )
    built = cmake(".", tmp_path, "-DCMAKE_C_FLAGS=-ffreestanding", *(f"-DCMAKE_{each}" for each in toolchain))
    symbols = run("arm-none-eabi-nm", "pump.elf", folder=built)
    assert "fan_predict" in symbols
    assert "fan_encode" not in symbols


@pytest.mark.parametrize(
    ("package", "example"), [("zephyr", "samples/classify"), ("esp-idf", "examples/classify")]
)
def test_the_example_builds_with_a_stand_in_for_its_sdk(package, example, tmp_path):
    """This shows that the files find each other, not that the real SDK takes them."""
    write(MODEL, tmp_path / "rules", package, "pump")
    env = os.environ | {"ZEPHYR_BASE": str(STAND_INS), "IDF_PATH": str(STAND_INS)}
    assert run(cmake(f"rules/{example}", tmp_path, env=env) / "app", folder=tmp_path) == ANSWER


def test_arduino_builds_the_example_for_an_uno(tmp_path):
    write(MODEL, tmp_path / "libraries/pump", "arduino", "pump")
    (tmp_path / "build").mkdir()
    printed = run(
        "arduino-builder",
        *("-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"),
        *("-tools", "/usr/bin", "-libraries", tmp_path / "libraries", "-build-path", tmp_path / "build"),
        *("-fqbn", "arduino:avr:uno", "-prefs=compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        "libraries/pump/examples/Classify/Classify.ino",
        folder=tmp_path,
    )
    assert "WARNING" not in printed
    assert b'a "rare" one' in (tmp_path / "build/Classify.ino.elf").read_bytes()


def test_platformio_packs_the_library(tmp_path):
    pytest.importorskip("platformio", reason="needs platformio")
    files = write(MODEL, tmp_path / "pump", "platformio", "pump")
    offline = {
        "PLATFORMIO_CORE_DIR": str(tmp_path / "core"),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
        "PLATFORMIO_SETTING_CHECK_PLATFORMIO_INTERVAL": "99999",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    }
    command = sys.executable, "-m", "platformio", "pkg", "pack", "pump"
    run(*command, "-o", "pump.tar.gz", folder=tmp_path, env=os.environ | offline)
    with tarfile.open(tmp_path / "pump.tar.gz") as archive:
        assert set(archive.getnames()) == {path.relative_to(tmp_path / "pump").as_posix() for path in files}


@pytest.mark.parametrize("rules", [0, 20])
def test_mip_installs_a_working_module(rules, tmp_path):
    pytest.importorskip("mpremote", reason="needs mpremote")
    model = random_model(rules=rules)
    write(model, tmp_path / "package", "micropython", "pump")
    board = Board(tmp_path)
    with board.plug_in():
        mpremote = sys.executable, "-m", "mpremote", "connect", board.port
        run(*mpremote, "mip", "--target", "/lib", "install", "package/package.json", folder=tmp_path)
    script = "import sys; sys.path.append('/lib'); import pump; print((pump.predict([0] * 6), pump.VIPER))"
    assert board.run(script) == (scoring.predict(model, np.zeros((1, 6), np.int16))[0], rules > 0)
