"""A damaged model file or rule text gives a clear error, or a model on which everything works.

For a long run: RULEBIT_MUTANTS=50000 pytest -s tests/test_mutants.py
"""

import os
import random
import signal
import warnings
from collections import Counter
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace

import mpy_cross
import numpy as np
import pandas as pd
import pytest

from building import STRICT, run
from hand_made import PUMP_MODEL
from mutating import mutant_of_model, mutant_of_rules
from random_models import random_model, random_readings
from rulebit import load
from rulebit.edit_command import read_rules
from rulebit.explain_command import print_explanations
from rulebit.explaining import explanations
from rulebit.readable import rules_text, with_rules
from rulebit.report import render
from rulebit_codegen import LAYOUTS, generate
from rulebit_codegen.trie import LONGEST_PATH
from rulebit_trainer.errors import InputError
from rulebit_trainer.messages import silenced
from rulebit_trainer.model import Condition, Input, Model, Rule, Window
from rulebit_trainer.model_file import load_model, to_json
from rulebit_trainer.recounting import recounted
from rulebit_trainer.rows import Data, code_rows
from rulebit_trainer.window import Feature

MUTANTS = int(os.environ.get("RULEBIT_MUTANTS", 150))
SEED = int(os.environ.get("RULEBIT_SEED", 0))
SECONDS_OF_A_HANG = 20
LONGEST_MESSAGE = 600  # letters a line


def originals():
    stored = load_model(PUMP_MODEL)
    features = Feature(0, "mean", shift=3), Feature(1, "difference", 2), Feature(0, "crossings")
    channels = Input("ax", "float", 4, 9, 0), Input("ay", "integer", fill=1)
    windows = Model(
        inputs=tuple(Input(each.kind, "integer", fill=0, unit=(-1.5, 0.25)) for each in features),
        classes=(False, True),
        class_counts=(4, 4),
        rules=tuple(Rule((Condition(n, ">=", n), Condition(2, "<", 5)), n % 2, 3 + n) for n in range(3)),
        window=Window(8, 3, channels, features),
    )
    numbers = random_model(1, rules=3, cuts=4, inputs=2, kinds=("integer", "float"), gaps=False)
    categories = random_model(2, rules=3, cuts=4, inputs=2, kinds=("category",))
    gaps = random_model(5, rules=5, cuts=4, inputs=3, classes=2)
    return [
        replace(stored, rules=stored.rules[:4], trials=stored.trials[:3]),
        windows,
        replace(numbers, classes=(-1, 7, 300), combine="best"),
        replace(categories, combine="mean", top=2, layout="branches"),
        replace(gaps, classes=(0.0, 2.0), combine="mean", class_weights=(1.5, 2.5)),
    ]


@contextmanager
def watched():
    """A hang or a warning is a failure too."""
    before = signal.signal(signal.SIGPROF, lambda *_: pytest.fail("It hangs."))
    signal.setitimer(signal.ITIMER_PROF, SECONDS_OF_A_HANG)
    try:
        with silenced(), warnings.catch_warnings(action="error"):
            yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def opened(path, original):
    """The model, or None if the file is refused with a message that is fit to read."""
    try:
        return load_model(path) if path.suffix == ".json" else with_rules(original, read_rules(path))
    except InputError as error:
        lines = str(error).split("\n")
        assert len(lines) < 30 and all(line.isprintable() and len(line) < LONGEST_MESSAGE for line in lines)
        return None


def data_for(model):
    if model.window:
        readings = np.random.default_rng(0).normal(0, 9, (model.window.size + 9, len(model.columns)))
    else:
        readings = random_readings(model, 9)
    columns = {
        each.name: np.resize(np.array([*each.categories, None], object), len(column))
        if each.kind == "category"
        else column
        for each, column in zip(model.columns, readings.T, strict=True)
    }
    return Data(pd.DataFrame(columns), np.resize(np.array(model.classes, object), len(readings)))


def refusal_allowed(model, layout):
    """Only the masks layout holds rules of any length. A condition may take two tests."""
    is_long = any(2 * len(rule.conditions) > LONGEST_PATH for rule in model.rules)
    return suppress(InputError) if is_long and layout != "masks" else nullcontext()


def use(path):
    """All that users do with a model file, but compiling it."""
    classifier = load(path)
    model, data = classifier.model_, data_for(classifier.model_)
    chances = classifier.predict_proba(data.frame)
    assert np.allclose(chances.sum(axis=1), 1)
    assert classifier.predict(data.frame).tolist() == [model.classes[n] for n in chances.argmax(axis=1)]
    assert with_rules(replace(model, flash=None), classifier.rules_text()).rules == model.rules
    rows = code_rows(model, data)
    print_explanations(model, explanations(model, rows, rows.numbers[:1].tolist()))
    assert recounted(model, rows.codes, rows.labels).tie_order == model.tie_order
    with refusal_allowed(model, model.layout):
        assert render(model, rows.codes, rows.labels, None, False).encode().endswith(b"</html>")
    return model


def programs(model):
    """The generated files, as sets that are compiled together."""
    for layout in LAYOUTS:
        with refusal_allowed(model, layout):
            yield from (generate(model, language, layout=layout) for language in ("c", "micropython"))
    with suppress(InputError):  # an image cannot hold every model
        yield {name: text for name, text in generate(model, "image").items() if isinstance(text, str)}


class Sources:
    """Writes the distinct generated files, to compile them in a few calls."""

    def __init__(self, folder):
        self._folder, self._seen, self.files = folder, set(), {".c": [], ".py": []}

    def add(self, files, owner):
        headers = {name: text for name, text in files.items() if name.endswith(".h")}
        for name in sorted(files.keys() - headers.keys()):
            stem, suffix = name.split(".")
            key = hash((files[name], headers.get(f"{stem}.h") if suffix == "c" else None))
            if key not in self._seen:
                self._seen.add(key)
                self._write(f"{owner}_{len(self._seen)}.{suffix}", files[name], headers)

    def _write(self, name, source, headers):
        path = self._folder / name.replace(".", "_") / name
        path.parent.mkdir()
        for each, text in {name: source, **headers}.items():
            path.with_name(each).write_bytes(text.encode())
        self.files[path.suffix].append(path)

    def compile(self):
        for path in self.files[".py"]:
            compile(path.read_bytes(), path, "exec")
            run(mpy_cross.mpy_cross, "-march=armv6m", path, folder=self._folder)
        for start in range(0, len(self.files[".c"]), 100):
            run("gcc", "-std=c99", *STRICT, "-S", *self.files[".c"][start : start + 100], folder=self._folder)


def test_a_mutant_is_refused_clearly_or_works_everywhere(tmp_path, capsys):
    seeds = [(model, to_json(model), rules_text(model)) for model in originals()]
    sources, counts, seen = Sources(tmp_path), Counter(), {model for model, _, _ in seeds}
    for number in range(MUTANTS):
        rng = random.Random(f"{SEED} {number}")
        original, model_text, text = rng.choice(seeds)
        path = tmp_path / f"mutant{number}.{'json' if number % 2 else 'txt'}"  # a failure leaves it there
        path.write_bytes(mutant_of_model(rng, model_text) if number % 2 else mutant_of_rules(rng, text))
        with watched():
            model = opened(path, original)
            counts[path.suffix, "refused" if model is None else "seen" if model in seen else "new"] += 1
            if model is not None and model not in seen:
                seen.add(model)
                (tmp_path / "saved.json").write_bytes(to_json(model).encode())
                assert use(tmp_path / "saved.json") == model
                for files in programs(model):
                    sources.add(files, path.stem)
        path.unlink()
    sources.compile()
    capsys.readouterr()
    print(sorted(counts.items()), {suffix: len(paths) for suffix, paths in sources.files.items()})
    assert all(counts[suffix, outcome] for suffix in (".json", ".txt") for outcome in ("refused", "new"))
