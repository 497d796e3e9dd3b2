import json
import math
from dataclasses import replace

import pytest

from command import run
from hand_made import PUMP_MODEL
from rulebit import load
from rulebit_trainer import model_file
from rulebit_trainer.errors import InputError
from rulebit_trainer.limits import MAX_CLASSES, MAX_COLUMNS, MAX_MODEL_BYTES, MAX_RULES
from rulebit_trainer.model import Condition, Input, Model, Rule
from rulebit_trainer.model_file import load_model, save_model, to_json

MODEL = Model(
    inputs=(Input("temp (°C)", "float", 4, 100, 7), Input("mode", "category", categories=("a", "b\n"))),
    classes=("ok", "温度"),
    class_counts=(5, 3),
    rules=(Rule((Condition(0, ">=", 3), Condition(1, "==", 1)), 1, 9, 4, 3, -2.5, 3),),
)


def test_a_saved_model_loads_equal(tmp_path):
    save_model(MODEL, tmp_path / "new" / "m.json")
    assert load_model(tmp_path / "new" / "m.json") == MODEL


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 2', "Upgrade"),
        ('"rulebit-model"', '"other"', "not a rulebit model"),
        ('"weight": 9', '"weight": 0', "rule 1 has a weight"),
        ('"weight": 9', '"weight": "9"', "rules.0.weight"),
        ('"input": 1', '"input": 2', "suits no input"),
        ('"code": 1}', '"code": 2}', "suits no input"),
        ('"code": 3', '"code": 40000', "suits no input"),
        ('"label": 1', '"label": -1', "class that does not exist"),
        ('"exponent": 4', '"exponent": 400', "exponent"),
        ('"exponent": 4', '"exponant": 4', "exponant"),
        ('"exponent": 4, ', "", "exponent"),
        ('"log_p": -2.5', '"log_p": NaN', "damaged"),
        ("[5, 3]", "[5]", "class_counts"),
        ("[5, 3]", "[5, 3,]", "no valid JSON at line 5, column 25"),
        ('"version": 1', '"version": "1"', "its version is no number"),
    ],
)
def test_damage_is_named(tmp_path, old, new, message):
    assert old in to_json(MODEL)
    (tmp_path / "m.json").write_text(to_json(MODEL).replace(old, new), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m.json")


@pytest.mark.parametrize(
    "content", [b"", b"\x80\x04pickle", b"[" * 100_000, to_json(MODEL).encode()[:-9]], ids=len
)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "m.json").write_bytes(content)
    with pytest.raises(InputError, match="not a rulebit model"):
        load_model(tmp_path / "m.json")


def test_a_reformatted_file_still_loads(tmp_path):
    (tmp_path / "m.json").write_text(
        json.dumps(json.loads(to_json(MODEL)), indent=4), "utf-8-sig", newline="\r\n"
    )
    assert load_model(tmp_path / "m.json") == MODEL


@pytest.mark.parametrize(
    ("key", "most"), [("rules", MAX_RULES), ("classes", MAX_CLASSES), ("inputs", MAX_COLUMNS)]
)
def test_a_list_past_its_limit_is_refused_before_it_is_read(tmp_path, key, most):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(to_json(MODEL)) | {key: [0] * (most + 1)}))
    with pytest.raises(InputError, match=f"{most + 1:,} {key}, and the limit is {most:,}"):
        load_model(tmp_path / "m.json")


def test_a_file_past_the_limit_is_refused_as_a_model_and_as_rules(tmp_path):
    with (huge := tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_MODEL_BYTES + 1)
    assert "256 MiB" in run("rules", huge, code=2).stderr
    assert "256 MiB" in run("edit", PUMP_MODEL, huge, "-o", tmp_path / "new.json", code=2).stderr


@pytest.mark.parametrize(
    ("limit", "reached"),
    [("MAX_RULES", 1), ("MAX_CLASSES", 2), ("MAX_MODEL_BYTES", len(to_json(MODEL).encode()))],
)
def test_what_is_saved_at_a_limit_loads_and_nothing_past_it_is_saved(tmp_path, monkeypatch, limit, reached):
    monkeypatch.setattr(model_file, limit, reached)
    save_model(MODEL, tmp_path / "m.json")
    assert load_model(tmp_path / "m.json") == MODEL
    monkeypatch.setattr(model_file, limit, reached - 1)
    with pytest.raises(InputError, match="cannot be saved"):
        save_model(MODEL, tmp_path / "other.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label_name": "a\ud800"}, "no valid Unicode"),
        ({"classes": (0.0, math.inf)}, "no finite number"),
        ({"classes": ("a", "b" * 1001)}, "over 1,000 characters"),
        ({"class_weights": (1e308, 1e308)}, "class_weights"),
        ({"learner": "other"}, "cannot be saved: learner"),
        ({"inputs": (Input("x", "category", categories=tuple(map(str, range(32_768)))),)}, "32,767 categ"),
    ],
)
def test_a_model_that_would_not_load_or_compile_is_not_saved(change, message):
    with pytest.raises(InputError, match=message):
        to_json(replace(MODEL, **change))


def test_a_fault_is_placed_among_many_rules(tmp_path):
    text = to_json(replace(MODEL, rules=MODEL.rules * 2100))
    (tmp_path / "m.json").write_text('"cod"'.join(text.rsplit('"code"', 1)), encoding="utf-8")
    with pytest.raises(InputError, match=r"rules\.2099\.conditions\.1: the key 'cod' is unknown"):
        load_model(tmp_path / "m.json")


def test_a_version_1_file_opens_whole_and_answers_as_it_did():
    stored = load(PUMP_MODEL)
    assert stored.model_.fingerprint == 1161658261
    assert len(stored.rules_) == len(json.loads(PUMP_MODEL.read_bytes())["rules"])
    rows = [
        ["eco", 2181, 29.9, 87.0, 1.65, 46.0],
        ["normal", 2828, 37.0, 78.8, 1.37, 46.9],
        ["normal", 2741, 29.3, 70.5, 3.19, 49.4],
    ]
    assert stored.scores(rows).tolist() == [[0, 0, 23, 0], [0, 8, 36, 0], [0, 36, 3, 8]]
