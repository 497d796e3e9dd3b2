import pandas as pd
import pytest

from command import PUMP, run
from rulebit import RuleClassifier, load
from rulebit_trainer.preparing import make_examples


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    path = tmp_path_factory.mktemp("old") / "old.json"
    run("train", PUMP, "-o", path, "--flash", 300)
    return path


@pytest.fixture
def later():
    """Another range, one category and one class fewer, a new category, and the columns in another order."""
    table = pd.read_csv(PUMP).query("state != 'blocked'").replace({"mode": {"boost": "turbo"}})
    return table.assign(bearing_c=table.bearing_c * 3)[table.columns[::-1]]


def test_like_keeps_what_firmware_relies_on(old, later, tmp_path):
    later.to_csv(tmp_path / "later.csv", index=False)
    result = run("train", tmp_path / "later.csv", "-o", tmp_path / "new.json", "--like", old, "--flash", 300)
    before, after = load(old), load(tmp_path / "new.json")
    assert after.model_.fingerprint == before.model_.fingerprint
    assert (after.encode(later) == before.encode(later)).all()
    assert after.score(later, later.state) > 0.9
    assert "'turbo'" in result.stderr
    assert "'bearing_c'" in result.stderr

    X, y = later.drop(columns="state"), later.state
    assert RuleClassifier(like=old, flash=300).fit(X, y).model_.rules == after.model_.rules
    assert make_examples(X, y.to_numpy()).model(()).fingerprint != before.model_.fingerprint


def test_like_refuses_a_new_class(old, later):
    with pytest.raises(ValueError, match="'on fire'"):
        RuleClassifier(like=old).fit(later, later.state.replace("cavitation", "on fire"))
