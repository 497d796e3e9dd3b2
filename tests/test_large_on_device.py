"""Large jobs are emulated in part, and a model that cannot fit is refused before any tool runs."""

import json
from dataclasses import replace

import numpy as np
import pytest

from command import run, run_json
from random_models import random_model, random_readings
from rulebit_codegen import flash_bytes, generate
from rulebit_device import emulation
from rulebit_device.emulation import emulate
from rulebit_device.probes import code_probes, reading_probes
from rulebit_device.streams import Stream
from rulebit_trainer import scoring
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError
from rulebit_trainer.features import feature_codes, window_ends
from rulebit_trainer.model import Condition, Input, Model, Rule
from rulebit_trainer.model_file import save_model
from window_models import window_model

MODEL = random_model(1)


@pytest.fixture
def slow_host(monkeypatch):
    monkeypatch.setitem(emulation._RUNNERS, "host", emulation._RUNNERS["host"]._replace(steps=1))


def ladder(rules):
    made = tuple(Rule((Condition(0, ">=", n),), n % 2, 1) for n in range(rules))
    return Model((Input("a", "integer", fill=0),), (0, 1), (1, 1), made)


def test_some_rows_stand_for_many_and_keep_their_numbers(slow_host, monkeypatch):
    readings = np.arange(1000, dtype=np.float32)[:, None]
    model = replace(ladder(0), rules=(Rule((Condition(0, ">=", 700),), 1, 1),))
    monkeypatch.setattr(emulation, "generate", lambda _, **options: generate(ladder(0), **options))
    result = emulate(model, readings, "host")
    assert result.rows == len(result.chosen) == 200 and result.chosen[-1] > 900
    first = result.chosen[result.chosen >= 700][0]
    assert result.first_disagreement.endswith(f"for row {first + 1}, [{first}]")


def test_the_command_says_what_it_left_out_and_can_run_it_all(slow_host, tmp_path):
    save_model(replace(ladder(0), rules=(Rule((Condition(0, ">=", 700),), 1, 1),)), tmp_path / "m.json")
    (tmp_path / "d.csv").write_text("a,label\n" + "".join(f"{n},{int(n >= 700)}\n" for n in range(1000)))
    command = "emulate", tmp_path / "m.json", tmp_path / "d.csv", "--target", "host"
    part, whole = run(*command, "--json"), run_json(*command, "--exhaustive")
    assert "Emulating 200 of the 1,000 rows" in part.stderr
    assert json.loads(part.stdout)["accuracy"] == whole["accuracy"] == 1 and whole["rows"] == 1000


def test_some_stretches_stand_for_a_long_recording(slow_host):
    model = window_model(used=range(10))
    samples = np.random.default_rng(0).integers(-300, 300, (9000, 3))
    result = emulate(model, (samples + np.arange(3)) / 4, "host")
    expected = scoring.predict(
        model, feature_codes(model.window, samples, window_ends(np.zeros(9000), 21, 5))
    )
    assert result.first_disagreement is None and 150 <= result.rows <= 300
    assert result.predicted.tolist() == expected[result.chosen].tolist() and len(set(result.predicted)) > 1


@pytest.mark.parametrize(("size", "step"), [(8, 1), (8, 8), (8, 3), (8, 11)])
def test_stretches_hold_every_window_once(size, step):
    lengths = [5, *(50 * step + size + extra for extra in (-1, 0, 1)), 8, 2000]
    recordings = np.repeat(range(len(lengths)), lengths)
    whole = Stream.of(
        window_model(size, step, 1).window, np.zeros((len(recordings), 1), np.int16), recordings
    )
    stream, places = whole.stretches(None)
    assert places[stream.ends].tolist() == whole.ends.tolist()
    assert len(stream.recordings) > len(lengths)


def test_probes_are_thinned_only_for_a_large_model():
    codes, _ = encode_readings(MODEL.inputs, random_readings(MODEL))
    assert np.array_equal(code_probes(MODEL, codes, 1000), code_probes(MODEL, codes))
    large = ladder(5000)
    assert 100 < len(code_probes(large, np.zeros((1, 1), np.int16), 500)) < 600
    assert len(reading_probes(large, 600)) < 1300 < len(reading_probes(large))


@pytest.mark.parametrize(("layout", "rules"), [("masks", 600), ("lists", 9000), ("branches", 4200)])
def test_what_no_atmega328p_holds_is_refused(layout, rules, monkeypatch):
    model = ladder(rules)
    with pytest.raises(InputError, match=f"32,768 bytes of flash. In the {layout} layout"):
        generate(replace(model, target="atmega328p"), layout=layout)
    monkeypatch.setattr(emulation, "generate", pytest.fail)
    with pytest.raises(InputError, match="32,768 bytes of flash"):
        emulate(model, [[0]], "atmega328p", layout)


def test_a_window_that_no_avr_holds_is_refused():
    with pytest.raises(InputError, match="shorter --window"):
        generate(replace(window_model(8000), target="atmega328p"))


def test_masks_and_branches_beyond_their_limits_are_refused_and_can_still_be_weighed():
    model = ladder(12_000)
    assert flash_bytes(model) > 12_000**2 // 8
    for language, most in (("c", "16,777,216"), ("micropython", "4,194,304")):
        with pytest.raises(InputError, match=rf"limit is {most}\. Use --layout lists"):
            generate(model, language, layout="masks")
    with pytest.raises(InputError, match=r"24,000 tests and votes.* is 20,000"):
        generate(model, layout="branches")
