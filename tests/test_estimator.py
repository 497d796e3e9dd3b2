import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from command import PUMP
from rulebit import RuleClassifier, load


@pytest.fixture(scope="module")
def pump():
    table = pd.read_csv(PUMP)
    return table.drop(columns="state"), table.state


@pytest.fixture(scope="module")
def fitted(pump):
    return RuleClassifier(flash=300).fit(*pump)


WEIGHTS_ARE_NOT_ROWS = {"check_sample_weight_equivalence_on_dense_data": "weights never change p"}


@parametrize_with_checks(
    [RuleClassifier(), RuleClassifier(learner="sigdirect")],
    expected_failed_checks=lambda _: WEIGHTS_ARE_NOT_ROWS,
)
def test_follows_scikit_learns_protocol(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


@pytest.mark.parametrize(
    "classes", [["b", "a", "温度"], [-1, 7, 300], [True, False], [1.0, 2.0], ["01", "1"]]
)
def test_labels_come_back_as_given(classes, tmp_path):
    y = classes * 30
    X = [[10 * (row % len(classes))] for row in range(len(y))]
    RuleClassifier().fit(X, y).save(tmp_path / "m.json")
    predicted = load(tmp_path / "m.json").predict(X).tolist()
    assert predicted == y
    assert type(predicted[0]) is type(y[0])


def test_columns_are_matched_by_name(fitted, pump):
    X, _ = pump
    shuffled = X[X.columns[::-1]].assign(extra=1)
    assert (fitted.predict(shuffled) == fitted.predict(X)).all()
    assert (fitted.predict(X.to_numpy()) == fitted.predict(X)).all()
    with pytest.raises(ValueError, match="no column 'rpm'"):
        fitted.predict(X.rename(columns={"rpm": "speed"}))


def test_survives_pickle_clone_and_saving(fitted, pump, tmp_path):
    fitted.save(tmp_path / "m.json")
    for copy in (pickle.loads(pickle.dumps(fitted)), clone(fitted).fit(*pump), load(tmp_path / "m.json")):
        assert copy.model_ == fitted.model_
        assert (copy.scores(pump[0]) == fitted.scores(pump[0])).all()


def test_works_in_a_pipeline_under_grid_search(pump):
    X, y = pump
    pipeline = make_pipeline(StandardScaler(), RuleClassifier(flash=200))
    search = GridSearchCV(pipeline, {"ruleclassifier__alpha": [0.05, 0.001]}, cv=2, error_score="raise")
    assert search.fit(X.drop(columns="mode")[:400], y[:400]).best_score_ > 0.8


def test_a_rules_evidence_can_be_recounted_from_its_words(fitted, pump):
    X, y = pump
    for rule in fitted.rules_:
        query = " and ".join(rule.conditions).replace(" is not ", " != ").replace(" is ", " == ")
        names = {mode: mode for mode in X["mode"].unique()}
        covered = X.eval(query, resolvers=[names])
        assert (covered.sum(), (covered & (y == rule.label)).sum()) == (rule.covered, rule.correct), rule


def test_all_rules_before_pruning_can_be_had(pump):
    classifier = RuleClassifier(learner="sigdirect")
    every = {rule.conditions for rule in classifier.significant_rules(*pump)}
    assert {rule.conditions for rule in classifier.fit(*pump).rules_} < every


def test_one_bad_cell_does_not_turn_numbers_into_categories():
    X = pd.DataFrame({"gyro": [*map(str, np.arange(20) / 7), "284.3-9.4"]})
    with pytest.raises(ValueError, match=r"'gyro'.*row 21.*284\.3-9\.4"):
        RuleClassifier().fit(X, [0, 1, 0] * 7)


def test_numbers_can_be_declared_categories():
    X = pd.DataFrame({"gear": [1, 2, 3] * 30})
    classifier = RuleClassifier(categorical=["gear"]).fit(X, ["odd", "even", "odd"] * 30)
    assert classifier.encode(pd.DataFrame({"gear": [2.0, 3.0, 9.0]})).ravel().tolist() == [1, 2, -32768]


def test_edited_rules_give_a_new_classifier(fitted, pump):
    assert fitted.with_rules(fitted.rules_text()).model_ == fitted.model_
    edited = fitted.with_rules("if rpm >= 3000 then blocked +1")
    assert ((edited.predict(pump[0]) == "blocked") == (pump[0].rpm >= 3000)).all()
    assert len(fitted.rules_) > 1


@pytest.mark.parametrize("export", ["compile", "save"])
def test_exporting_from_behind_a_scaler_says_that_the_scaler_is_left_out(export, pump, tmp_path, caplog):
    X, y = pump[0][["rpm", "flow_l_min"]][:100], pump[1][:100]
    for steps in ([], [StandardScaler()]):
        clf = make_pipeline(*steps, RuleClassifier(learner="sigdirect")).fit(X, y)[-1]
        getattr(clf, export)(tmp_path / "out")
        assert ("are not compiled" in caplog.text) == bool(steps)
