import io
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from command import run, run_json
from needs import ROOT
from rulebit import RuleClassifier, load
from rulebit_trainer.features import window_ends
from rulebit_trainer.folds import make_folds
from rulebit_trainer.preparing import prepare
from rulebit_trainer.rows import Data

MOTOR = ROOT / "examples" / "motor.csv"
WINDOWS = ("--window", 64, "--step", 32, "--group", "recording")


def in_units(samples, name):
    """The features as the manual describes them."""
    size, mean, half = len(samples), sum(samples) // len(samples), len(samples) // 2
    block = int(name.removeprefix("band")) if name.startswith("band") else 1
    blocks = [np.mean(samples[at : at + block]) for at in range(0, size - block + 1, block)]
    return {
        "mean": np.mean(samples),
        "min": min(samples),
        "max": max(samples),
        "range": max(samples) - min(samples),
        "deviation": np.mean([abs(sample - mean) for sample in samples]),
        "crossings": sum((a > mean) != (b > mean) for a, b in pairwise(samples)),
        "slope": (np.mean(samples[-half:]) - np.mean(samples[:half])) / (size - half),
    }.get(name, np.mean(np.abs(np.diff(blocks))))


@given(st.integers(4, 70), st.integers(0, 99), st.sampled_from([3, 500, 32768]))
def test_features_equal_their_definitions(size, seed, reach):
    samples = np.random.default_rng(seed).choice([-reach, reach - 1, 0, 1], 4 * size)
    examples = prepare(Data(pd.DataFrame({"v": samples}), np.arange(4).repeat(size)), window=size)
    for window, codes in zip(samples.reshape(4, size).tolist(), examples.codes.tolist(), strict=True):
        for each, code in zip(examples.inputs, codes, strict=True):
            zero, step = each.unit
            assert -1e-6 <= (in_units(window, each.name[2:]) - zero) / step - code < 1 + 1e-6, each.name


def test_no_window_spans_two_recordings():
    assert window_ends(np.repeat([7, 8, 7], [9, 3, 6]), 4, 2).tolist() == [3, 5, 7, 15, 17]


@pytest.mark.parametrize("grouped", [True, False])
def test_validation_shares_no_sample_with_training(grouped):
    time = np.arange(6000)
    data = Data(pd.DataFrame({"time": time}), time // 300 % 2, time // 300 if grouped else None)
    examples = prepare(data, window=40, step=10)
    first = [each.name for each in examples.inputs].index("time.min")
    folds = make_folds(examples)
    assert len(folds) == 5
    for fold in folds:
        train, held = fold.train.codes[:, first].astype(int), fold.held.codes[:, first]
        assert np.abs(train[:, None] - held).min() >= 40
        assert len(train) > len(examples) / 2
        if grouped:
            assert not set(train // 300) & set(held // 300)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("motor") / "motor.json"
    assert run_json("train", MOTOR, "-o", path, *WINDOWS)["accuracy"] > 0.9
    return path


def test_the_commands_and_python_agree_on_a_log(model):
    log = pd.read_csv(MOTOR)
    printed = pd.read_csv(io.StringIO(run("predict", model, MOTOR).stdout))
    assert printed.last_row[:12].tolist() == [*range(64, 401, 32), 464]
    assert printed.prediction.tolist() == load(model).predict(log, log.recording).tolist()
    assert run_json("evaluate", model, MOTOR)["accuracy"] == load(model).score(
        log, log.state, groups=log.recording
    )
    fitted = RuleClassifier(window=64, step=32).fit(log[["x", "y", "z"]], log.state, groups=log.recording)
    assert fitted.model_ == load(model).model_


def test_each_file_is_a_recording(model, tmp_path):
    log = pd.read_csv(MOTOR).drop(columns=["recording", "state"])
    for name in "ab":
        log.head(100).to_csv(tmp_path / f"{name}.csv", index=False)
    assert run_json("predict", model, tmp_path / "a.csv", tmp_path / "b.csv")["last_row"] == [
        64,
        96,
        164,
        196,
    ]


def test_like_keeps_the_windows(model, tmp_path):
    pd.read_csv(MOTOR).tail(6400).to_csv(tmp_path / "later.csv", index=False)
    run("train", tmp_path / "later.csv", "-o", tmp_path / "new.json", "--like", model)
    old, new = load(model).model_, load(tmp_path / "new.json").model_
    assert new.fingerprint == old.fingerprint != replace(old, window=replace(old.window, step=1)).fingerprint


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--window", 500, "--group", "recording"], "longest recording has 400"),
        (["--window", 2], "from 4 to"),
        (["--step", 8], "window's size"),
        (["--window", 64, "--categorical", "recording"], "holds categories"),
    ],
)
def test_bad_windows_are_refused(tmp_path, options, message):
    assert message in run("train", MOTOR, "-o", tmp_path / "m.json", *options, code=2).stderr
