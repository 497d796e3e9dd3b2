"""What is particular to the lists and branches layouts, and to the viper scorer."""

import sys
from dataclasses import replace

import pytest

import needs
from agreeing import disagreements, probed_cases
from building import run
from random_models import random_readings
from rulebit_codegen import LAYOUTS, flash_bytes, generate, write
from rulebit_codegen.layouts import pack
from rulebit_codegen.trie import LONGEST_PATH
from rulebit_device.emulation import emulate
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import MISSING, Condition, Input, Model, Rule

TRIES = ("lists", "branches")


def model_of(paths, inputs=LONGEST_PATH + 1, fill=0, classes=3):
    rules = tuple(Rule(tuple(path), number % classes, 1 + number % 7) for number, path in enumerate(paths))
    columns = tuple(Input(f"in {n}", "integer", fill=fill) for n in range(inputs))
    return Model(columns, tuple(range(classes)), tuple(range(1, classes + 1)), rules, layout="lists")


def assert_agrees(models, layouts):
    """As packed for a 32-bit core, and for an AVR."""
    packed = [replace(model, target=target) for model in models for target in ("host", "atmega328p")]
    batch = [probed_cases(f"{number // 2} for {model.target}", model) for number, model in enumerate(packed)]
    assert disagreements(batch, layouts=layouts) == []


def micropython(folder, script, *options):
    return run("micropython", *options, "-c", script, folder=folder).split()


def bushy(depth, first=0):
    """Every path of a full binary tree."""
    sides = [[Condition(first, op, depth)] for op in (">=", "<")]
    return sides + [
        side + rest for side in sides for rest in (bushy(depth - 1, first + 1) if depth > 1 else [])
    ]


def test_a_long_rule_that_fails_at_its_first_test_stays_failed():
    paths = [[Condition(n, ">=", 1) for n in range(length)] for length in (8, 9, 16, 17, LONGEST_PATH)]
    assert_agrees([model_of([path, [Condition(0, "<", 5)], path[::-1]]) for path in paths], TRIES)


@pytest.mark.parametrize("layout", TRIES)
def test_a_rule_beyond_the_limit_is_refused(layout):
    with pytest.raises(InputError, match=f"Rule 1 takes 32 tests.* is {LONGEST_PATH}"):
        generate(model_of([[Condition(n, "<", 1) for n in range(16)]], fill=MISSING), layout=layout)


def test_shared_tests_and_both_sides_of_a_test_are_stored_once():
    walk = pack(model_of(bushy(3)), "lists", "cortex-m0plus").walk
    assert (walk.tests, len(walk.steps)) == (7, 14)


def test_presence_is_tested_only_where_the_path_leaves_it_open():
    low, high = Condition(0, ">=", 1), Condition(0, "<", 9)
    tests = [
        pack(model_of([path], fill=MISSING), "lists", "host").walk.tests for path in ([low, high], [high])
    ]
    assert tests == [2, 2]


def test_conditions_in_input_order_are_reordered_to_share():
    model = model_of([[Condition(n, ">=", 1), Condition(20, ">=", 1)] for n in range(20)])
    assert pack(model, "lists", "cortex-m0plus").walk.tests == 21


def test_a_cut_takes_the_fewest_bytes_that_hold_it():
    models = [
        model_of([[Condition(n, ">=", k * step)] for n in range(8) for k in range(1, 16)], inputs=8)
        for step in (1, -1, 100, 2048, -2064, 2001)
    ]
    cells = [sum(table.width for table in pack(model, "lists", "host").cuts.tables) for model in models]
    assert cells == [1, 1, 2, 1, 2, 3]
    assert_agrees(models, ["lists"])


def test_large_branches_stay_within_micropythons_jumps(tmp_path):
    pytest.importorskip("mpy_cross")
    model = model_of([[Condition(30, ">=", 30000), *path] for path in bushy(11)], classes=120)
    plain, viper, fired, _ = write(model, tmp_path, "micropython", layout="branches")
    builds = [[plain], [fired], *([f"-march={each}", viper] for each in ("armv6m", "xtensawin", "rv32imc"))]
    for build in builds:
        run(sys.executable, "-m", "mpy_cross", "-X", "heapsize=64M", *build, folder=tmp_path)


def test_branches_that_were_split_score_as_on_the_desktop():
    needs.tool("micropython")
    model = model_of(bushy(9), classes=120)
    assert emulate(model, random_readings(model, 20), "micropython", "branches").first_disagreement is None


def test_a_2k_model_imports_from_source_in_a_16k_heap(tmp_path):
    model = replace(model_of(bushy(8) + bushy(8, 8)[:295], inputs=128), target="micropython")
    assert 2000 < flash_bytes(model) <= 2048
    write(model, tmp_path, "micropython")
    script = (
        "import model; x = [0] * model.N_INPUTS; model.encode([2.5] * len(x), x); print(model.predict(x))"
    )
    assert micropython(tmp_path, script, "-X", "heapsize=16k") == micropython(tmp_path, script)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_viper_takes_any_sequence_and_refuses_a_short_one(layout, tmp_path):
    write(
        model_of([[Condition(0, "<", 0)], [Condition(2, "<", -1)]], inputs=3),
        tmp_path,
        "micropython",
        layout=layout,
    )
    script = (
        "import model\nfrom array import array\nprint(model.VIPER)\n"
        "for x in ([0, 0, -2], array('h', [0, 0, -2]), array('i', [0, 0, -2])): print(model.predict(x))\n"
        "try: model.predict(array('h', [0]))\nexcept IndexError: print('short')"
    )
    assert micropython(tmp_path, script) == ["True", "1", "1", "1", "short"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("viper", ["absent", "stale", "not compilable"])
def test_a_viper_file_that_does_not_suit_is_ignored(viper, layout, tmp_path):
    write(model_of(bushy(2), classes=2), tmp_path, "micropython", layout=layout)
    files = generate(model_of([[Condition(0, "<", 0)], [Condition(2, "<", 1)]]), "micropython", layout=layout)
    (tmp_path / "model.py").write_text(files["model.py"])
    if viper == "absent":
        (tmp_path / "model_viper.py").unlink()
    if viper == "not compilable":  # as on a port with no native emitter
        (tmp_path / "model_viper.py").write_text(files["model_viper.py"].replace(".viper", ".unknown"))
    assert micropython(tmp_path, "import model; print(model.VIPER, model.predict([0] * 31))") == [
        "False",
        "1",
    ]
