"""Editing rules as text, and explaining a row."""

import csv
import io
import math
import operator
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import fisher_exact

from command import PUMP, run, run_json
from needs import tool
from random_models import random_model
from rulebit.readable import rules_text, with_rules
from rulebit_codegen import flash_bytes, write
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError
from rulebit_trainer.model import Condition, Input, Model, Rule, Trial
from rulebit_trainer.model_file import load_model, save_model, to_json
from rulebit_trainer.recounting import recounted
from rulebit_trainer.rule_text import RuleReader, tokens_of
from rulebit_trainer.scoring import scores
from rulebit_trainer.wording import rule_text, shown

NAMES = [
    "temp (°C)",
    "温度",
    "a-b",
    "1st",
    "5",
    "*/",
    'a"b',
    "end\\",
    "a\nb",
    "=1+1",
    "<script>",
    "#1",
    "AND",
]
NAMES += ["missing", "Missing", "weight", "", " ", "a\u2028b"]
HOT = Rule((Condition(1, ">=", 640), Condition(0, ">=", 50), Condition(0, ">=", 100)), 1, 5, 10, 9, -5.0)
MODEL = Model(
    inputs=(
        Input("rpm", "integer", fill=0),
        Input("oil temp", "float", exponent=4),
        Input("mode", "category", categories=("idle", "run")),
    ),
    classes=("ok", "worn"),
    class_counts=(30, 10),
    rules=(HOT, Rule((Condition(2, "==", 0),), 0, 3, 20, 19, -4.0)),
    held_out_accuracy=0.9,
    trials=(Trial("budget", 2, 200, 0.9),),
)


@pytest.fixture(scope="module")
def pump(tmp_path_factory):
    path = tmp_path_factory.mktemp("editing") / "pump.json"
    run("train", PUMP, "-o", path, "--learner", "sigdirect", "--jobs", 1)
    return path


def awkward(seed):
    model = random_model(seed, rules=40, cuts=60, inputs=len(NAMES), classes=len(NAMES))
    inputs = [
        replace(
            each,
            name=name,
            categories=tuple(NAMES[seed:][: len(each.categories)]),
            unit=(-3.7 * seed, 0.013) if each.kind == "integer" and seed % 2 else None,
        )
        for each, name in zip(model.inputs, NAMES, strict=True)
    ]
    return replace(model, inputs=tuple(inputs), classes=tuple(NAMES), combine=["sum", "best"][seed % 2])


@pytest.mark.parametrize("seed", range(12))
def test_printed_rules_mean_what_is_stored(seed):
    model = awkward(seed)
    assert to_json(with_rules(model, rules_text(model))) == to_json(model)
    for rule in model.rules:  # also with no stored rule to lean on
        [read] = RuleReader(model).read(tokens_of(rule_text(model, rule)))
        assert shown(model, read.conditions) == shown(model, rule.conditions)
        assert (read.label, read.weight) == (rule.label, rule.weight)


def test_unedited_text_gives_the_same_file(pump, tmp_path):
    text = tmp_path / "rules.txt"
    run("rules", pump, "-o", text)
    text.write_bytes(b"\xef\xbb\xbf" + text.read_bytes().replace(b"\n", b"\r\n"))
    run("edit", pump, text, "-o", tmp_path / "new.json")
    assert (tmp_path / "new.json").read_bytes() == pump.read_bytes()


def test_rules_that_print_alike_keep_their_own_order_of_conditions():
    model = replace(MODEL, rules=(HOT, replace(HOT, conditions=HOT.conditions[::-1])))
    assert with_rules(model, rules_text(model)) == model


def test_retyping_is_no_edit():
    text = "IF oil temp≥40 And 99<rpm THEN worn + 5 # hot\r\rif mode = idle then ok weight 3"
    assert with_rules(MODEL, text) == MODEL


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">=", "=", "==", "!="])
@pytest.mark.parametrize(("column", "cut"), [(0, 3), (0, -3), (1, 0.7), (1, -2.5)])
def test_comparisons_are_exact(sign, column, cut):
    compare = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "!=": "ne"}.get(sign, "eq")
    model = with_rules(MODEL, f"if {MODEL.inputs[column].name} {sign} {cut} then worn +2")
    values = cut + np.arange(-2, 3) * [1, 1 / 16][column]
    codes, _ = encode_readings(model.inputs, np.tile(values, (3, 1)).T.astype(np.float32))
    assert scores(model, codes)[:, 1].tolist() == (2 * getattr(operator, compare)(values, cut)).tolist()


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("rpm >= 2.5", "rpm >= 3"),
        ("rpm > -2.5", "rpm >= -2"),
        ("9 >= rpm > 2", "3 <= rpm < 10"),
        ("oil temp is not missing and oil temp < 2", '"oil temp" < 2'),
        ("mode IS NOT MISSING and mode != run", "mode is not run"),
    ],
)
def test_what_typed_conditions_become(typed, printed):
    assert f"if {printed} then ok +1  # not counted\n" in rules_text(
        with_rules(MODEL, f"if {typed} then ok 1")
    )


def test_an_edit_drops_the_claims_that_no_longer_hold():
    text = rules_text(MODEL)
    moved = with_rules(MODEL, text.replace("rpm >= 100", "rpm >= 120"))
    assert moved.rules == (Rule((*HOT.conditions[:2], Condition(0, ">=", 120)), 1, 5), MODEL.rules[1])
    assert (moved.held_out_accuracy, moved.trials) == (None, ())
    loosened = with_rules(MODEL, text.replace("rpm >= 100", "rpm >= 20"))
    assert loosened.rules[0].conditions == (HOT.conditions[0], Condition(0, ">=", 20))
    assert with_rules(MODEL, text.replace("worn +5", "ok +5")).rules[0] == Rule(HOT.conditions, 0, 5)
    assert with_rules(MODEL, text.replace("+5", "+7")).rules[0] == replace(HOT, weight=7)
    dropped = with_rules(MODEL, text.replace("if mode", "# if mode"))
    assert (dropped.rules, dropped.held_out_accuracy) == ((HOT,), None)


def test_every_fault_is_named_by_line():
    faults = {
        "if rmp > 1 then ok +1": "Did you mean rpm?",
        "if rpm > 1 then Worn +1": "Did you mean worn?",
        "if mode is off then ok +1": "'idle', 'run'",
        "if mode > run then ok +1": "Use `is`",
        "if rpm > 40000 then ok +1": "between -32767 and 32767",
        "if oil temp < 1e999 then ok +1": "outside the scale",
        "if rpm > 1,5 then ok +1": "with a point",
        "if rpm => 1 then ok +1": ">=",
        "if rpm > 5 and rpm < 3 then ok +1": "No reading meets",
        "if rpm > 1 or rpm < 0 then ok +1": "one rule for each",
        "if rpm is missing then ok +1": "no gaps",
        "if rpm > 1 then ok": "a weight",
        "if rpm > 1 then ok -2": "from 1 to 65535",
        "if rpm > 1 then ok 1.5": "whole number",
        'if "rpm > 1 then ok +1': "not closed",
        'if "r\\pm" > 1 then ok +1': "backslash",
        "if rpm > then ok +1": "no condition",
        "rpm > 1": "no rule",
    }
    with pytest.raises(InputError) as raised:
        with_rules(MODEL, "\n".join(["# heading", *faults]))
    messages = str(raised.value).splitlines()[1:]
    for number, (message, cure) in enumerate(zip(messages, faults.values(), strict=True), 2):
        assert message.startswith(f"  line {number}: ") and cure in message


def test_the_budget_holds_and_no_input_is_overwritten(tmp_path):
    old, text, new = (tmp_path / name for name in ("old.json", "rules.txt", "new.json"))
    save_model(replace(MODEL, flash=flash_bytes(MODEL)), old)
    text.write_text("".join(f"if rpm > {cut} then ok +1\n" for cut in range(20)))
    needed = flash_bytes(with_rules(MODEL, text.read_text()))
    assert f"--flash {needed}" in run("edit", old, text, "-o", new, code=2).stderr
    assert not new.exists()
    run("edit", old, text, "-o", new, "--flash", needed)
    assert load_model(new).flash == needed
    run("edit", old, text, "-o", text, "--flash", needed, code=2)
    run("rules", old, "-o", old, code=2)


def test_data_recounts_the_statistics(pump, tmp_path):
    text, new = tmp_path / "rules.txt", tmp_path / "new.json"
    text.write_text(run("rules", pump).stdout + "if rpm > 2950 then blocked +60000\n")
    result = run_json("edit", pump, text, "-o", new, "--data", PUMP)
    assert result["before"]["accuracy"] == run_json("evaluate", pump, PUMP)["accuracy"]
    assert result["after"]["accuracy"] == run_json("evaluate", new, PUMP)["accuracy"]
    assert result["after"]["accuracy"] < result["before"]["accuracy"]
    table = np.zeros((2, 2), int)
    for row in csv.DictReader(io.StringIO(PUMP.read_text())):
        table[int(float(row["rpm"]) <= 2950), int(row["state"] != "blocked")] += 1
    added = load_model(new).rules[-1]
    assert (added.covered, added.correct) == (table[0].sum(), table[0, 0])
    assert math.exp(added.log_p) == pytest.approx(fisher_exact(table, alternative="greater").pvalue)
    assert "recall of blocked" in run("edit", pump, text, "-o", new, "--data", PUMP).stdout


@pytest.mark.parametrize("counts", [(30, 10), (10, 10)])
def test_recounting_changes_no_tie(counts):
    labels = np.array(["worn", "worn", "ok", "other"])
    model = recounted(replace(MODEL, class_counts=counts), np.zeros((4, 3), np.int16), labels)
    assert (model.class_counts, model.tie_order) == ((1, 2), (0, 1))


@pytest.mark.parametrize("layout", ["masks", "lists", "branches"])
def test_a_moved_cut_changes_the_compiled_answer(layout, tmp_path):
    main = tmp_path / "main.c"
    main.write_text('#include "m.h"\nint main(void) { int16_t x[] = {110, 700, 1}; return m_predict(x); }\n')
    for cut, answer in ((110, 1), (111, 0)):
        model = with_rules(MODEL, rules_text(MODEL).replace("rpm >= 100", f"rpm >= {cut}"))
        write(model, tmp_path, "c", "m", layout)
        subprocess.run([tool("gcc"), main, tmp_path / "m.c", "-o", tmp_path / "m"], check=True)
        assert subprocess.run([tmp_path / "m"]).returncode == answer


def test_explain_adds_up_to_the_prediction(pump):
    predicted = run_json("predict", pump, PUMP)
    rows = run_json("explain", pump, PUMP, "--row", 2, "--row", 40)["rows"]
    assert [row["row"] for row in rows] == [2, 40]
    for row in rows:
        for key in ("prediction", "probability", "margin"):
            assert row[key] == predicted[key][row["row"] - 1]
        for label, score in row["scores"].items():
            assert score == sum(rule["weight"] for rule in row["rules"] if rule["label"] == label)
    second = list(csv.DictReader(io.StringIO(PUMP.read_text())))[1]
    assert rows[0]["readings"] | {"state": rows[0]["label"]} == second
    assert rows[0]["rules"][0]["text"] in run("explain", pump, PUMP, "--row", 2).stdout
    assert "The nearest is" in run("explain", pump, PUMP, "--row", 10**6, code=2).stderr
