"""Generated code builds everywhere and answers as the desktop does, on models made to be awkward."""

import json
from dataclasses import replace

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import needs
from agreeing import Cases, disagreements, probed_cases
from building import STRICT, in_32_bit_micropython, initializer, random_codes, run
from random_models import random_model, random_readings, sizes_at_the_edges
from rulebit_codegen import LAYOUTS, generate, write
from rulebit_device.elf import read_elf
from rulebit_device.emulation import emulate
from rulebit_device.probes import code_probes
from rulebit_device.toolchain import CORES, find_toolchain
from rulebit_device.tools import write_scratch
from rulebit_trainer import scoring
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.model import MAX_WEIGHT, Condition, Input, Model, Rule

pytestmark = pytest.mark.parametrize("layout", LAYOUTS)

LANGUAGES = {"c": "-std=c99", "c++": "-std=c++11"}
EVERY_KIND_OF_TARGET = ("host", "cortex-m0plus", "micropython")
SHAPES = {
    "mixed": random_model(2, rules=70, cuts=40),
    "small": random_model(
        3, rules=3, cuts=2, inputs=2, classes=2, kinds=("integer",), gaps=False, heaviest=9
    ),
    "large": random_model(4, rules=300, cuts=300, inputs=9, classes=20, kinds=("float",)),
    "categories": random_model(5, kinds=("category",)),
    "no rules": random_model(6, rules=0),
}


def agreed_classes(model, layout, readings=None, targets=EVERY_KIND_OF_TARGET):
    """The class of each row, once every target has agreed with the desktop on rows and probes."""
    readings = random_readings(model, 50) if readings is None else np.array(readings, np.float32)
    for target in targets:
        if target == "micropython":
            needs.tool("micropython")
        result = emulate(model, readings, target, layout)
        assert result.first_disagreement is None
        assert not result.ram
    return result.predicted.tolist()


def undefined_symbols(path):
    with path.open("rb") as stream:
        symbols = ELFFile(stream).get_section_by_name(".symtab").iter_symbols()
        return {each.name for each in symbols if each["st_shndx"] == "SHN_UNDEF"} - {""}


def sources_in_one(folder, models, layout):
    """One file for one run of a compiler."""
    for number, model in enumerate(models):
        write_scratch(folder, generate(model, name=f"m{number}", layout=layout))
    (folder / "all.c").write_text("".join(f'#include "m{number}.c"\n' for number in range(len(models))))
    return folder / "all.c"


def shapes_for(layout):
    """Only tables change with the number of rules, and a compiler takes long over large branches."""
    fewer = {"large": replace(SHAPES["large"], rules=SHAPES["large"].rules[:30])}
    return (SHAPES | fewer if layout == "branches" else SHAPES).values()


def test_no_table_field_overflows(layout, tmp_path):
    sizes = sizes_at_the_edges(layout)
    wide = [random_model(size, rules=size, cuts=size, inputs=size, classes=size) for size in sizes]
    deep = [random_model(size, rules=size, cuts=size, inputs=1, classes=2, heaviest=size) for size in sizes]
    for models in (wide, deep):
        batch = [probed_cases(f"size {len(model.rules)}", model) for model in models]
        assert disagreements(batch, layouts=[layout], micropython=models is deep) == []
    agreed_classes(wide[-1], layout, targets=["cortex-m0plus"])
    source = sources_in_one(tmp_path, wide + deep, layout)
    run("avr-gcc", "-mmcu=atmega328p", "-std=c99", *STRICT, "-fsyntax-only", source, folder=tmp_path)


def test_no_call_takes_ram_on_an_avr(layout, tmp_path):
    source = sources_in_one(tmp_path, shapes_for(layout), layout)
    flags = ["-mmcu=atmega328p", "-Os", "-std=c99", *STRICT, "-nostartfiles"]
    run(
        "avr-gcc",
        *flags,
        "-Wl,--defsym=__TEXT_REGION_LENGTH__=0x100000",
        source,
        "-o",
        "all.elf",
        folder=tmp_path,
    )
    linked = read_elf(tmp_path / "all.elf")
    assert {"m0_predict", "m0_classify", "m0_encode", "m0_class_name"} <= linked.symbols.keys()
    assert linked.ram == 0


def summing_to(total):
    full, rest = divmod(total, min(total // 2, MAX_WEIGHT))
    weights = [min(total // 2, MAX_WEIGHT)] * full + [rest] * (rest > 0)
    rules = [Rule((Condition(0, ">=", -number),), 1, weight) for number, weight in enumerate(weights)]
    model = Model((Input("a", "integer"),), (0, 1), (2, 1), (*rules, Rule((Condition(0, ">=", 0),), 0, 1)))
    readings = np.array([[0], [32767], [40000], [-32768]], np.float32)
    codes, _ = encode_readings(model.inputs, readings)
    assert scoring.scores(model, codes)[:, 1].tolist() == [total, total, total, 0]
    return Cases(f"a sum of {total}", model, codes, readings)


def test_a_sum_does_not_wrap(layout):
    batch = [summing_to(total) for total in (128, 256, 32768, 65536, 2**24)]
    assert disagreements(batch, layouts=[layout]) == []
    assert agreed_classes(batch[3].model, layout, batch[3].readings, ["cortex-m0plus"]) == [1, 1, 1, 0]


def test_values_never_seen_get_the_documented_answer(layout):
    inputs = (
        Input("gappy", "float", exponent=4),
        Input("filled", "integer", fill=5),
        Input("colour", "category", categories=("red", "green")),
    )
    tests = [(0, "<", 0), (0, ">=", 160), (0, "missing"), (1, "<", -32767), (1, ">=", 32767), (2, "!=", 0)]
    rules = tuple(Rule((Condition(*test),), label, 1) for label, test in enumerate(tests, 1))
    classes = ("none", "low", "high", "gap", "bottom", "top", "not red")
    model = Model(inputs, classes, (9, 1, 1, 1, 1, 1, 1), rules)
    nan, inf = float("nan"), float("inf")
    cases = [((value, 0, 0), "low") for value in (-inf, -1e30, -2048.0, -1e-45)]
    cases += [((value, 0, 0), "high") for value in (inf, 1e30, 10.0)]
    cases += [((-0.0, 0, 0), "none"), ((nan, 0, 0), "gap"), ((0, nan, 0), "none"), ((0, 0, 1), "not red")]
    cases += [((0, value, 0), "bottom") for value in (-32768, -40000, -inf)]
    cases += [((0, value, 0), "top") for value in (32767, 40000, inf)]
    cases += [((0, 0, value), "none") for value in (nan, 2, -1, 1e9, inf)]
    answers = agreed_classes(model, layout, [row for row, _ in cases])
    assert [classes[each] for each in answers] == [expected for _, expected in cases]


def test_without_rules_the_most_common_class_wins(layout):
    model = replace(SHAPES["no rules"], class_counts=(1, 5, 5))
    assert set(agreed_classes(model, layout)) == {1}


def test_a_tie_goes_to_the_more_common_class_then_to_the_lower_index(layout):
    inputs = tuple(Input(name, "integer") for name in "abcd")
    rules = tuple(Rule((Condition(label, ">=", 1),), label, 3) for label in range(4))
    model = Model(inputs, (0, 1, 2, 3), (1, 5, 9, 5), rules)
    rows = [(0, 0, 0, 0), (1, 1, 1, 1), (1, 1, 0, 1), (1, 0, 0, 1), (1, 0, 0, 0)]
    assert agreed_classes(model, layout, rows) == [2, 2, 1, 3, 0]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_it_builds_without_a_warning_or_an_outside_symbol(compiler, layout, tmp_path):
    source = sources_in_one(tmp_path, shapes_for(layout), layout)
    for language, level in [("c", "-O0"), ("c", "-Os"), ("c", "-O2"), ("c++", "-O2")]:
        # Some distributions turn the stack protector on, and that is their call, not the code's.
        flags = ["-x", language, LANGUAGES[language], level, "-fno-stack-protector", *STRICT]
        run(compiler, *flags, "-c", source, folder=tmp_path)
        assert not undefined_symbols(tmp_path / "all.o"), (language, level)


@pytest.mark.parametrize("family", ["gcc", "clang"])
@pytest.mark.parametrize("target", ["cortex-m0plus", "rv32imc"])
def test_it_needs_no_runtime_on_a_core(target, family, layout, tmp_path):
    needs.tool(CORES[target].gcc_names[0] if family == "gcc" else family)
    toolchain = find_toolchain(target, family)
    source = sources_in_one(tmp_path, list(shapes_for(layout))[:3], layout)
    for level in ("-O0", "-Os", "-O2"):
        [built] = toolchain.compile([source], tmp_path, flags=[level, *STRICT])
        assert undefined_symbols(built) <= {"__aeabi_unwind_cpp_pr0"}, level
        assert read_elf(built).ram == 0


def test_two_models_link_into_one_program(layout, tmp_path):
    write(replace(SHAPES["no rules"], class_counts=(1, 1, 2)), tmp_path, layout=layout, name="fan")
    write(SHAPES["mixed"], tmp_path, layout=layout, name="pump")
    write(SHAPES["mixed"], tmp_path, layout=layout, name="pump_b")
    includes = '#include "fan.h"\n#include "pump.h"\n#include "pump_b.h"\n' * 2 + "static int16_t x[6];\n"
    (tmp_path / "a.c").write_text(
        includes + "int from_c(void) { return fan_predict(x) - pump_predict(x); }\n"
    )
    (tmp_path / "b.cpp").write_text(
        includes + 'extern "C" int from_c(void);\nint main() { return from_c() + pump_b_predict(x) != 2; }\n'
    )
    run("gcc", "-std=c99", *STRICT, "-c", "a.c", "fan.c", "pump.c", "pump_b.c", folder=tmp_path)
    run("g++", "-std=c++11", *STRICT, "b.cpp", "a.o", "fan.o", "pump.o", "pump_b.o", folder=tmp_path)
    run(tmp_path / "a.out", folder=tmp_path)


@pytest.mark.parametrize("shape", SHAPES)
def test_predict_allocates_nothing_on_a_32_bit_micropython(shape, layout, tmp_path):
    model = SHAPES[shape]
    codes = random_codes(model, 100)
    codes = np.concatenate([codes, code_probes(model, codes, 500)])
    write(model, tmp_path, layout=layout, format="micropython")
    (tmp_path / "rows.json").write_text(json.dumps(codes.tolist()))
    report = json.loads(in_32_bit_micropython(tmp_path))
    assert report["lock_stops_31_bits"]
    assert report["predicted"] == scoring.predict(model, codes).tolist()


@pytest.mark.parametrize("shape", ["mixed", "small", "no rules"])
def test_classify_gives_the_class_and_its_lead_over_the_second(shape, layout, tmp_path):
    model = SHAPES[shape]
    codes = random_codes(model, 100)
    ranked = np.sort(scoring.scores(model, codes))
    expected = (
        np.column_stack([scoring.predict(model, codes), ranked[:, -1] - ranked[:, -2]]).ravel().tolist()
    )
    write(model, tmp_path, layout=layout)
    write(model, tmp_path, layout=layout, format="micropython")
    rows = "{" + initializer(codes) + "}"
    (tmp_path / "main.c").write_text(
        f'#include <stdio.h>\n#include "model.h"\nconst int16_t x[][MODEL_N_INPUTS] = {rows};\n'
        f"int main(void) {{ for (int n = 0; n < {len(codes)}; n++) {{ int32_t margin;\n"
        'printf("%d ", model_classify(x[n], &margin)); printf("%d ", margin); } }\n'
    )
    (tmp_path / "rows.py").write_text(
        "import model\nmargin = [0]\n"
        f"for x in {codes.tolist()}: print(model.classify(x, margin), margin[0])\n"
    )
    run("gcc", "main.c", "model.c", folder=tmp_path)
    for command in ([tmp_path / "a.out"], ["micropython", "rows.py"]):
        assert list(map(int, run(*command, folder=tmp_path).split())) == expected
