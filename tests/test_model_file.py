import json
import re

import pytest

from needs import ROOT
from rulebit import load
from rulebit.readable import ReadableRule
from rulebit_codegen import generate
from rulebit_trainer.errors import InputError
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


def test_any_one_changed_value_gives_a_message_or_a_working_model(tmp_path):
    text, odd = (
        to_json(MODEL),
        ["-1", "0", "1e400", "99999999999999999999", "null", "true", '""', "[]", '"\\ud800"'],
    )
    outcomes = set()
    for value in re.finditer(r'-?\d+(\.\d+)?|null|true|\[\]|"[^"]*"(?!:)(?=[,\]}])', text):
        for replacement in odd:
            changed = text[: value.start()] + replacement + text[value.end() :]
            (tmp_path / "m.json").write_text(changed, encoding="utf-8")
            try:
                model = load_model(tmp_path / "m.json")
            except InputError:
                outcomes.add("refused")
                continue
            assert "model_predict" in generate(model)["model.c"]
            assert repr(ReadableRule.of(model, model.rules[0])).startswith("if ")
            outcomes.add("loaded")
    assert outcomes == {"refused", "loaded"}


def test_a_version_1_file_opens_whole_and_answers_as_it_did():
    path = ROOT / "tests" / "stored" / "model_v1.json"
    stored = load(path)
    assert stored.model_.fingerprint == 1161658261
    assert len(stored.rules_) == len(json.loads(path.read_bytes())["rules"])
    rows = [
        ["eco", 2181, 29.9, 87.0, 1.65, 46.0],
        ["normal", 2828, 37.0, 78.8, 1.37, 46.9],
        ["normal", 2741, 29.3, 70.5, 3.19, 49.4],
    ]
    assert stored.scores(rows).tolist() == [[0, 0, 23, 0], [0, 8, 36, 0], [0, 36, 3, 8]]
