"""Rules as text: what is printed, what can be typed, and what is refused."""

import math
import operator
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from hand_made import HOT, MODEL, NAMES
from random_models import random_model
from rulebit.readable import rules_text, with_rules
from rulebit_trainer import editing
from rulebit_trainer.encoding import encode_readings
from rulebit_trainer.errors import InputError
from rulebit_trainer.model_file import to_json
from rulebit_trainer.rule_text import RuleReader, tokens_of
from rulebit_trainer.scoring import scores
from rulebit_trainer.wording import p_text, rule_text, shown

WORDS = [*NAMES, "AND", "missing", "Missing", "weight", "", " ", "a\u2028b"]


def awkward(seed):
    model = random_model(seed, rules=40, cuts=60, inputs=len(WORDS), classes=len(WORDS))
    inputs = [
        replace(
            each,
            name=name,
            categories=tuple((WORDS * 2)[2 * seed :][: len(each.categories)]),
            unit=(-3.7 * seed, 0.013) if each.kind == "integer" and seed % 2 else None,
        )
        for each, name in zip(model.inputs, WORDS, strict=True)
    ]
    return replace(model, inputs=tuple(inputs), classes=tuple(WORDS), combine=["sum", "best"][seed % 2])


@pytest.mark.parametrize("seed", range(12))
def test_printed_rules_mean_what_is_stored(seed):
    model = awkward(seed)
    assert to_json(with_rules(model, rules_text(model))) == to_json(model)
    for rule in model.rules:  # also with no stored rule to lean on
        [read] = RuleReader(model).read(tokens_of(rule_text(model, rule)))
        assert shown(model, read.conditions) == shown(model, rule.conditions)
        assert (read.label, read.weight) == (rule.label, rule.weight)


def test_rules_that_print_alike_keep_their_own_order_of_conditions():
    model = replace(MODEL, rules=(HOT, replace(HOT, conditions=HOT.conditions[::-1])))
    assert with_rules(model, rules_text(model)) == model


@pytest.mark.parametrize(("stored", "typed"), [("blöcked", "blo\u0308cked"), ("blo\u0308cked", "blöcked")])
def test_an_accent_may_be_typed_either_way(stored, typed):
    model = replace(MODEL, classes=("ok", stored))
    assert with_rules(model, f"if rpm > 1 then {typed} +1").rules[0].label == 1


def test_retyping_is_no_edit():
    text = "IF oil temp≥40 And 99<rpm THEN worn + 5 # hot\r\rif mode = idle then ok weight 3"
    assert with_rules(MODEL, text) == MODEL


@pytest.mark.parametrize("sign", ["<", "<=", ">", ">=", "=", "==", "!="])
@pytest.mark.parametrize(("column", "cut"), [(0, 3), (0, -3), (1, 0.7), (1, -2.5)])
def test_comparisons_are_exact(sign, column, cut):
    compare = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "!=": "ne"}.get(sign, "eq")
    model = with_rules(MODEL, f"if {MODEL.inputs[column].name} {sign} {cut} then worn +2")
    values = cut + np.arange(-2, 3) * [1, 1 / 16][column]
    codes, _ = encode_readings(model.inputs, np.tile(values, (3, 1)).T.astype(np.float32))
    assert scores(model, codes)[:, 1].tolist() == (2 * getattr(operator, compare)(values, cut)).tolist()


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("rpm >= 2.5", "rpm >= 3"),
        ("rpm > -2.5", "rpm >= -2"),
        ("9 >= rpm > 2", "3 <= rpm < 10"),
        ("oil temp is not missing and oil temp < 2", '"oil temp" < 2'),
        ("mode IS NOT MISSING and mode != run", "mode is not run"),
    ],
)
def test_what_typed_conditions_become(typed, printed):
    assert f"if {printed} then ok +1  # not counted\n" in rules_text(
        with_rules(MODEL, f"if {typed} then ok 1")
    )


def test_every_fault_is_named_by_line():
    faults = {
        "if rmp > 1 then ok +1": "Did you mean rpm?",
        "if rpm > 1 then Worn +1": "Did you mean worn?",
        "if mode is off then ok +1": "'idle', 'run'",
        "if mode > run then ok +1": "Use `is`",
        "if rpm > 40000 then ok +1": "between -32767 and 32767",
        "if oil temp < 1e999 then ok +1": "outside the scale",
        "if rpm > 1,5 then ok +1": "with a point",
        "if rpm => 1 then ok +1": ">=",
        "if rpm > 5 and rpm < 3 then ok +1": "No reading meets",
        "if rpm > 1 or rpm < 0 then ok +1": "one rule for each",
        "if rpm is missing then ok +1": "no gaps",
        "if rpm > 1 then ok": "a weight",
        "if rpm > 1 then ok -2": "from 1 to 65535",
        "if rpm > 1 then ok 1.5": "whole number",
        'if "rpm > 1 then ok +1': "not closed",
        'if "r\\pm" > 1 then ok +1': "backslash",
        "if rpm > then ok +1": "no condition",
        "rpm > 1": "no rule",
    }
    with pytest.raises(InputError) as raised:
        with_rules(MODEL, "\n".join(["# heading", *faults]))
    messages = str(raised.value).splitlines()[1:]
    for number, (message, cure) in enumerate(zip(messages, faults.values(), strict=True), 2):
        assert message.startswith(f"  line {number}: ") and cure in message


def test_a_text_of_faults_gives_a_short_message_with_no_control_character():
    with pytest.raises(InputError, match="Line 21 is faulty too") as raised:
        with_rules(MODEL, f"if \x1b[2J {'rpm ' * 500} then ok +1\n" * 1000)
    assert len(str(raised.value)) < 10_000 and "\x1b" not in str(raised.value)


@pytest.mark.parametrize("long", ['"' + '\\"' * 300_000, "1" * 600_000 + "x"], ids=["quotes", "digits"])
def test_a_long_line_is_read_once(long):
    """Going back over either of these would take many minutes."""
    with pytest.raises(InputError, match="line 1"):
        with_rules(MODEL, f"if rpm > {long} then ok +1")


def test_the_limit_on_rules_counts_both_sides_of_an_unequal(monkeypatch):
    monkeypatch.setattr(editing, "MAX_RULES", 4)
    line = "# comment\n\nif rpm != 3 then ok +1\n"
    assert len(with_rules(MODEL, line * 2).rules) == 4
    for text in (line * 3, "not read\n" * 5):
        with pytest.raises(InputError, match="more than 4 rules"):
            with_rules(MODEL, text)


@pytest.mark.parametrize("log_p", [0, -1e-9, -0.0513, math.log(0.001), math.log(0.0999), -77.7, -123456.7])
def test_p_has_two_right_digits(log_p):
    assert Decimal(p_text(log_p)) == Decimal(f"{Decimal(log_p).exp():.1e}")
