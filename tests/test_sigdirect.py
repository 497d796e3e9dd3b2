import math
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

import needs
from rulebit_trainer.examples import Examples
from rulebit_trainer.model import MAX_SCORE, MAX_WEIGHT, MISSING, Condition, Input
from rulebit_trainer.options import Options
from rulebit_trainer.preparing import make_examples
from rulebit_trainer.scoring import predict
from rulebit_trainer.sigdirect import exact_weight, frontier, learn, mining, significant_rules
from rulebit_trainer.sigdirect.weights import scale_weights

OPTIONS = Options(learner="sigdirect")


def table(codes, labels, kind="category", classes=None):
    codes, labels = np.array(codes, np.int16).reshape(len(labels), -1), np.array(labels, np.int32)
    inputs = tuple(
        Input(f"x{place}", kind, categories=tuple(map(str, range(top + 1))) if kind == "category" else ())
        for place, top in enumerate(codes.max(axis=0).tolist())
    )
    return Examples(inputs, tuple(range(classes or labels.max() + 1)), codes, labels)


def accuracy(model, examples):
    return np.mean(predict(model, examples.codes) == examples.labels)


@st.composite
def small_tables(draw):
    """With gaps, a copied column, repeated rows, and at times a class that no row has."""
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    rows, values = draw(st.integers(2, 90)), draw(st.integers(2, 3))
    codes = random.integers(0, values, (rows, draw(st.integers(1, 5))))
    labels = np.where(
        random.random(rows) < 0.3, random.integers(0, 3, rows), codes[:, :3].sum(axis=1) // 2 % 3
    )
    codes[random.random(codes.shape) < draw(st.sampled_from([0, 0.15]))] = MISSING
    codes = np.column_stack([codes, codes[:, 0]]) if draw(st.booleans()) else codes
    copies = random.integers(1, draw(st.sampled_from([1, 1, 25])) + 1, rows)
    return table(codes.repeat(copies, axis=0), labels.repeat(copies), classes=draw(st.integers(3, 4)))


def matches(examples, conditions):
    return np.all([examples.codes[:, each.input] == each.code for each in conditions], axis=0)


def subsets(conditions):
    return (subset for size in range(1, len(conditions) + 1) for subset in combinations(conditions, size))


@cache
def scipys_p(correct, wrong, missed, rejected):
    return fisher_exact([[correct, wrong], [missed, rejected]], alternative="greater").pvalue


def oracle(examples, alpha):
    """(label, conditions) -> (covered, correct, ln p), by trying every itemset that occurs."""
    rows = [
        tuple(Condition(place, "==", code) for place, code in enumerate(row) if code != MISSING)
        for row in np.unique(examples.codes, axis=0).tolist()
    ]
    tested = {}
    for itemset in {subset for row in rows for subset in subsets(row)}:
        counts = np.bincount(examples.labels[matches(examples, itemset)], minlength=len(examples.classes))
        covered = int(counts.sum())
        for label, (correct, positives) in enumerate(zip(counts, examples.class_counts, strict=True)):
            wrong = covered - correct
            p = scipys_p(correct, wrong, positives - correct, len(examples) - positives - wrong)
            tested[label, itemset] = covered, int(correct), math.log(p) if p else -math.inf
    return {
        (label, itemset): figures
        for (label, itemset), figures in tested.items()
        if figures[2] <= math.log(alpha) + 1e-9
        and all(
            figures[2] < tested[label, subset][2] - 1e-9 for subset in subsets(itemset) if subset != itemset
        )
    }


def assert_among(rules, expected):
    for rule in rules:
        assert (rule.covered, rule.correct, rule.log_p) == pytest.approx(
            expected[rule.label, rule.conditions]
        )


@given(small_tables(), st.sampled_from([0.01, 0.05, 0.5]))
def test_mining_and_pruning_equal_the_oracle(examples, alpha):
    expected, options = oracle(examples, alpha), replace(OPTIONS, alpha=alpha)
    rules, complete = significant_rules(examples, options)
    assert complete
    assert len(rules) == len(expected) == len({(rule.label, rule.conditions) for rule in rules})
    assert_among(rules, expected)

    def merit(rule):  # rules of equal merit are interchangeable
        return Fraction(rule.correct, rule.covered), -len(rule.conditions), -round(rule.log_p, 6), rule.label

    best = {}
    for rule in sorted(rules, key=merit):
        won = np.flatnonzero(matches(examples, rule.conditions) & (examples.labels == rule.label))
        best |= dict.fromkeys(won.tolist(), merit(rule))
    chosen = Counter()
    model = learn(examples, options)
    for rule in model.rules:
        chosen[merit(rule)] += rule.count
    assert chosen == Counter(best.values())
    assert_among(model.rules, expected)


@pytest.mark.parametrize(
    "name", ["anneal", "breast", "flare", "glass", "heart", "hepati", "horse", "led7", "pima", "wine"]
)
def test_rule_counts_equal_the_published_implementations(name):
    expected = pd.read_csv(needs.data("paper/expected.csv"), index_col="set")["fold1_significant_rules"]
    rows = pd.read_csv(needs.data(f"paper/{name}.csv")).query("fold != 1")
    examples = make_examples(rows.drop(columns=["label", "fold"]), rows["label"].to_numpy())
    rules, complete = significant_rules(examples, OPTIONS)
    assert (len(rules), complete) == (expected[name], True)


def test_a_p_of_exactly_alpha_is_significant():
    examples = table([2, 2, 2, 3, 3, 3], [0, 0, 0, 1, 1, 1], "integer")
    rules = learn(examples, OPTIONS).rules
    assert [rule.conditions for rule in rules] == [(Condition(0, "<", 3),), (Condition(0, ">=", 3),)]


def test_an_interval_has_two_conditions_and_a_gap_is_in_none():
    examples = table([*range(90), *[MISSING] * 30], np.repeat([0, 1, 0, 1], 30), "integer")
    assert {rule.conditions: rule.covered for rule in learn(examples, OPTIONS).rules} == {
        (Condition(0, "<", 30),): 30,
        (Condition(0, ">=", 30), Condition(0, "<", 60)): 30,
        (Condition(0, ">=", 60),): 30,
    }


def test_the_lowest_code_is_a_reading_where_it_is_not_reserved():
    examples = table([MISSING] * 9 + [0] * 9, [0] * 9 + [1] * 9, "integer")
    examples = replace(examples, inputs=(Input("x", "integer", fill=0),))
    assert [rule.covered for rule in learn(examples, OPTIONS).rules] == [9, 9]


@pytest.mark.parametrize("values", [2, 1000])
def test_columns_that_matter_only_together(values):
    codes = np.random.default_rng(0).integers(0, values, (2000, 2))
    examples = table(codes, (codes >= values // 2).sum(axis=1) % 2, "integer")
    assert accuracy(learn(examples, OPTIONS), examples) > 0.95


def test_flags_that_matter_only_together_count_beside_a_telling_column():
    codes = np.random.default_rng(0).integers(0, [2, 2, 100], (2000, 3))
    examples = table(codes, np.where(codes[:, 2] < 30, 2, codes[:, 0] ^ codes[:, 1]), "integer")
    assert accuracy(learn(examples, OPTIONS), examples) == 1


@pytest.mark.parametrize("kind", ["integer", "category"])
@pytest.mark.parametrize("code", [7, MISSING])
def test_a_table_that_says_nothing_gives_no_rule(kind, code):
    model = learn(table([code] * 10, [0, 1] * 5, kind), OPTIONS)
    assert (model.rules, model.search_complete) == ((), True)


def test_a_column_that_names_the_rows_is_not_learned():
    random = np.random.default_rng(0)
    labels = np.arange(900) % 30
    hint = np.where(random.random(900) < 0.9, labels, random.integers(0, 30, 900))
    model = learn(table(np.column_stack([np.arange(900), hint]), labels), OPTIONS)
    assert {each.input for rule in model.rules for each in rule.conditions} == {1}


def near_duplicates(seed):
    random = np.random.default_rng(seed)
    signal = random.integers(0, 2, 1000)
    copies = signal[:, None] ^ (random.random((1000, 40)) < 0.05)
    return table(np.column_stack([copies, np.arange(1000)]), signal ^ (random.random(1000) < 0.1))


def test_a_search_that_would_never_end_is_cut_alike_on_any_number_of_cores():
    one, two = (learn(near_duplicates(0), replace(OPTIONS, jobs=jobs), effort=0.05) for jobs in (1, 2))
    assert one == two
    assert not one.search_complete
    assert accuracy(one, near_duplicates(1)) > 0.85


@pytest.mark.parametrize("bound", ["work", "levels", "bitsets"])
def test_a_cut_search_says_so_and_finds_only_true_rules(bound, monkeypatch):
    codes = np.random.default_rng(0).integers(0, 3, (600, 6))
    examples = table(codes, (codes[:, 0] == 0) | (codes[:, 1] == codes[:, 2]))
    if bound == "levels":
        monkeypatch.setattr(frontier, "LARGE_LEVEL", 2000)
        monkeypatch.setattr(frontier, "SMALL_LEVEL", 2000)
    if bound == "bitsets":
        monkeypatch.setattr(mining, "BITSET_BYTES", 1000)
    rules, complete = significant_rules(examples, OPTIONS, effort=1e-4 if bound == "work" else 1)
    assert not complete
    assert max(len(rule.conditions) for rule in rules) > 1
    assert_among(rules, oracle(examples, 0.05))


@pytest.mark.parametrize("decide", ["s1", "s2", "s3"])
def test_weights_are_the_papers_votes_in_order(decide):
    codes = np.random.default_rng(0).integers(0, 3, (300, 5))
    model = learn(table(codes[:, :4], codes.sum(axis=1) > 5), replace(OPTIONS, decide=decide))
    votes = np.array(
        [
            rule.count * (rule.confidence if decide != "s1" else 1) * (-rule.log_p if decide != "s2" else 1)
            for rule in model.rules
        ]
    )
    weights = np.array([rule.weight for rule in model.rules])
    assert [exact_weight(rule, decide) for rule in model.rules] == pytest.approx(votes)
    assert weights == pytest.approx(votes / votes.max() * weights.max(), abs=1)
    assert model.decide == decide
    assert list(model.rules) == sorted(model.rules, key=lambda rule: (rule.label, -rule.weight))


def test_weights_take_16_bits_only_where_8_would_change_answers():
    def heaviest(majority):
        rows = [(0, 0, 0)] * majority + [(1, MISSING, 1)] * 60 + [(MISSING, 1, 2)] * 35 + [(1, 1, 1)] * 20
        rows = np.array([*rows, *[(1, 1, 2)] * 10, *[(2, MISSING, 2)] * 100])
        return max(rule.weight for rule in learn(table(rows[:, :2], rows[:, 2]), OPTIONS).rules)

    assert heaviest(100) == 255
    assert heaviest(20_000) == MAX_WEIGHT


def test_many_heavy_rules_stay_within_the_highest_score():
    weights = scale_weights(np.array([1e-9, *[1.0] * 40_000]), np.zeros(40_001, np.intp), MAX_WEIGHT)
    assert weights.min() == 1
    assert 0.99 * MAX_SCORE < weights.sum() <= MAX_SCORE
