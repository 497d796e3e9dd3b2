"""Seeded random models, valid but awkward, and readings that reach their rules."""

import random

import numpy as np

from rulebit_trainer.model import (
    MAX_CODE,
    MAX_EXPONENT,
    MAX_OFFSET,
    MAX_SCORE,
    MAX_WEIGHT,
    MIN_CODE,
    MISSING,
    Condition,
    Input,
    Model,
    Rule,
)

KINDS = ("integer", "float", "category")


def random_model(
    seed=0, *, rules=20, cuts=12, inputs=6, classes=3, kinds=KINDS, gaps=True, heaviest=MAX_WEIGHT
):
    """A model with exactly these numbers of rules, inputs and classes, and (given a rule) of cuts.

    A cut is a distinct pair of input and code; cuts are dealt to the inputs in turn, and inputs take
    `kinds` in turn. With `gaps`, about half of the numbers reserve MISSING, and rules test "missing".
    """
    rng = random.Random(seed)
    shares = [len(range(index, cuts, inputs)) for index in range(inputs)]
    columns = [_input(rng, n, kinds[n % len(kinds)], shares[n], gaps) for n in range(inputs)]
    pool = [(n, code) for n, each in enumerate(columns) for code in _cut_codes(rng, each, shares[n])]
    rng.shuffle(pool)
    heaviest = min(heaviest, MAX_SCORE // max(rules, 1))
    made = []
    for number in range(rules):
        chosen = pool[number::rules]  # so that every cut is used
        chosen += rng.sample(pool, min(len(pool), max(0, rng.randint(1, 4) - len(chosen))))
        weight = rng.choice([1, heaviest, rng.randint(1, heaviest), rng.randint(1, heaviest)])
        label = classes - 1 - number if number < classes else rng.randrange(classes)
        made.append(Rule(_conditions(rng, columns, chosen, gaps), label, weight, 10, 9, -5.0, 1))
    return Model(
        inputs=tuple(columns),
        classes=tuple(f"class {n}" for n in range(classes)),
        class_counts=tuple(rng.randint(1, 3) for _ in range(classes)),
        rules=tuple(made),
    )


def random_readings(model, rows=100, seed=0):
    """float32 rows x inputs: mostly beside the model's cuts, some anywhere, a few NaN."""
    rng = np.random.default_rng(seed)
    cuts = [[0] for _ in model.inputs]
    for rule in model.rules:
        for condition in rule.conditions:
            cuts[condition.input].append(condition.code)
    columns = []
    for each, near in zip(model.inputs, cuts, strict=True):
        codes = rng.choice(near, rows) + rng.integers(-1, 2, rows)
        codes = np.where(rng.random(rows) < 0.1, rng.integers(-40000, 40000, rows), codes)
        values = np.ldexp(codes + each.offset + rng.random(rows) * (each.kind == "float"), -each.exponent)
        columns.append(np.where(rng.random(rows) < 0.03, np.nan, values))
    with np.errstate(over="ignore"):
        return np.stack(columns, axis=1).astype(np.float32)


def _input(rng, index, kind, cuts, gaps):
    name = f"{kind} {index}"
    if kind == "category":
        return Input(name, kind, categories=tuple(f"kind {n}" for n in range(cuts + rng.randint(1, 3))))
    fill = (
        MISSING if gaps and rng.random() < 0.5 else rng.choice([MIN_CODE + 1, MAX_CODE, rng.randint(-9, 9)])
    )
    if kind == "integer":
        return Input(name, kind, fill=fill)
    exponent = rng.choice([-MAX_EXPONENT, MAX_EXPONENT, *(rng.randint(-24, 24) for _ in range(6))])
    offset = rng.choice([0, 0, -MAX_OFFSET, MAX_OFFSET, *(rng.randint(-99999, 99999) for _ in range(3))])
    return Input(name, kind, exponent, offset, fill)


def _cut_codes(rng, tested, count):
    if tested.kind == "category":
        return rng.sample(range(len(tested.categories)), count)
    edges = [MIN_CODE + 1, MIN_CODE + 2, -129, -128, -1, 0, 1, 127, 128, 255, 256, MAX_CODE]
    narrow = count < 100 and rng.random() < 0.3  # cuts that all fit in a byte invite narrower tables
    span = range(rng.choice([-128, 0]), 128) if narrow else range(MIN_CODE + 1, MAX_CODE + 1)
    codes = rng.sample([code for code in edges if code in span], min(count // 2, 3)) + rng.sample(span, count)
    return list(dict.fromkeys(codes))[:count]


def _conditions(rng, columns, cuts, gaps):
    """Conditions on `cuts` that one random row meets, so that the rule can fire."""
    conditions = set()
    for index in sorted({index for index, _ in cuts}):
        codes = [code for each, code in cuts if each == index]
        if columns[index].kind == "category":
            met = rng.choice([*codes, -1])
            conditions |= {Condition(index, "==" if code == met else "!=", code) for code in codes}
        else:
            met = max(rng.choice(codes) - rng.randint(0, 1), columns[index].lowest_code)
            conditions |= {Condition(index, ">=" if met >= code else "<", code) for code in codes}
    index = rng.randrange(len(columns))
    if gaps and columns[index].reserves_missing and index not in dict(cuts) and rng.random() < 0.3:
        conditions.add(Condition(index, "missing"))
    return tuple(sorted(conditions))
