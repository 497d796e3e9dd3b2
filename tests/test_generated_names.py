"""Users' text stays text in generated code."""

import ast

import pytest

from agreeing import disagreements, probed_cases
from building import STRICT, run
from rulebit_codegen import LAYOUTS, generate, write
from rulebit_trainer.model import Condition, Input, Model, Rule

pytestmark = pytest.mark.parametrize("layout", LAYOUTS)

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
NAMES += ('"', "'''", '"""', "end\\", "two\nlines", "cr\rlf", "\\N", "é1", "%s{{x}}")
NAMES += ("predict", "name size", "")


def model_with_awkward_names():
    inputs = [Input(name, "float") for name in NAMES] + [Input("kinds", "category", categories=NAMES)]
    rules = [Rule((Condition(n, ">=", 1), Condition(len(NAMES), "==", n)), n, 1) for n in range(len(NAMES))]
    return Model(tuple(inputs), NAMES, (1,) * len(NAMES), tuple(rules), label_name="".join(NAMES))


@pytest.mark.parametrize("compiler", ["gcc -std=c99", "clang -xc++ -std=c++11"])
def test_names_stay_text_in_c(compiler, layout, tmp_path):
    write(model_with_awkward_names(), tmp_path, layout=layout)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "model.h"\nint main(void) {\n'
        "char text[MODEL_CLASS_NAME_SIZE];\n"
        f'for (int n = -1; n <= {len(NAMES)}; n++) printf("%s|", model_class_name(n, text)); }}\n'
    )
    flags = [*STRICT, "-DPI=3.14", "-DHIGH=1", "-DB1=1"]  # as on Arduino
    run(*compiler.split(), *flags, "main.c", "model.c", folder=tmp_path)
    assert run(tmp_path / "a.out", folder=tmp_path).split("|")[:-1] == ["", *NAMES, ""]


def test_names_stay_text_in_python(layout):
    model = model_with_awkward_names()
    module = ast.parse(generate(model, format="micropython", layout=layout)["model.py"])
    assert set(NAMES) <= {node.value for node in ast.walk(module) if isinstance(node, ast.Constant)}
    defined = [node.name for node in module.body if isinstance(node, ast.FunctionDef)]
    defined += [ast.unparse(node.targets[0]) for node in module.body if isinstance(node, ast.Assign)]
    assert len(defined) == len(set(defined))
    assert disagreements([probed_cases("names", model)], layouts=[layout]) == []
