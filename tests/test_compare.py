import pandas as pd
import pytest

from command import PUMP, run, run_json

LEARNERS = ["auto", "sigdirect", "budget", "cmr", "cvcr", "cdcr", "cdcr-p", "decision tree"]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("compare") / "pump.csv"
    pd.read_csv(PUMP).head(100).to_csv(path, index=False)
    return path


def test_every_learner_gets_a_row(data):
    rows = run_json("compare", data)["learners"]
    assert [row["learner"] for row in rows] == LEARNERS
    for row in rows:
        assert 0.7 < row["accuracy"] <= 1, row
        assert 0 < row["spread"] < 0.2
        assert min(row["balanced_accuracy"], row["rules"], row["flash"], row["seconds"]) > 0


def test_each_budget_trims_some_learners_and_rules_out_others(data):
    pd.read_csv(data).head(60).to_csv(fewer := data.with_name("fewer.csv"), index=False)
    _, *tables = run("compare", fewer, "--flash", 215, "--flash", 200).stdout.split("\n\n")
    for budget, table in zip((215, 200), tables, strict=True):
        title, _, *lines = table.splitlines()
        assert title == f"Within {budget} bytes:"
        flash = {line[:15].strip(): line.split()[-2] for line in lines[:8]}
        assert all(int(flash[name]) <= budget for name in ("auto", "sigdirect", "budget", "decision tree"))
        assert flash["cdcr"] == "-"
        assert any(line.startswith("cdcr: ") and "undo its coverage" in line for line in lines)
