import math
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact
from sklearn.datasets import load_digits

import needs
from command import PUMP, run, run_json
from rulebit import RuleClassifier
from rulebit_codegen import LAYOUTS
from rulebit_device.emulation import emulate
from rulebit_trainer import budget
from rulebit_trainer.budget.cuts import condition_of, literal_of, make_cuts
from rulebit_trainer.columns import readings_of
from rulebit_trainer.model import Condition
from rulebit_trainer.preparing import make_examples
from rulebit_trainer.thinning import thinned


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return pd.DataFrame(X[:600, 16:48]), y[:600]


def linked_flash(classifier, X):
    model = classifier.model_
    result = emulate(model, readings_of(model.inputs, X[:50]), model.target)
    assert result.disagreements == 0, result.first_disagreement
    return result.flash


def test_every_rule_passes_fishers_test_on_the_real_rows():
    table = pd.read_csv(PUMP)
    classifier = RuleClassifier(learner="budget", alpha=1e-6, flash=400)
    classifier.fit(table.drop(columns="state"), table.state)
    assert len(classifier.rules_) > 4
    for rule in classifier.rules_:
        wrong, missed = rule.covered - rule.correct, (table.state == rule.label).sum() - rule.correct
        counts = [[rule.correct, wrong], [missed, len(table) - rule.covered - missed]]
        p = fisher_exact(counts, alternative="greater").pvalue
        assert p <= 1e-6
        assert p < 1e-300 or math.isclose(rule.p, p, rel_tol=1e-6)


@pytest.mark.parametrize("learner", ["budget", "sigdirect"])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("target", ["cortex-m0plus", "rv32imc", "micropython"])
def test_the_budget_holds_and_is_used(digits, learner, layout, target):
    if target == "micropython":
        needs.tool("micropython")
    flash = 300 if target == "micropython" else 500
    classifier = RuleClassifier(learner=learner, flash=flash, layout=layout, target=target).fit(*digits)
    assert 0.3 * flash < linked_flash(classifier, digits[0]) <= flash
    if learner == "budget":
        assert classifier.score(*digits) > classifier.model_.held_out_accuracy - 0.05


@pytest.mark.parametrize("layout", LAYOUTS)
def test_too_small_a_budget_names_the_smallest_that_works(digits, layout):
    with pytest.raises(ValueError, match="smallest") as refusal:
        RuleClassifier(flash=8, layout=layout).fit(*digits)
    smallest = int(re.findall(r"\d+", str(refusal.value))[-1])
    classifier = RuleClassifier(learner="budget", flash=smallest, layout=layout).fit(*digits)
    assert classifier.rules_
    assert linked_flash(classifier, digits[0]) <= smallest
    with pytest.raises(ValueError, match=str(smallest)):
        RuleClassifier(flash=smallest - 1, layout=layout).fit(*digits)


def test_more_flash_buys_accuracy_until_there_is_nothing_to_learn(digits):
    held_out = [RuleClassifier(flash=flash).fit(*digits).model_.held_out_accuracy for flash in (250, 700)]
    assert held_out[0] + 0.1 < held_out[1]

    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 6))
    noisy = (X[:, 0] > 0) ^ (random.random(len(X)) < 0.2)
    classifier = RuleClassifier(flash="8k").fit(X, noisy)
    assert len(classifier.rules_) <= 8
    assert classifier.score(X, X[:, 0] > 0) > 0.98


def test_cuts_are_found_between_quantiles():
    X = np.random.default_rng(0).integers(0, 5000, (4000, 3))
    y = np.select([X[:, 0] < 901, X[:, 1] < 493, X[:, 1] < 901], ["a", "b", "c"], "d")
    classifier = RuleClassifier(learner="budget").fit(X, y)
    assert classifier.score(X, y) == 1
    assert len(classifier.rules_) <= 5


def test_a_gap_can_be_the_signal():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"level": random.normal(size=300), "mode": random.choice(["a", "b", "c"], 300)})
    y = np.select([np.arange(300) % 5 == 0, X["mode"] != "a"], ["unplugged", "busy"], "idle")
    X.loc[y == "unplugged", "level"] = np.nan
    classifier = RuleClassifier().fit(X, y)
    assert classifier.score(X, y) == 1
    assert any("level is missing" in rule.conditions for rule in classifier.rules_)
    linked_flash(classifier, X)


def test_build_fails_when_the_real_link_is_over_budget(tmp_path):
    result = run_json("build", PUMP, "-o", tmp_path, "--flash", "0.3k")
    assert result["emulation"]["flash"] <= result["flash"] <= 307
    model = tmp_path / "model.json"
    model.write_text(model.read_text().replace('"flash": 307,\n', '"flash": 100,\n'))
    assert "over the budget" in run("emulate", model, PUMP, code=1).stderr


def test_columns_that_matter_only_together_are_learned():
    X = np.random.default_rng(0).random((3000, 6))
    y = (X[:, 0] > 0.5) ^ (X[:, 1] > 0.5)
    assert RuleClassifier().fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]) > 0.98


def test_an_offered_cut_near_the_lowest_code_is_not_taken_for_a_gap():
    examples = make_examples(pd.DataFrame({"v": np.arange(100)}), np.arange(100) // 50)
    cuts = make_cuts(examples, ())
    for op in ("<", ">="):
        assert condition_of(cuts, literal_of(cuts, Condition(0, op, -32700))) == Condition(0, op, 4)


def test_values_beyond_the_commonest_of_a_category_get_rules():
    random = np.random.default_rng(0)
    is_weak, part, heat = random.random(1500) < 0.1, random.integers(1500, size=40_000), random.random(40_000)
    X = pd.DataFrame({"part": np.char.add("P", part.astype(str)), "heat": heat})
    y = heat > np.where(is_weak[part], 0.2, 0.9)  # 7 % of rows hang on the part
    classifier = RuleClassifier(learner="budget").fit(X[:30_000], y[:30_000])
    assert classifier.score(X[30_000:], y[30_000:]) > 0.985
    linked_flash(classifier, X)


def test_a_short_model_is_not_padded_with_near_copies():
    X = np.random.default_rng(0).normal(size=(300, 4))
    y = ((X[:, 0] > 0.3) & (X[:, 3] < 0.8)) ^ (np.arange(300) % 20 == 0)
    model = RuleClassifier(learner="budget", flash="1k").fit(X, y).model_
    (chosen,) = (trial for trial in model.trials if trial.chosen and trial.learner == model.learner)
    assert len(model.rules) <= chosen.rules + 2


def test_many_classes_are_learned_though_most_rows_stay_wrong():
    random = np.random.default_rng(0)
    y = random.integers(60, size=13_000)
    X = random.normal(size=(60, 8))[y] + random.normal(scale=1.5, size=(len(y), 8))
    assert len(RuleClassifier(learner="budget", flash="1k").fit(X, y).rules_) > 150


def test_a_thinned_table_keeps_rare_classes_and_each_class_its_share():
    labels = np.repeat([0, 1, 2], [40_000, 9_950, 50])
    examples = make_examples(pd.DataFrame({"v": np.arange(len(labels)) % 999}), labels)
    few = thinned(examples, 4_050)
    assert few.class_counts == pytest.approx([2_000, 2_000, 50], rel=0.05)
    assert np.bincount(few.labels, few.weights) == pytest.approx(examples.class_counts, rel=0.05)
    assert thinned(examples, len(labels)) is examples


def test_rules_learned_on_a_thinned_table_are_counted_on_all_of_it(monkeypatch):
    monkeypatch.setattr(budget, "TO_CHOOSE", 1_000)
    monkeypatch.setattr(budget, "TO_FINISH", 2_000)
    X = pd.DataFrame({"v": np.arange(20_000) * 7 % 1000})
    y = np.select([X.v < 3, X.v < 500], ["rare", "low"], "high")
    classifier = RuleClassifier(learner="budget").fit(X, y)
    assert (classifier.predict(X)[y == "rare"] == "rare").all()
    assert classifier.score(X, y) > 0.995
    for rule in classifier.rules_:
        holds = X.eval(" and ".join(rule.conditions))
        assert (rule.covered, rule.correct) == (holds.sum(), (y[holds] == rule.label).sum())
