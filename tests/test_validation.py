import numpy as np
import pandas as pd
import pytest

from command import PUMP, run, run_json
from rulebit import RuleClassifier
from rulebit_trainer.folds import make_folds
from rulebit_trainer.preparing import make_examples


def overlapping_classes(rows, seed):
    random = np.random.default_rng(seed)
    y = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    return random.normal(size=(rows, 5)) + 1.3 * np.eye(3, 5)[y], y


@pytest.mark.parametrize("seed", range(4))
def test_random_labels_give_no_rules(seed, caplog):
    random = np.random.default_rng(seed)
    y = random.choice(["a", "b", "c"][: 2 + seed % 2], 600)
    classifier = RuleClassifier().fit(random.normal(size=(600, 12)), y)
    assert classifier.rules_ == []
    assert "Nothing beat the most common class" in caplog.text
    assert np.allclose(classifier.predict_proba(np.zeros((1, 12))), 1 / len(set(y)), atol=0.06)


def test_a_drifting_log_does_not_pass_for_a_signal():
    """Neighbours share their readings and their label, so a shuffled split would score nearly 100 %."""
    random = np.random.default_rng(0)
    X = np.repeat(random.normal(size=(100, 4)), 30, axis=0) + random.normal(0, 0.01, (3000, 4))
    y = np.repeat(random.integers(2, size=100), 30)
    assert RuleClassifier().fit(X, y).model_.held_out_accuracy < 0.75


def test_sorting_a_file_does_not_mislead():
    (X, y), fresh = overlapping_classes(3000, 0), overlapping_classes(5000, 1)
    order = np.lexsort([X[:, 0], y])
    classifier = RuleClassifier().fit(X[order], y[order])
    assert classifier.model_.held_out_accuracy == pytest.approx(classifier.score(*fresh), abs=0.035)


def test_each_fold_holds_out_its_share_of_a_rare_class():
    labels = np.repeat([0, 1, 0, 2, 0], [300, 100, 300, 100, 200])
    folds = make_folds(make_examples(pd.DataFrame({"row": np.arange(1000)}), labels))
    assert sorted(np.concatenate([fold.held.codes[:, 0] for fold in folds])) == list(range(1000))
    assert [fold.held.class_counts.tolist() for fold in folds] == [[160, 20, 20]] * 5


def test_auto_shows_both_learners_and_sigdirect_wins_a_tie(tmp_path):
    compared = run_json("train", PUMP, "-o", tmp_path / "m.json", "--flash", 300)["compared"]
    assert [trial["learner"] for trial in compared] == ["sigdirect", "budget"]
    assert RuleClassifier().fit([[0], [9]] * 20, [0, 1] * 20).model_.learner == "sigdirect"


def test_a_validation_file_replaces_the_held_out_rows(tmp_path):
    table = pd.read_csv(PUMP)
    table.assign(state=np.roll(table.state, 1)).to_csv(tmp_path / "scrambled.csv", index=False)
    result = run("train", PUMP, "-o", tmp_path / "m.json", "--validation", tmp_path / "scrambled.csv")
    assert "Nothing beat" in result.stderr


@pytest.mark.parametrize("learner", ["budget", "sigdirect"])
def test_probabilities_are_calibrated_and_agree_with_predict(learner):
    classifier = RuleClassifier(learner=learner).fit(*overlapping_classes(4000, 0))
    X, y = overlapping_classes(20_000, 1)
    chances, predicted = classifier.predict_proba(X), classifier.predict(X)
    assert (chances.argmax(axis=1) == predicted).all()
    top = chances.max(axis=1)
    for quarter in np.array_split(top.argsort(), 4):
        assert top[quarter].mean() == pytest.approx((predicted == y)[quarter].mean(), abs=0.07)
    margin = classifier.margin(X)
    sure = margin > np.median(margin)
    assert (predicted == y)[sure].mean() > (predicted == y)[~sure].mean() + 0.1
