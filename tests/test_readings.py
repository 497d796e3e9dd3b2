"""Readings that trip up integer classifiers, from training through to the device."""

import numpy as np
import pandas as pd
import pytest

from rulebit import RuleClassifier
from rulebit_device.emulation import emulate
from rulebit_trainer.columns import readings_of
from rulebit_trainer.model import MISSING

LEARNERS = ["sigdirect", "auto"]


def fit_and_emulate(X, y, learner):
    frame = pd.DataFrame(X)
    classifier = RuleClassifier(learner=learner).fit(frame, y)
    run = emulate(classifier.model_, readings_of(classifier.model_.inputs, frame), "cortex-m0plus")
    assert run.disagreements == 0, run.first_disagreement
    return classifier, classifier.score(frame, y)


@pytest.mark.parametrize("learner", LEARNERS)
def test_two_values_separate(learner):
    """Each column alone tells one class from the last."""
    pairs = [(2, 3), (-3, -2), (1e-7, 5e-7), (-32768, -32767), (32767, 40000), (1e-30, 2e-30), (1e30, 2e30)]
    y = np.arange(240) % (len(pairs) + 1)
    X = {f"v{label}": np.where(y == label, high, low) for label, (low, high) in enumerate(pairs)}
    assert fit_and_emulate(X, y, learner)[1] == 1


@pytest.mark.parametrize("learner", LEARNERS)
def test_each_column_has_its_own_scale(learner):
    small, large = np.random.default_rng(0).random((2, 400)) * [[1], [1e6]]
    assert (
        fit_and_emulate({"small": small, "large": large}, (small > 0.5) * 2 + (large > 5e5), learner)[1]
        > 0.99
    )


@pytest.mark.parametrize("spikes", [[7e5], [7e9, -7e9], [-9999.0] * 60, [np.inf, -np.inf, 1e300]])
def test_spikes_do_not_cost_a_signal_its_resolution(spikes):
    signal = np.append(4000 + np.random.default_rng(0).normal(0, 0.05, 500), spikes)
    assert fit_and_emulate({"v": signal}, signal > 4000.01, "sigdirect")[1] > 0.995


def test_rare_classes_far_from_the_bulk_keep_their_cut():
    random = np.random.default_rng(0)
    signal = np.concatenate([random.random(3000), 1000 + random.random(12), 3000 + random.random(12)])
    assert fit_and_emulate({"v": signal}, np.digitize(signal, [500, 2000]), "sigdirect")[1] == 1


def test_small_integers_go_in_as_they_are():
    X = np.array([[-32768], [0], [32767]] * 20)
    assert (RuleClassifier().fit(X, [0, 1, 2] * 20).encode(X) == X).all()


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_gap_is_not_a_saturated_reading(learner):
    X = {"imu": [-32768, 500, 500, np.nan] * 30}
    classifier, accuracy = fit_and_emulate(X, ["hit", "calm", "calm", "calm"] * 30, learner)
    assert accuracy == 1
    assert classifier.encode([[-32768], [np.nan]]).ravel().tolist() == [-32767, MISSING]


def test_values_never_seen_get_the_documented_codes():
    X = pd.DataFrame({"v": np.linspace(-1, 3, 41), "mode": ["a", "b"] * 20 + ["a"]})
    classifier = RuleClassifier().fit(X, X.v > 0)
    new = pd.DataFrame({"v": [np.nan, 1, -0.0, 0, np.inf, 1e9, -np.inf], "mode": "new"})
    gap, median, minus_zero, zero, *extremes = classifier.encode(new)[:, 0]
    assert (gap, minus_zero, extremes) == (median, zero, [32767, 32767, -32768])
    assert set(classifier.encode(new)[:, 1]) == {MISSING}


@pytest.mark.parametrize("learner", LEARNERS)
def test_constant_and_empty_columns_give_the_most_common_class(learner):
    X = {"flat": [1.5] * 30, "empty": [np.nan] * 30, "word": ["on"] * 30}
    classifier, accuracy = fit_and_emulate(X, ["z"] * 20 + ["a"] * 9 + ["once"], learner)
    assert classifier.rules_ == []
    assert accuracy == 20 / 30
