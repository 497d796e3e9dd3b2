"""The emulator itself: its figures are right, its check can fail, and its errors say what to do."""

import json
import sys
from dataclasses import asdict, replace

import numpy as np
import pytest

import needs
from linked_sizes import need_compilers
from random_models import random_model, random_readings
from rulebit_codegen import LAYOUTS, generate
from rulebit_device import compilers, effort, emulation
from rulebit_device.emulation import TARGETS, emulate
from rulebit_device.probes import code_probes
from rulebit_device.toolchain import CORES
from rulebit_trainer import scoring
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.model import Condition, Input, Model, Rule
from simulated_uno import need_simavr

MODEL = random_model(1, rules=40, cuts=30)
READINGS = random_readings(MODEL, 200)
ONE_CUT = Model((Input("a", "integer"),), ("no", "yes"), (2, 1), (Rule((Condition(0, ">=", 1234),), 1, 7),))
FAR_FROM_THE_CUT = np.array([[0], [5000]], np.float32)


TIMINGS = dict.fromkeys(["microseconds", "viper_microseconds", "heap"])


def need_target(target):
    if target == "micropython":
        needs.tool("micropython")
    if target == "atmega328p":
        need_simavr()


def tamper(monkeypatch, call, c_body, python_body):
    """Put a wrapper in place of one generated call. The wrapper may use the real one as `real`."""
    c_head, python_head = {
        "predict": ("int model_predict(const int16_t *x)", "predict(x)"),
        "scores": ("void model_scores(const int16_t *x, int32_t *out)", "scores(x, out)"),
        "encode": ("int model_encode(const float *readings, int16_t *x)", "encode(readings, x)"),
    }[call]

    def tampered(model, format, **options):
        files = generate(model, format=format, **options)
        if format == "c":
            renamed = f"#define model_{call} real\n{files['model.c']}\n#undef model_{call}\n"
            return files | {"model.c": f"{renamed}{c_head} {{ {c_body} }}\n"}
        return files | {"model.py": f"{files['model.py']}\nreal = {call}\ndef {python_head}: {python_body}\n"}

    monkeypatch.setattr(emulation, "generate", tampered)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", TARGETS)
def test_every_target_agrees_with_the_desktop(target, layout):
    need_target(target)
    result = emulate(MODEL, READINGS, target, layout)
    assert (result.disagreements, result.first_disagreement) == (0, None)
    assert (result.target, result.layout, result.rows) == (target, layout, 200)
    assert result.probes > 60
    assert np.array_equal(
        result.predicted, scoring.predict(MODEL, encode_readings(MODEL.inputs, READINGS)[0])
    )
    figures = json.loads(json.dumps(asdict(result) | {"chosen": None, "predicted": None}))
    positive = {
        "atmega328p": ["flash", "encode_flash", "mean_cycles"],
        "host": ["nanoseconds"],
        "micropython": ["flash", "heap", "microseconds"],
    }.get(target, ["flash", "encode_flash", "mean_instructions"])
    assert all(figures[name] > 0 for name in positive)
    if target in CORES:
        assert result.ram == 0 and result.worst_instructions >= result.mean_instructions


@pytest.mark.parametrize("target", ["cortex-m4", "micropython"])
def test_batches_change_nothing(target, monkeypatch):
    need_target(target)
    whole = emulate(MODEL, READINGS, target)
    monkeypatch.setattr(effort, "_MOST_IN_A_BATCH", 150)
    parts = emulate(MODEL, READINGS, target)
    assert replace(parts, **TIMINGS) == replace(whole, **TIMINGS)
    assert np.array_equal(parts.predicted, whole.predicted)


@pytest.mark.parametrize("family", ["zig", "clang"])
@pytest.mark.parametrize("target", CORES)
def test_each_compiler_can_be_forced(target, family, monkeypatch):
    """gcc comes first, so the other tests use it."""
    need_compilers(target)
    monkeypatch.setenv("RULEBIT_COMPILER", family)
    for layout in LAYOUTS:
        result = emulate(MODEL, READINGS, target, layout)
        assert family in result.compiler and result.first_disagreement is None


@pytest.mark.parametrize("target", ["cortex-m0plus", "host", "micropython"])
def test_a_cut_that_is_off_by_one_is_caught_though_no_row_is_near_it(target, monkeypatch):
    need_target(target)
    moved = Model(ONE_CUT.inputs, ONE_CUT.classes, (2, 1), (Rule((Condition(0, ">=", 1235),), 1, 7),))
    monkeypatch.setattr(emulation, "generate", lambda _, **options: generate(moved, **options))
    result = emulate(ONE_CUT, FAR_FROM_THE_CUT, target)
    assert result.disagreements == 1
    assert (
        result.first_disagreement == f"predict gives 0 on {target} and 1 on the desktop for a probe, [1234]"
    )


@pytest.mark.parametrize("target", ["rv32imc", "host", "micropython"])
@pytest.mark.parametrize(
    ("call", "c_body", "python_body", "where"),
    [
        ("predict", "return x[0] == 5000 ? 0 : real(x);", "return 0 if x[0] == 5000 else real(x)", "row 2"),
        ("scores", "if (x[0]) real(x, out);", "return real(x, out) if x[0] else out", "row 1"),
        ("encode", "real(readings, x); return 0;", "real(readings, x); return 0", "a probe"),
        (
            "encode",
            "int n = real(readings, x); *x |= 1; return n;",
            "n = real(readings, x); x[0] |= 1; return n",
            "row 1",
        ),
    ],
)
def test_tampered_code_is_caught(target, call, c_body, python_body, where, monkeypatch):
    need_target(target)
    tamper(monkeypatch, call, c_body, python_body)
    result = emulate(ONE_CUT, FAR_FROM_THE_CUT, target)
    assert result.disagreements > 0
    assert result.first_disagreement.startswith(call) and f"for {where}," in result.first_disagreement


def test_probes_turn_each_rule_on_and_off_at_each_of_its_cuts():
    inputs = tuple(Input(name, "integer") for name in "abc")
    conditions = (
        Condition(0, ">=", 10),
        Condition(0, "<", 20),
        Condition(1, "<", -7),
        Condition(2, "missing"),
    )
    model = Model(inputs, (0, 1), (1, 1), (Rule(conditions, 1, 1),))
    probes = code_probes(model, np.zeros((1, 3), np.int16))
    fires = scoring.scores(model, probes)[:, 1] > 0
    for column, inside, outside in [(0, 10, 9), (0, 19, 20), (1, -8, -7), (2, -32768, -32767)]:
        row = probes[fires & (probes[:, column] == inside)][0].copy()
        row[column] = outside
        assert (probes[~fires] == row).all(axis=1).any()


@pytest.mark.parametrize("target", ["cortex-m4", "host", "micropython"])
def test_a_crash_is_a_device_error(target, monkeypatch):
    need_target(target)
    tamper(monkeypatch, "predict", "__builtin_trap();", "return x[99]")
    with pytest.raises(DeviceError, match=r"crashed|failed"):
        emulate(ONE_CUT, FAR_FROM_THE_CUT, target)


@pytest.mark.parametrize(
    ("target", "remedy"),
    [
        ("cortex-m0plus", r"arm-none-eabi-gcc on PATH, or .*rulebit\[emulate\]"),
        ("host", "gcc on PATH"),
        ("micropython", "micropython on PATH"),
    ],
)
def test_a_missing_tool_is_named(target, remedy, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("RULEBIT_COMPILER", raising=False)
    monkeypatch.setattr(compilers, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=remedy):
        emulate(ONE_CUT, FAR_FROM_THE_CUT, target)


def test_pip_alone_is_enough(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("RULEBIT_COMPILER", raising=False)
    result = emulate(ONE_CUT, FAR_FROM_THE_CUT, "cortex-m0plus")
    assert result.compiler.startswith("zig") and result.predicted.tolist() == [0, 1]


def test_a_missing_extra_is_named(monkeypatch):
    for module in ("on_core", "machine"):
        monkeypatch.delitem(sys.modules, f"rulebit_device.{module}", raising=False)
    monkeypatch.setitem(sys.modules, "unicorn", None)
    with pytest.raises(InputError, match=r"needs unicorn.*rulebit\[emulate\]"):
        emulate(ONE_CUT, FAR_FROM_THE_CUT, "rv32imc")


def test_bad_requests_are_refused(monkeypatch):
    with pytest.raises(InputError, match="no emulator for 'z80'"):
        emulate(ONE_CUT, FAR_FROM_THE_CUT, "z80")
    for readings in (np.zeros((0, 1)), np.zeros((2, 3))):
        with pytest.raises(InputError, match="at least one row of 1 readings"):
            emulate(ONE_CUT, readings, "host")
    monkeypatch.setenv("RULEBIT_COMPILER", "tcc")
    with pytest.raises(InputError, match="RULEBIT_COMPILER 'tcc'"):
        emulate(ONE_CUT, FAR_FROM_THE_CUT, "host")
