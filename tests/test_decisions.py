"""Each way to decide gives the same scores in an obvious oracle, on the desktop and on every device."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import needs
from building import STRICT, random_codes, run
from linked_sizes import COMPILERS, linked_sizes, need_compilers
from oracle import oracle
from random_models import LONG_POPS, random_model, random_readings, shaped_model
from rulebit_codegen import LAYOUTS, flash_bytes, generate, write
from rulebit_codegen.layouts import pack
from rulebit_device import emulation
from rulebit_trainer import scoring
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import BEST_UNIT, MAX_SCORE, MAX_TOP, MAX_WEIGHT, Condition, Input, Model, Rule
from simulated_uno import need_simavr

WAYS = {
    "best": {"combine": "best"},
    "mean": {"combine": "mean"},
    "top3": {"combine": "mean", "top": 3},
}
every_way = pytest.mark.parametrize("way", WAYS)
every_layout = pytest.mark.parametrize("layout", LAYOUTS)
MIXED = replace(random_model(7, rules=40, cuts=8, inputs=4), class_counts=(1, 3, 2))


def ladder(votes, **way):
    """One input, whose value is the number of the first `votes` (class and weight) that are cast."""
    rules = tuple(Rule((Condition(0, ">=", n),), *vote) for n, vote in enumerate(votes, 1))
    return Model((Input("a", "integer"),), (0, 1), (1, 2), rules, **way)


def assert_agrees(model, layout, target, readings=None):
    if target == "micropython":
        needs.tool("micropython")
    if target == "atmega328p":
        need_simavr()
    readings = random_readings(model, 20) if readings is None else readings
    result = emulation.emulate(replace(model, target=target), readings, target, layout)
    assert result.first_disagreement is None
    assert not result.ram


@pytest.fixture(autouse=True)
def few_reading_probes(monkeypatch):
    """They try encode, which no way to decide changes."""
    monkeypatch.setattr(emulation, "reading_probes", lambda model, most: random_readings(model, 1))


@pytest.mark.parametrize(
    ("combine", "top"), [("sum", 0), ("best", 0), *(("mean", top) for top in (0, 1, 3, MAX_TOP))]
)
def test_the_desktop_scores_as_the_oracle(combine, top):
    for seed, heaviest in enumerate([3, 255, MAX_WEIGHT]):
        model = replace(random_model(seed, rules=150, heaviest=heaviest), combine=combine, top=top)
        codes = random_codes(model, 30)
        assert scoring.scores(model, codes).tolist() == [oracle(model, row) for row in codes.tolist()]


@pytest.mark.parametrize(
    ("way", "scores", "winner"),
    [("best", [9 * BEST_UNIT + 4, 9 * BEST_UNIT + 2], 0), ("mean", [5, 6], 1), ("top3", [7, 6], 0)],
)
def test_a_table_worked_by_hand(way, scores, winner):
    model = ladder([(0, 1), (0, 9), (1, 4), (0, 6), (1, 9), (0, 7)], **WAYS[way])
    codes = np.array([[6], [0]], np.int16)
    assert scoring.scores(model, codes).tolist() == [scores, [0, 0]]
    assert scoring.predict(model, codes).tolist() == [winner, 1]


@every_way
@every_layout
@pytest.mark.parametrize("target", ["cortex-m0plus", "atmega328p"])
def test_chips_score_as_the_desktop(target, layout, way):
    assert_agrees(replace(MIXED, **WAYS[way]), layout, target)


@every_way
def test_the_votes_that_only_finish_a_long_pop_are_not_counted(way):
    model = replace(LONG_POPS, **WAYS[way])
    packed = pack(model, "lists", "host")
    assert max(packed.walk.pops) >= 2**packed.bits.pop_bits
    assert_agrees(model, "lists", "host")


@pytest.mark.parametrize("top", [1, MAX_TOP])
@pytest.mark.parametrize("target", ["rv32imc", "micropython"])
def test_the_least_and_the_greatest_top(target, top):
    votes = [(n % 5 // 4, MAX_WEIGHT - n * 7919 % 30011) for n in range(40)]
    assert_agrees(ladder(votes, combine="mean", top=top), "lists", target)


@pytest.mark.parametrize("way", ["best", "mean"])
@pytest.mark.parametrize("target", ["host", "micropython"])
def test_the_most_votes_of_the_greatest_weight_do_not_overflow(target, way, monkeypatch):
    monkeypatch.setattr(emulation, "code_probes", lambda model, codes, most: codes)
    model = ladder([(0, MAX_WEIGHT)], **WAYS[way])
    model = replace(model, rules=model.rules * BEST_UNIT)
    assert scoring.scores(model, np.ones((1, 1), np.int16)).max() in (MAX_SCORE, MAX_WEIGHT)
    assert_agrees(model, "masks", target, [[1], [0]])


@every_way
@every_layout
def test_micropython_needs_no_heap_with_viper_or_without(layout, way, tmp_path):
    model = replace(MIXED, **WAYS[way])
    codes = random_codes(model, 30)
    write(model, tmp_path, "micropython", layout=layout)
    script = (
        f"import micropython, model\nbest, out = 0, [0] * 3\nprint(int(model.VIPER))\n"
        f"for x in {codes.tolist()}:\n"
        " micropython.heap_lock(); best = model.predict(x); model.scores(x, out); micropython.heap_unlock()\n"
        " print(best, *out)"
    )
    expected = np.column_stack([scoring.predict(model, codes), scoring.scores(model, codes)]).ravel().tolist()
    for viper in (1, 0):
        assert [*map(int, run("micropython", "-c", script, folder=tmp_path).split())] == [viper, *expected]
        (tmp_path / "model_viper.py").unlink(missing_ok=True)


@pytest.mark.parametrize("way", ["best", "top3"])
def test_calls_in_branches_stay_within_vipers_jumps(way, tmp_path):
    pytest.importorskip("mpy_cross")
    rules = tuple(Rule((Condition(0, ">=", 1),), 299, MAX_WEIGHT - n) for n in range(99))
    model = replace(random_model(classes=300, rules=0), rules=rules, **WAYS[way])
    for path in write(model, tmp_path, "micropython", layout="branches")[:2]:
        subprocess.run([sys.executable, "-m", "mpy_cross", "-march=armv6m", path], check=True)


@pytest.mark.parametrize(
    "compiler",
    [
        "arm-none-eabi-gcc -mcpu=cortex-m0plus -std=c99 -Os",
        "avr-gcc -mmcu=atmega328p -std=c99 -Os",
        "clang -x c++ -std=c++11 -O2 -fno-stack-protector",
    ],
)
def test_c_builds_without_a_warning_or_an_outside_symbol(compiler, tmp_path):
    for layout in LAYOUTS:
        for way, fields in WAYS.items():
            write(replace(MIXED, **fields), tmp_path, name=f"{way}_{layout}", layout=layout)
    (tmp_path / "all.c").write_text("".join(f'#include "{path.name}"\n' for path in tmp_path.glob("*.c")))
    run(*compiler.split(), *STRICT, "-c", "all.c", folder=tmp_path)
    assert not run("nm", "--undefined-only", "all.o", folder=tmp_path)


@pytest.mark.parametrize("target", COMPILERS)
def test_no_compiler_links_more_than_the_bound(target):
    need_compilers(target)
    models = [
        replace(model, layout=layout, target=target, **way)
        for model, way in zip([MIXED, shaped_model(-1), MIXED], WAYS.values(), strict=True)
        for layout in LAYOUTS
    ]
    models.append(replace(shaped_model(-2, wide_votes=True), layout="lists", target=target, combine="best"))
    for family in COMPILERS[target]:
        for model, linked in zip(models, linked_sizes(models, family), strict=True):
            assert linked <= flash_bytes(model), (family, model.layout, model.combine, model.top)


@every_layout
def test_a_model_that_sums_holds_no_code_of_the_other_ways(layout):
    for language in ("c", "micropython"):
        assert "_vote(" not in "".join(generate(MIXED, language, layout=layout).values())
        assert "_vote(" in "".join(generate(replace(MIXED, combine="best"), language, layout=layout).values())


@pytest.mark.parametrize(
    ("way", "words"), [("best", "times 16384"), ("mean", "mean of the weights"), ("top3", "the 3 highest")]
)
def test_the_header_says_what_a_score_is(way, words):
    header = generate(replace(MIXED, **WAYS[way]))["model.h"]
    assert words in header
    assert "summed" not in header


@every_way
def test_an_image_refuses_what_it_would_answer_wrongly(way):
    with pytest.raises(InputError, match="can only sum"):
        generate(replace(MIXED, **WAYS[way]), "image")
