"""Generated C on a simulated ATmega328P."""

from dataclasses import replace

import numpy as np
import pytest

import needs
from command import run_json
from random_models import random_model, random_readings, sizes_at_the_edges
from rulebit_codegen import LAYOUTS
from rulebit_device import emulation
from rulebit_device.avr import AvrFunction, compile_source, link
from rulebit_device.emulation import emulate
from rulebit_trainer.errors import DeviceError, InputError
from rulebit_trainer.model import MAX_WEIGHT, Condition, Input, Model, Rule
from simulated_uno import need_simavr

every_layout = pytest.mark.parametrize("layout", LAYOUTS)
ROW = np.zeros((1, 1), np.int16)


@pytest.fixture(autouse=True)
def simavr():
    need_simavr()


@pytest.fixture
def few_probes(monkeypatch):
    """An even sample, since all probes of 257 rules take the chip many seconds."""

    def thinned(probes):
        return lambda *given: (rows := probes(*given))[:: 1 + len(rows) // 24]

    for name in ("code_probes", "reading_probes"):
        monkeypatch.setattr(emulation, name, thinned(getattr(emulation, name)))


def on_avr(model, layout, readings=None):
    readings = random_readings(model, 12) if readings is None else readings
    result = emulate(replace(model, target="atmega328p"), readings, "atmega328p", layout)
    assert (result.first_disagreement, result.ram) == (None, 0)
    return result


def function(folder, source):
    (folder / "f.c").write_text(source)
    return AvrFunction(link(compile_source(folder / "f.c"), ["f"]), "f")


def test_cycles_and_stack_are_the_data_sheets(tmp_path):
    # push 2, lpm 3, mul 2, pop 2, ldi 1, ten decs 10, nine taken branches 18 and one not 1, ret 4
    code = r"push r0\n lpm\n mul r2,r2\n pop r0\n ldi r18,10\n 1: dec r18\n brne 1b\n ret"
    calls = function(tmp_path, f'__attribute__((naked)) void f(void) {{ asm("{code}"); }}').call(ROW)
    assert (calls.cycles.tolist(), calls.stack.tolist()) == ([43], [3])


def test_a_frame_that_crosses_a_page_is_measured_exactly(tmp_path):
    source = "int f(int *x) { volatile char a[500]; a[*x] = 7; return a[*x]; }"
    calls = function(tmp_path, source).call(ROW)
    assert (calls.results[0], calls.stack[0]) == (7, 500 + 2 + 2)  # with the frame pointer and return address


def test_a_crash_is_an_error(tmp_path):
    with pytest.raises(DeviceError, match="crashed"):
        function(tmp_path, "void f(void) { *(volatile char *)0x5000 = 1; }").call(ROW)


@pytest.mark.parametrize(("layout", "size"), [(y, size) for y in LAYOUTS for size in sizes_at_the_edges(y)])
def test_no_table_field_overflows(size, layout, few_probes):
    """The chip has no RAM for 255 inputs and 255 classes at once, or for two sets of 255 wide scores."""
    shapes = [(size, size, MAX_WEIGHT)] if size < 255 else [(size, 3, MAX_WEIGHT), (1, size, 100)]
    for inputs, classes, heaviest in shapes:
        model = random_model(size, rules=size, cuts=size, inputs=inputs, classes=classes, heaviest=heaviest)
        on_avr(model, layout)


@every_layout
@pytest.mark.parametrize("total", [256, 32768, 65536, 2**17])
def test_sums_and_readings_beyond_16_bits(total, layout):
    rules = [Rule((Condition(0, ">=", -number),), 1, total // 4) for number in range(4)]
    rules.append(Rule((Condition(0, ">=", 0),), 0, 1))
    model = Model((Input("a", "integer", fill=0),), (0, 1), (2, 1), tuple(rules))
    assert on_avr(model, layout, [[0], [32767], [40000], [-32768]]).predicted.tolist() == [1, 1, 1, 0]


@every_layout
@pytest.mark.parametrize("cuts", [(3, 301), (301, 32767)])
def test_a_negative_code_is_below_cuts_that_are_stored_unsigned(cuts, layout):
    inputs = tuple(Input(f"in {n}", "integer", fill=0) for n in range(4))
    rules = tuple(Rule((Condition(3, ">=", cut),), 1, 1) for cut in cuts)
    readings = [[0, 0, 0, code] for code in (-32768, -999, 32767)]
    assert on_avr(Model(inputs, (0, 1), (2, 1), rules), layout, readings).predicted.tolist() == [0, 0, 1]


def test_code_that_turns_out_too_large_is_refused(tmp_path):
    table = "const __flash char %s[17000] = {1};"
    with pytest.raises(InputError, match=r"32,768 bytes of flash\. f needs 34,0"):
        function(tmp_path, table % "a" + table % "b" + "int f(int *x) { return a[*x] + b[*x]; }")
    with pytest.raises(InputError, match="32,768 bytes of flash"):
        function(tmp_path, "const __flash char a[40000] = {1};")


@pytest.mark.parametrize("shape", [{"inputs": 400}, {"classes": 600}])
def test_too_much_ram_is_refused(shape, few_probes):
    with pytest.raises(InputError, match="2,048 bytes of RAM"):
        on_avr(random_model(**shape), "lists")


def test_pendigits_in_2k_takes_no_ram_and_under_2_ms(tmp_path):
    folder, model = needs.data("sensors/pendigits"), tmp_path / "model.json"
    run_json("train", folder / "train.csv", "--flash", "2k", "--target", "atmega328p", "-o", model)
    result = run_json("emulate", model, folder / "test.csv", "--target", "atmega328p")
    assert (result["ram"], result["disagreements"]) == (0, 0)
    assert result["flash"] <= 2048
    assert result["mean_cycles"] <= result["worst_cycles"] < 2 * 16_000
