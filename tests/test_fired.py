"""`fired` names the rules that hold, in C and in MicroPython."""

from dataclasses import replace

import numpy as np
import pytest

from building import STRICT, initializer, random_codes, run
from random_models import LONG_POPS, random_model
from rulebit_codegen import LAYOUTS, generate, write
from rulebit_device.probes import code_probes
from rulebit_trainer.matching import holding

every_layout = pytest.mark.parametrize("layout", LAYOUTS)
MIXED = random_model(7, rules=40, cuts=8, inputs=4)


@every_layout
@pytest.mark.parametrize(
    "model",
    [
        replace(MIXED, rules=MIXED.rules + MIXED.rules[:3], combine="mean", top=2),
        replace(random_model(8, rules=260), target="atmega328p"),
        LONG_POPS,
        random_model(rules=0),
    ],
    ids=["twins", "cells", "long pops", "no rules"],
)
def test_fired_names_the_rules_that_hold(model, layout, tmp_path):
    codes = random_codes(model, 10)
    rows = np.concatenate([codes, code_probes(model, codes)[:99]])
    bits = holding(model, rows).T if model.rules else np.zeros((len(rows), 1), bool)
    expected = np.packbits(bits, axis=1, bitorder="little")
    write(model, tmp_path, layout=layout)
    write(model, tmp_path, "micropython", layout=layout)
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "model.h"\n'
        f"const int16_t x[][MODEL_N_INPUTS] = {{{initializer(rows)}}};\n"
        f"int main(void) {{ uint8_t out[MODEL_FIRED_SIZE] = {{255}};\n"
        f"for (int n = 0; n < {len(rows)}; n++) {{\n"
        'model_fired(x[n], out);\nfor (unsigned at = 0; at < sizeof out; at++) printf("%d ", out[at]); } }\n'
    )
    (tmp_path / "rows.py").write_text(
        "import micropython\nfrom model_fired import FIRED_SIZE, fired\nout = bytearray([255] * FIRED_SIZE)\n"
        f"for x in {rows.tolist()}:\n"
        " micropython.heap_lock(); fired(x, out); micropython.heap_unlock(); print(*out)\n"
    )
    run("gcc", "-std=c99", *STRICT, "main.c", "model.c", folder=tmp_path)
    for command in ([tmp_path / "a.out"], ["micropython", "rows.py"]):
        assert [*map(int, run(*command, folder=tmp_path).split())] == expected.ravel().tolist()


@every_layout
def test_fired_refuses_the_module_of_another_model(layout, tmp_path):
    write(MIXED, tmp_path, "micropython", layout=layout)
    retrained = generate(replace(MIXED, rules=MIXED.rules[::-1]), "micropython", layout=layout)
    (tmp_path / "model.py").write_text(retrained["model.py"], encoding="utf-8")
    script = "try: import model_fired\nexcept ValueError as error: print(error)"
    assert "another model" in run("micropython", "-c", script, folder=tmp_path)
