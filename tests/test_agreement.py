"""Random models and inputs get the desktop's answers in every layout. benchmarks/agreement.py tries more."""

from collections import Counter

import pytest

import agreeing
from agreeing import census, disagreements, random_cases
from random_models import any_model, random_model
from rulebit_codegen import generate


@pytest.fixture(scope="module")
def batch():
    return [random_cases(f"any_model({seed})", any_model(seed), 120, seed) for seed in range(25)]


@pytest.mark.parametrize(("compiler", "part"), [("gcc", slice(0, None, 2)), ("clang", slice(1, None, 2))])
def test_no_layout_disagrees_with_the_desktop(batch, compiler, part):
    assert disagreements(batch[part], compiler) == []


def test_the_cases_are_of_every_kind(batch):
    counts = Counter()
    for cases in batch:
        counts.update(census(cases))
    assert {kind for kind, count in counts.items() if count < 100} == set()
    assert counts["where a rule fires"] > counts["in all"] / 2


def with_fault(monkeypatch, ending, old, new, layout):
    def faulty(*given):
        files = generate(*given)
        return files | {file: text.replace(old, new) for file, text in files.items() if file.endswith(ending)}

    monkeypatch.setattr(agreeing, "generate", faulty)
    return disagreements([random_cases("planted", random_model(heaviest=1), 200)], layouts=[layout])


@pytest.mark.parametrize(
    ("ending", "old", "new", "layout", "call", "where"),
    [
        (".c", "if (code >= RULEBIT", "if (code > RULEBIT", "masks", "predict", "masks in C"),
        (".c", "+= (int32_t)weight", "|= (int32_t)weight", "lists", "scores", "lists in C"),
        ("_viper.py", " > highest", " >= highest", "branches", "predict", "branches in viper"),
        ("_0.py", "failed <<= 1", "pass", "lists", "predict", "lists in bytecode"),
        (".c", "> 0x7f800000UL", ">= 0x7f800000UL", "branches", "encode", "branches in C"),
    ],
)
def test_a_planted_fault_is_found(ending, old, new, layout, call, where, monkeypatch):
    [found] = with_fault(monkeypatch, ending, old, new, layout)
    assert found.startswith(f"planted: {call} gives") and f" on {where} " in found


@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ("input < MASKS_0_N_INPUTS", "input <= MASKS_0_N_INPUTS", "AddressSanitizer"),
        ("= -24;", "= -40;", "shift exponent"),
    ],
)
def test_the_sanitizers_are_on(old, new, report, monkeypatch):
    with pytest.raises(AssertionError, match=report):
        with_fault(monkeypatch, ".c", old, new, "masks")
