import csv
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from command import PUMP, run, run_json
from rulebit import RuleClassifier, load


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("pump") / "pump.json"
    run("train", PUMP, "-o", path, "--flash", 300)
    return path


def test_build_goes_from_a_table_to_checked_code(tmp_path):
    result = run_json("build", PUMP, "-o", tmp_path / "out", "--name", "pump")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "model.json",
        "pump.c",
        "pump.h",
        "report.html",
    ]
    assert result["label"] == "state"
    assert result["emulation"]["disagreements"] == 0
    assert result["emulation"]["accuracy"] > 0.9
    assert result["emulation"]["flash"] > 0


def test_train_names_the_label_that_it_took(tmp_path):
    train = "train", PUMP, "-o", tmp_path / "m.json", "--learner", "sigdirect"
    assert "The label is state" in run(*train).stdout
    other = run_json(*train, "--label", "mode", "--drop", "state")
    assert other["label"] == "mode"
    assert "state" not in other["inputs"]


def test_predict_evaluate_and_python_agree(model):
    table = pd.read_csv(PUMP)
    printed = pd.read_csv(io.StringIO(run("predict", model, PUMP).stdout))
    assert printed.columns[0] == "prediction"
    assert printed.prediction.tolist() == load(model).predict(table).tolist()
    assert run_json("evaluate", model, PUMP)["accuracy"] == (printed.prediction == table.state).mean()


def test_an_unknown_label_counts_as_an_error(model, tmp_path):
    pd.read_csv(PUMP).head(10).assign(state="on fire").to_csv(tmp_path / "new.csv", index=False)
    result = run("evaluate", model, tmp_path / "new.csv", "--json")
    assert json.loads(result.stdout)["accuracy"] == 0
    assert "on fire" in result.stderr


def test_rules_show_their_evidence(model):
    lines = [line for line in run("rules", model).stdout.splitlines() if line.startswith("if ")]
    assert len(lines) == len(load(model).rules_) > 0
    assert all("support" in line and "confidence" in line and " p " in line for line in lines)


def test_a_label_is_never_a_spreadsheet_formula(tmp_path):
    labels = ["=1+1", "-3", "+", 'a,"b"']
    rows = pd.DataFrame({"level": [0, 10, 20, 30] * 20, "kind": labels * 20})
    rows.to_csv(tmp_path / "d.csv", index=False)
    run("train", tmp_path / "d.csv", "-o", tmp_path / "m.json")
    printed = list(csv.reader(io.StringIO(run("predict", tmp_path / "m.json", tmp_path / "d.csv").stdout)))
    assert [row[0] for row in printed[1:5]] == ["'=1+1", "-3", "+", 'a,"b"']
    assert run_json("predict", tmp_path / "m.json", tmp_path / "d.csv")["prediction"][:4] == labels


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "data.csv"),
        ("", [], "empty"),
        ("a,b\n1,x\n2,x\n", [], "one class"),
        pytest.param(
            "a,b\n" + "".join(f"{n % 7},{n}.5\n" for n in range(99)), [], "a measurement", id="floats"
        ),
        ("a,b\n1,x\n2,y\n", ["--label", "c"], "'c'"),
        ("a,b\n1,x\n2,y\n", ["--drop", "c"], "'c'"),
        ("a,b\n1,x\n2,y\n", ["--alpha", "2"], "alpha"),
    ],
)
def test_bad_input_leaves_the_old_model(tmp_path, content, options, message):
    if content is not None:
        (tmp_path / "data.csv").write_text(content)
    (tmp_path / "m.json").write_text("old")
    result = run("train", tmp_path / "data.csv", "-o", tmp_path / "m.json", *options, code=2)
    assert message in result.stderr
    assert result.stdout == ""
    assert (tmp_path / "m.json").read_text() == "old"


def test_train_never_overwrites_its_data(tmp_path):
    data = tmp_path / "pump.csv"
    data.write_bytes(PUMP.read_bytes())
    assert "training data" in run("train", data, "-o", data, code=2).stderr
    assert data.read_bytes() == PUMP.read_bytes()


@pytest.mark.parametrize("name", ["1st", "a-b", "class", "array", "../up", ""])
def test_compile_refuses_a_name_that_would_not_work(model, tmp_path, name):
    assert "name" in run("compile", model, "-o", tmp_path / "out", "--name", name, code=2).stderr
    assert not (tmp_path / "out").exists()


def test_help_and_compile_load_nothing_heavy(model, tmp_path):
    for arguments in (["--help"], ["compile", str(model), "-o", str(tmp_path)], ["rules", str(model)]):
        command = [sys.executable, "-X", "importtime", "-m", "rulebit", *arguments]
        log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        imported = {line.split("|")[-1].strip() for line in log.splitlines()}
        assert "typer" in imported
        assert not imported & {"numba", "sklearn", "pandas"}


def test_one_core_and_two_give_the_same_bytes(tmp_path):
    for jobs in (1, 2):
        run("train", PUMP, "-o", tmp_path / f"{jobs}.json", "--flash", 400, "--jobs", jobs)
    assert (tmp_path / "1.json").read_bytes() == (tmp_path / "2.json").read_bytes()


@pytest.mark.parametrize("command", ["compile", "build"])
def test_hand_written_code_is_never_overwritten(model, tmp_path, command):
    (tmp_path / "pump.c").write_text("/* mine */")
    given = model if command == "compile" else PUMP
    assert "would be lost" in run(command, given, "-o", tmp_path, "--name", "pump", code=2).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"pump.c": "/* mine */"}


@pytest.mark.parametrize(
    "format", ["c", "micropython", "image", "arduino", "platformio", "zephyr", "esp-idf", "cmake"]
)
def test_compiling_again_replaces_the_old_files(model, tmp_path, format):
    first, second = (run_json("compile", model, "-o", tmp_path, "--format", format) for _ in range(2))
    assert first == second


def test_a_column_in_other_units_or_spelling_is_named(model, tmp_path):
    table = pd.read_csv(PUMP).head(50)
    table.assign(flow_l_min=table.flow_l_min * 1000, mode="ECO").to_csv(tmp_path / "d.csv", index=False)
    warnings = run("predict", model, tmp_path / "d.csv").stderr
    assert "'flow_l_min' lie beyond" in warnings
    assert "value of 'mode'" in warnings


def test_booleans_are_the_same_input_from_python_and_from_a_file(tmp_path):
    X, y = pd.DataFrame({"door": [True, False] * 20, "unit": ["007", "010"] * 20}), ["open", "shut"] * 20
    RuleClassifier(alpha=np.float32(0.05), categorical=["unit"]).fit(X, y).save(tmp_path / "m.json")
    X.to_csv(tmp_path / "d.csv", index=False)
    assert run_json("predict", tmp_path / "m.json", tmp_path / "d.csv")["prediction"] == y
    assert load(tmp_path / "m.json").encode(X.astype(int))[:2].tolist() == [[1, 0], [0, 1]]
