"""Seeded models of windows."""

import random
from dataclasses import replace
from typing import get_args

from rulebit_trainer.model import Condition, Input, Model, Rule, Window
from rulebit_trainer.window import Feature, FeatureKind

KINDS = get_args(FeatureKind)


def window_model(size=21, step=5, channels=3, kinds=KINDS, used=None, shift=None, seed=0):
    """Each feature in `used` gets a rule. Unless `shift` is given, some features saturate and some do not."""
    rng = random.Random(seed)
    shapes = [(kind, 1) for kind in kinds] + [("difference", size // n) for n in (2, 4)] * (
        "difference" in kinds
    )
    features = tuple(
        Feature(channel, kind, block, rng.randint(0, 6) if shift is None else shift, rng.randint(-99, 300))
        for channel in range(channels)
        for kind, block in shapes
    )
    sensors = tuple(Input(f"*/ {n}", "float", exponent=2, offset=n, fill=3) for n in range(channels))
    rules = tuple(
        Rule((Condition(at, ">=", rng.randint(-100, 600)),), at % 3, rng.randint(1, 9))
        for at in (range(len(features)) if used is None else used)
    )
    inputs = tuple(Input(f"feature {n}", "integer", fill=0) for n in range(len(features)))
    window = Window(size, step, sensors, features)
    return Model(inputs, ("a", "b", "c"), (1, 3, 2), rules, window=window, layout="lists")


def shaped_window_model(seed):
    rng = random.Random(seed)
    kinds = rng.sample(KINDS, rng.choice([1, 2, 3, 5, 8, 8]))
    channels = rng.choice([1, 2, 3, 3, 6, 12, 40])
    size = rng.choice([each for each in (8, 33, 64, 200, 333, 1000, 4001) if each * channels < 16000])
    model = window_model(size, rng.choice([1, size // 2, 3 * size]), channels, kinds, seed=seed)
    features = [
        replace(each, offset=each.offset << rng.choice([0, seed % 16])) for each in model.window.features
    ]
    rules = rng.sample(model.rules, min(len(model.rules), rng.choice([1, 2, 4, 10, 30, 90])))
    return replace(model, rules=tuple(rules), window=replace(model.window, features=tuple(features)))
