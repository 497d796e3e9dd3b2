"""What an edit changes, and what it keeps."""

import csv
import io
import math
import subprocess
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import fisher_exact

from building import random_codes
from command import PUMP, run, run_json
from hand_made import HOT, MODEL, PUMP_MODEL
from needs import tool
from oracle import fires
from random_models import random_model
from rulebit.readable import rules_text, with_rules
from rulebit_codegen import LAYOUTS, flash_bytes, generate
from rulebit_trainer.counting import rule_counts
from rulebit_trainer.matching import holding
from rulebit_trainer.model import Condition, Rule
from rulebit_trainer.model_file import load_model, save_model
from rulebit_trainer.recounting import recounted


@pytest.fixture
def pump(tmp_path):
    save_model(replace(load_model(PUMP_MODEL), flash=None), tmp_path / "pump.json")
    return tmp_path / "pump.json"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_unedited_text_gives_the_same_file(pump, tmp_path, encoding):
    text = tmp_path / "rules.txt"
    run("rules", pump, "-o", text)
    text.write_text(text.read_text("utf-8"), encoding, newline="\r\n")
    run("edit", pump, text, "-o", tmp_path / "new.json")
    assert (tmp_path / "new.json").read_bytes() == pump.read_bytes()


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


def test_among_many_rules_of_one_shape_each_keeps_its_own_order_and_counts():
    pairs = [(Condition(0, ">=", n), Condition(1, "<", 16 * n)) for n in range(1, 100)]
    rules = [Rule(pair[:: (-1) ** n], n % 2, 1, n + 1, n) for n, pair in enumerate(pairs)]
    model = replace(MODEL, rules=tuple(rules))
    heavier = with_rules(model, rules_text(model).replace("+1", "+2"))
    assert heavier.rules == tuple(replace(rule, weight=2) for rule in rules)
    moved = with_rules(model, rules_text(model).replace("rpm >= ", "rpm >= -"))
    assert [rule.conditions[0].input for rule in moved.rules] == [n % 2 for n in range(len(rules))]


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


@pytest.mark.parametrize(("rules", "rows"), [(0, 3), (60, 1), (12, 4500)])
def test_counting_all_rules_at_once_agrees_with_testing_each(rules, rows):
    model = random_model(rows, rules=rules, cuts=40, inputs=9)
    codes, truth = random_codes(model, rows), np.resize(np.int32([0, 2, -1, 1, 1]), rows)
    held = [np.array([fires(model, rule, row) for row in codes.tolist()]) for rule in model.rules]
    assert holding(model, codes).tolist() == [each.tolist() for each in held]
    right = [each & (truth == rule.label) for each, rule in zip(held, model.rules, strict=True)]
    assert rule_counts(model, codes, truth) == [[a.sum(), b.sum()] for a, b in zip(held, right, strict=True)]


@pytest.mark.parametrize("counts", [(30, 10), (10, 10)])
def test_recounting_changes_no_tie(counts):
    labels = np.array(["worn", "worn", "ok", "other"])
    model = recounted(replace(MODEL, class_counts=counts), np.zeros((4, 3), np.int16), labels)
    assert (model.class_counts, model.tie_order) == ((1, 2), (0, 1))


def test_a_moved_cut_changes_the_compiled_answer(tmp_path):
    """`main` returns a bit for each cut and layout."""
    lines, calls = [], []
    for bit, (cut, layout) in enumerate(product((110, 111), LAYOUTS)):
        model = with_rules(MODEL, rules_text(MODEL).replace("rpm >= 100", f"rpm >= {cut}"))
        for name, text in generate(model, "c", f"m{bit}", layout).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        lines.append(f'#include "m{bit}.c"')
        calls.append(f"m{bit}_predict(x) << {bit}")
    lines.append(f"int main(void) {{ int16_t x[] = {{110, 700, 1}}; return {' | '.join(calls)}; }}")
    (tmp_path / "main.c").write_text("\n".join(lines))
    subprocess.run([tool("gcc"), "main.c", "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "main"]).returncode == 0b000111
