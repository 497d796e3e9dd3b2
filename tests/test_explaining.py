"""Explaining a row."""

import csv
import io
import re
from dataclasses import replace

from command import PUMP, run, run_json
from hand_made import MODEL, PUMP_MODEL
from rulebit_trainer.model import Condition, Rule
from rulebit_trainer.model_file import save_model


def test_explain_adds_up_to_the_prediction():
    predicted = run_json("predict", PUMP_MODEL, PUMP)
    rows = run_json("explain", PUMP_MODEL, PUMP, "--row", 2, "--row", 40)["rows"]
    assert [row["row"] for row in rows] == [2, 40]
    for row in rows:
        for key in ("prediction", "probability", "margin"):
            assert row[key] == predicted[key][row["row"] - 1]
        for label, score in row["scores"].items():
            assert score == sum(rule["weight"] for rule in row["rules"] if rule["label"] == label)
    second = list(csv.DictReader(io.StringIO(PUMP.read_text())))[1]
    assert rows[0]["readings"] | {"state": rows[0]["label"]} == second
    assert rows[0]["rules"][0]["text"] in run("explain", PUMP_MODEL, PUMP, "--row", 2).stdout
    assert "The nearest is" in run("explain", PUMP_MODEL, PUMP, "--row", 10**6, code=2).stderr


def test_of_many_rules_the_text_gives_the_heaviest_for_the_answer(tmp_path):
    rules = [Rule((Condition(0, ">=", n),), n % 2, n) for n in range(1, 100)]
    save_model(replace(MODEL, rules=tuple(rules)), tmp_path / "m.json")
    (tmp_path / "row.csv").write_text("rpm,oil temp,mode\n500,1,run\n")
    arguments = "explain", tmp_path / "m.json", tmp_path / "row.csv"
    text = run(*arguments).stdout
    assert re.findall(r"then (\w+) \+(\d+)", text) == [("worn", str(n)) for n in range(99, 39, -2)]
    assert "and 69 more" in text and len(run_json(*arguments)["rows"][0]["rules"]) == 99
