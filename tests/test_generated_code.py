"""Generated code builds everywhere and answers as the desktop does, on models made to be awkward."""

import ast
import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

import needs
from random_models import random_model, random_readings
from rulebit_codegen import LAYOUTS, generate
from rulebit_device import on_host
from rulebit_device.emulation import emulate
from rulebit_device.image import read_image
from rulebit_device.probes import code_probes
from rulebit_device.toolchain import CORES, find_toolchain
from rulebit_trainer import scoring
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.model import MAX_SCORE, MAX_WEIGHT, Condition, Input, Model, Rule

pytestmark = pytest.mark.parametrize("layout", LAYOUTS)

STRICT = ["-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
LANGUAGES = {"c": "-std=c99", "c++": "-std=c++11"}
EVERY_KIND_OF_TARGET = ("host", "cortex-m0plus", "micropython")
NAMES = (
    "temp (°C)",
    "温度",
    "a-b",
    "a_b",
    "A B",
    "1st",
    "class",
    "PI",
    "*/",
    "/*",
    "??/",
    "=1+1",
    "<script>",
)
NAMES += (
    '"',
    "'''",
    '"""',
    "end\\",
    "two\nlines",
    "cr\rlf",
    "\\N",
    "é1",
    "%s{{x}}",
    "predict",
    "name size",
    "",
)
SHAPES = {
    "mixed": random_model(2, rules=70, cuts=40),
    "small": random_model(
        3, rules=3, cuts=2, inputs=2, classes=2, kinds=("integer",), gaps=False, heaviest=9
    ),
    "large": random_model(4, rules=300, cuts=300, inputs=9, classes=20, kinds=("float",)),
    "categories": random_model(5, kinds=("category",)),
    "no rules": random_model(6, rules=0),
}


def run(*command, folder):
    needs.tool(str(command[0]))
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=120)
    assert done.returncode == 0, (done.stderr + done.stdout).decode(errors="replace")[:3000]
    return done.stdout


def write(folder, model, layout, format="c", name="model"):
    for filename, text in generate(model, format=format, name=name, layout=layout).items():
        (folder / filename).write_text(text, encoding="utf-8")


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


def assert_builds_for_avr_without_ram(model, layout, folder):
    write(folder, model, layout)
    flags = ["-mmcu=atmega328p", "-Os", "-std=c99", *STRICT, "-ffunction-sections", "-fdata-sections"]
    keep = "-Wl,--gc-sections,--entry=model_predict,--undefined=model_scores,--undefined=model_encode"
    keep += ",--undefined=model_classify,--undefined=model_class_name"
    run("avr-gcc", *flags, "-nostartfiles", keep, "model.c", "-o", "model.elf", folder=folder)
    image = read_image(folder / "model.elf")
    assert {"model_predict", "model_scores", "model_encode"} <= image.symbols.keys()
    assert image.ram == 0


@pytest.mark.parametrize("size", [8, 9, 16, 17, 30, 31, 32, 33, 64, 65, 127, 128, 255, 256, 257])
def test_no_table_field_overflows(size, layout, tmp_path):
    wide = random_model(size, rules=size, cuts=size, inputs=size, classes=size)
    deep = random_model(size, rules=size, cuts=size, inputs=1, classes=2, heaviest=size)
    agreed_classes(wide, layout, targets=("host", "cortex-m0plus"))
    agreed_classes(deep, layout)
    for model in (wide, deep):
        assert_builds_for_avr_without_ram(model, layout, tmp_path)


@pytest.mark.parametrize("total", [128, 256, 32768, 65536, 2**24])
def test_a_sum_does_not_wrap(total, layout):
    full, rest = divmod(total, min(total // 2, MAX_WEIGHT))
    weights = [min(total // 2, MAX_WEIGHT)] * full + [rest] * (rest > 0)
    rules = [Rule((Condition(0, ">=", -number),), 1, weight) for number, weight in enumerate(weights)]
    model = Model((Input("a", "integer"),), (0, 1), (2, 1), (*rules, Rule((Condition(0, ">=", 0),), 0, 1)))
    assert model.highest_score == total <= MAX_SCORE
    assert agreed_classes(model, layout, [[0], [32767], [40000], [-32768]]) == [1, 1, 1, 0]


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
@pytest.mark.parametrize("shape", SHAPES)
def test_it_builds_without_a_warning_or_an_outside_symbol(shape, compiler, layout, tmp_path):
    write(tmp_path, SHAPES[shape], layout)
    for language, level in [("c", "-O0"), ("c", "-Os"), ("c", "-O2"), ("c++", "-O2")]:
        # Some distributions turn the stack protector on, and that is their call, not the code's.
        flags = ["-x", language, LANGUAGES[language], level, "-fno-stack-protector", *STRICT]
        run(compiler, *flags, "-c", "model.c", folder=tmp_path)
        assert not undefined_symbols(tmp_path / "model.o"), (language, level)


@pytest.mark.parametrize("family", ["gcc", "clang"])
@pytest.mark.parametrize("target", ["cortex-m0plus", "rv32imc"])
def test_it_needs_no_runtime_on_a_core(target, family, layout, tmp_path):
    needs.tool(CORES[target].gcc_names[0] if family == "gcc" else family)
    toolchain = find_toolchain(target, family)
    for shape in ("mixed", "small", "large"):
        write(tmp_path, SHAPES[shape], layout)
        for level in ("-O0", "-Os", "-O2"):
            [built] = toolchain.compile([tmp_path / "model.c"], tmp_path, flags=[level, *STRICT])
            assert undefined_symbols(built) <= {"__aeabi_unwind_cpp_pr0"}, (shape, level)
            assert read_image(built).ram == 0


def test_two_models_link_into_one_program(layout, tmp_path):
    write(tmp_path, replace(SHAPES["no rules"], class_counts=(1, 1, 2)), layout, name="fan")
    write(tmp_path, SHAPES["mixed"], layout, name="pump")
    write(tmp_path, SHAPES["mixed"], layout, name="pump_b")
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


def model_with_awkward_names():
    inputs = [Input(name, "float") for name in NAMES] + [Input("kinds", "category", categories=NAMES)]
    rules = [Rule((Condition(n, ">=", 1), Condition(len(NAMES), "==", n)), n, 1) for n in range(len(NAMES))]
    return Model(tuple(inputs), NAMES, (1,) * len(NAMES), tuple(rules), label_name="".join(NAMES))


@pytest.mark.parametrize(("compiler", "language"), [("gcc", "c"), ("clang", "c++")])
def test_names_stay_text_in_c(compiler, language, layout, tmp_path):
    write(tmp_path, model_with_awkward_names(), layout)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "model.h"\nint main(void) {\n'
        "char text[MODEL_CLASS_NAME_SIZE];\n"
        f'for (int n = -1; n <= {len(NAMES)}; n++) printf("%s|", model_class_name(n, text)); }}\n'
    )
    flags = ["-x", language, LANGUAGES[language], *STRICT, "-DPI=3.14", "-DHIGH=1", "-DB1=1"]  # as on Arduino
    run(compiler, *flags, "main.c", "model.c", folder=tmp_path)
    assert run(tmp_path / "a.out", folder=tmp_path).decode().split("|")[:-1] == ["", *NAMES, ""]


def test_names_stay_text_in_python(layout):
    model = model_with_awkward_names()
    module = ast.parse(generate(model, format="micropython", layout=layout)["model.py"])
    assert set(NAMES) <= {node.value for node in ast.walk(module) if isinstance(node, ast.Constant)}
    defined = [node.name for node in module.body if isinstance(node, ast.FunctionDef)]
    defined += [ast.unparse(node.targets[0]) for node in module.body if isinstance(node, ast.Assign)]
    assert len(defined) == len(set(defined))
    agreed_classes(model, layout)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("shape", SHAPES)
def test_sanitizers_find_nothing(shape, compiler, layout, monkeypatch):
    needs.tool(compiler)
    monkeypatch.setenv("RULEBIT_COMPILER", compiler)
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # the leak check needs ptrace; the code has no heap
    monkeypatch.setattr(on_host, "FLAGS", ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"])
    agreed_classes(SHAPES[shape], layout, targets=["host"])


@pytest.mark.parametrize("shape", SHAPES)
def test_predict_allocates_nothing_on_a_32_bit_micropython(shape, layout, tmp_path):
    interpreter = Path(os.environ.get("RULEBIT_MICROPYTHON_WASM", ""), "micropython.mjs").resolve()
    if not interpreter.exists():
        pytest.skip("needs the WebAssembly MicroPython in the folder that RULEBIT_MICROPYTHON_WASM names")
    model = SHAPES[shape]
    codes, _ = encode_readings(model.inputs, random_readings(model))
    codes = np.concatenate([codes, code_probes(model, codes)])
    write(tmp_path, model, layout, format="micropython")
    (tmp_path / "rows.json").write_text(json.dumps(codes.tolist()))
    harness = Path(__file__).parent / "locked_heap"
    report = json.loads(run("node", harness / "run.mjs", interpreter, harness / "check.py", folder=tmp_path))
    assert report["lock_stops_31_bits"]
    assert report["predicted"] == scoring.predict(model, codes).tolist()


@pytest.mark.parametrize("shape", ["mixed", "small", "no rules"])
def test_classify_gives_the_class_and_its_lead_over_the_second(shape, layout, tmp_path):
    model = SHAPES[shape]
    codes, _ = encode_readings(model.inputs, random_readings(model))
    ranked = np.sort(scoring.scores(model, codes))
    expected = (
        np.column_stack([scoring.predict(model, codes), ranked[:, -1] - ranked[:, -2]]).ravel().tolist()
    )
    write(tmp_path, model, layout)
    write(tmp_path, model, layout, format="micropython")
    rows = str(codes.tolist()).replace("[", "{").replace("]", "}")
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
