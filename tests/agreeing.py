"""The desktop against every layout, in C under sanitizers and in MicroPython, for many models in one build.

A case is one model with one row of codes, for predict and scores, and one row of readings, for encode.
"""

from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from building import SANITIZE, run, run_sanitized
from random_models import random_readings
from rulebit_codegen import LAYOUTS, generate
from rulebit_device.comparing import compare_answers, desktop_answers
from rulebit_device.probes import code_probes, reading_probes
from rulebit_device.trial import Answers
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.model import MAX_CODE, MIN_CODE, Model

HARNESSES = Path(__file__).parent / "batches"
_FORMS = {"answers": "C", "viper": "viper", "bytecode": "bytecode"}  # by the ending of their files


class Cases(NamedTuple):
    name: str
    model: Model
    codes: np.ndarray
    readings: np.ndarray


def random_cases(name, model, rows, seed=0):
    """Rows beside the model's cuts, then emulate's probes for up to a third. One cell in ten is any bits."""
    rng = np.random.default_rng(seed)
    readings = random_readings(model, rows, seed)
    codes, _ = encode_readings(model.inputs, readings)
    for cells, probes in ((codes, code_probes(model, codes)), (readings, reading_probes(model))):
        noisy = rng.random(cells.shape) < 0.1
        cells[noisy] = np.frombuffer(rng.bytes(cells.itemsize * noisy.sum()), cells.dtype)
        probes = rng.permutation(probes)[: rows // 3]
        cells[rows - len(probes) :] = probes
    return Cases(name, model, codes, readings)


def probed_cases(name, model):
    """Every probe of emulate, and some rows beside the cuts."""
    readings = np.concatenate([random_readings(model, 50), reading_probes(model)])
    codes, _ = encode_readings(model.inputs, readings[:50])
    codes = np.concatenate([codes, code_probes(model, codes)])
    shape = max(len(codes), len(readings)), len(model.inputs)
    return Cases(name, model, np.resize(codes, shape), np.resize(readings, shape))


def disagreements(batch, compiler="gcc", layouts=LAYOUTS, micropython=True):
    """In words, the first case on which each build of each model differs from the desktop."""
    builds = {f"{layout}_{number}": (number, layout) for number in range(len(batch)) for layout in layouts}
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for number, cases in enumerate(batch):
            cases.codes.tofile(folder / f"{number}.codes")
            cases.readings.tofile(folder / f"{number}.readings")
        for name, (number, layout) in builds.items():
            for language in ("c", "micropython")[: 1 + micropython]:
                for file, text in generate(batch[number].model, language, name, layout).items():
                    (folder / file).write_text(text, encoding="utf-8")
        _answer_in_c(folder, builds, compiler)
        if micropython:
            run("micropython", "-X", "heapsize=64M", HARNESSES / "answer.py", *builds, folder=folder)
        forms = list(_FORMS) if micropython else ["answers"]
        return [
            f"{cases.name}: {words}"
            for number, cases in enumerate(batch)
            for words in _compare(cases, [folder / f"{y}_{number}.{form}" for y in layouts for form in forms])
        ]


def _answer_in_c(folder, builds, compiler):
    listed = " ".join(f"BUILD({name}, {name.upper()}, {number})" for name, (number, _) in builds.items())
    includes = "".join(f'UNUSED({name})\n#include "{name}.c"\n' for name in builds)
    (folder / "builds.h").write_text(f"{includes}#define BUILDS {listed}\n")
    run(compiler, *SANITIZE, "-I.", HARNESSES / "answer.c", folder=folder)
    run_sanitized(folder / "a.out", folder=folder)


def _compare(cases, files):
    _, model, codes, readings = cases
    desktop, places = desktop_answers(model, codes, readings), np.arange(len(codes))
    record = np.dtype([(name, each.dtype, each.shape[1:]) for name, each in desktop._asdict().items()])
    for file in files:
        records = np.fromfile(file, record)
        assert len(records) == len(codes), file.name
        device = Answers(*(records[name] for name in Answers._fields))
        where = f"{file.name.partition('_')[0]} in {_FORMS[file.suffix[1:]]}"
        if first := compare_answers(device, desktop, where, (codes, places), (readings, places)).first:
            yield first


def census(cases):
    """How many of the cases are of each kind, to show what a run has tried."""
    _, model, codes, readings = cases
    answers = desktop_answers(model, codes, readings)
    second, highest = np.sort(answers.scores)[:, -2:].T
    gappy = np.array([each.reserves_missing for each in model.inputs])
    kinds = {
        "in all": True,
        "where a rule fires": highest > 0,
        "with a tie above 0": (highest > 0) & (highest == second),
        "with a gap": ((codes == MIN_CODE) & gappy).any(axis=1),
        "with a saturated code": ((codes == MAX_CODE) | (codes == MIN_CODE + gappy)).any(axis=1),
        "with a NaN or an unknown category to encode": answers.missing > 0,
        "with a category": any(each.categories for each in model.inputs),
        "decided by the sum": model.combine == "sum",
        "decided by the best rule": model.combine == "best",
        "decided by the mean": model.combine == "mean" and not model.top,
        "decided by the mean of the top": model.top > 0,
        "with over 100 classes": len(model.classes) > 100,
        "with over 256 inputs": len(model.inputs) > 256,
        "with over 256 rules": len(model.rules) > 256,
        "with no rules": not model.rules,
    }
    return Counter({kind: int(np.broadcast_to(is_so, len(codes)).sum()) for kind, is_so in kinds.items()})
