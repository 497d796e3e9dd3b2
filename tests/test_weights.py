import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

from command import run, run_json
from rulebit import RuleClassifier


def rare_faults(rows, seed):
    random = np.random.default_rng(seed)
    y = np.where(random.random(rows) < 0.04, "fault", "fine")
    return pd.DataFrame(random.normal(size=(rows, 3)) + 1.2 * (y == "fault")[:, None] * [1, 1, 0]), y


@pytest.mark.parametrize("learner", ["auto", "sigdirect"])
def test_balanced_weights_find_the_rare_class_and_leave_p_alone(learner):
    (X, y), (new_X, new_y) = rare_faults(3000, 0), rare_faults(10_000, 1)
    plain, balanced = (RuleClassifier(learner, class_weight=each).fit(X, y) for each in (None, "balanced"))
    before, after = (recall_score(new_y, each.predict(new_X), average=None) for each in (plain, balanced))
    assert after[0] > before[0]
    assert after.mean() > 0.72
    if learner == "sigdirect":
        assert {(r.conditions, r.p) for r in plain.rules_} == {(r.conditions, r.p) for r in balanced.rules_}
    assert all(rule.correct <= (y == rule.label).sum() for rule in balanced.rules_)


def test_sample_weights_equal_class_weights():
    X, y = rare_faults(1000, 0)
    by_class = RuleClassifier(class_weight={"fault": 8}).fit(X, y)
    assert by_class.rules_
    assert RuleClassifier().fit(X, y, sample_weight=1 + 7 * (y == "fault")).model_ == by_class.model_


def test_the_summary_gives_recall_and_warns_of_a_silent_class(tmp_path):
    data, model = tmp_path / "d.csv", tmp_path / "m.json"
    pd.DataFrame({"v": [0, 9] * 50, "state": ["a", "b"] * 49 + ["rare", "b"]}).to_csv(data, index=False)
    assert "never predicts 'rare'" in run("train", data, "-o", model).stderr
    assert "never predicts 'rare'" in run("evaluate", model, data).stderr
    classes = run_json("train", data, "-o", model, "--class-weight", "b=2")["classes"]
    assert [(each["recall"], each["precision"]) for each in classes] == [(1, 0.98), (1, 1), (0, None)]
    for weight, message in (("c=2", "no class 'c'"), ("a=-1", "negative"), ("heavy", "CLASS=WEIGHT")):
        assert message in run("train", data, "-o", model, "--class-weight", weight, code=2).stderr
