"""Seeded random models, valid but awkward, and readings that reach their rules."""

import random
from dataclasses import replace

import numpy as np

from rulebit_device.probes import cut_codes
from rulebit_trainer.model import (
    MAX_CODE,
    MAX_EXPONENT,
    MAX_OFFSET,
    MAX_SCORE,
    MAX_TOP,
    MAX_WEIGHT,
    MIN_CODE,
    MISSING,
    Condition,
    Input,
    Model,
    Rule,
)

KINDS = ("integer", "float", "category")
_OPPOSITE = {">=": "<", "<": ">=", "==": "!=", "!=": "=="}
_WAYS = [
    ("sum", 0),
    ("best", 0),
    ("sum", 0),
    ("mean", 0),
    ("sum", 0),
    ("mean", 1),
    ("mean", 3),
    ("mean", MAX_TOP),
]
LONG_POPS = Model(
    tuple(Input(f"in {n}", "integer", fill=0) for n in range(12)),
    (0, 1),
    (2, 1),
    tuple(Rule(tuple(Condition(n, ">=", cut) for n in range(12)), cut % 2, cut) for cut in (5, 6, 9)),
)


def any_model(seed):
    """Mostly small, and so quick to build. Seeds take the shapes and the ways to decide in turn."""
    rng = random.Random(seed)
    shape = {
        "rules": rng.randint(1, 40),
        "inputs": rng.randint(1, 9),
        "classes": rng.choice([2, 2, 3, 4, rng.randint(5, 20)]),
    }
    rare = [{"rules": 0}, {"rules": rng.randint(257, 300)}, {"inputs": rng.randint(257, 1000)}]
    rare += [{"classes": rng.randint(101, 300)}]
    shape |= dict(enumerate(rare)).get(seed % 25, {})
    if seed % 25 >= 19:
        model = shaped_model(seed)
        model = replace(model, rules=model.rules[:80])
    else:
        model = random_model(
            seed,
            cuts=rng.randint(1, 2 * shape["rules"] + 1),
            kinds=rng.sample(KINDS, rng.randint(1, 3)),
            gaps=rng.random() < 0.7,
            heaviest=rng.choice([1, 2, 15, 255, MAX_WEIGHT]),
            **shape,
        )
    combine, top = _WAYS[seed % len(_WAYS)]
    return replace(model, combine=combine, top=top, target=rng.choice(["cortex-m0plus", "atmega328p"]))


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


def shaped_model(seed, wide_votes=False):
    """Rules that grow from each other's paths, over any mix of sizes, ranges and kinds of input."""
    rng = random.Random(seed)

    def spread(low, usual, rare):
        return round(low * ((rare if rng.random() < 0.1 else usual) / low) ** rng.random())

    categories, gaps = rng.choice([0, 0, 0, 0.4, 1]), rng.choice([0, 0, 0.3])
    inputs = [
        Input(f"in {n}", "category", categories=tuple("abcdefg"))
        if rng.random() < categories
        else Input(f"in {n}", "integer", fill=MISSING if rng.random() < gaps else 0)
        for n in range(spread(1, 130, 900))
    ]
    grid = rng.choice([1, 1, 16, 64, 256])
    high = rng.choice([15, 100, 250, 1000, 32767 // grid]) if grid == 1 else rng.choice([100, 32767 // grid])
    codes = range(rng.choice([1, -high]) * grid, high * grid, grid)
    pool = [_any_condition(rng, inputs, codes) for _ in range(spread(3, 220, 500))]
    classes = rng.choice([2, spread(3, 10, 30), spread(3, 30, 300)])
    heaviest = rng.choice([3, 7, 15, 15, 31, 255, 255, 65535])
    if wide_votes:  # too wide to be packed as bits
        classes, heaviest = spread(33, 150, 300), 65535
    longest, paths = rng.choice([2, 4, 8, 12, 15]), [()]
    for _ in range(spread(1, 250, 700)):
        path = rng.choice(paths)[: longest - 1]
        if path and path[-1].op in _OPPOSITE and rng.random() < 0.3:
            paths.append((*path[:-1], replace(path[-1], op=_OPPOSITE[path[-1].op])))
        else:
            paths.append((*path, *rng.choices(pool, k=rng.randint(1, 3)))[:longest])
    rules = tuple(Rule(path, rng.randrange(classes), rng.randint(1, heaviest)) for path in paths[1:])
    most = rng.choice([1, 99, 99, 99])
    return Model(
        tuple(inputs), tuple(range(classes)), tuple(rng.randint(1, most) for _ in range(classes)), rules
    )


def sizes_at_the_edges(layout):
    """Counts on both sides of where a table's cells or a mask's words widen. Branches have no tables."""
    return (
        [33, 257] if layout == "branches" else [8, 9, 16, 17, 30, 31, 32, 33, 64, 65, 127, 128, 255, 256, 257]
    )


def random_readings(model, rows=100, seed=0):
    """float32 rows x inputs: mostly beside the model's cuts, some anywhere, a few NaN."""
    rng = np.random.default_rng(seed)
    columns = []
    for each, near in zip(model.inputs, cut_codes(model), strict=True):
        codes = rng.choice([0, *near], rows) + rng.integers(-1, 2, rows)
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


def _any_condition(rng, inputs, codes):
    index = rng.randrange(len(inputs))
    if inputs[index].categories:
        return Condition(index, rng.choice(["==", "==", "!="]), rng.randrange(7))
    if inputs[index].reserves_missing and rng.random() < 0.1:
        return Condition(index, "missing")
    return Condition(index, rng.choice([">=", "<"]), rng.choice(codes))
